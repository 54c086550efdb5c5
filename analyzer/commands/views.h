/* The output of a command whose result is a record, as JSON or as a document. */
#pragma once

#include "analyzer/cli/command.h"
#include "analyzer/model/record.h"
#include "analyzer/support/document.h"

// clang-format off
#define VIEW_OPTIONS \
    {"format", 'f', "text|json|html", "what to write (text)"}, \
    {"output", 'o', "FILE", "write to FILE instead of standard output"}
// clang-format on

typedef void view_writer(struct document *document, const void *record, size_t top);

/* Writes as VIEW_OPTIONS ask. False after saying what failed. */
bool write_view(const struct arguments *arguments, const struct shape *shape, const void *record,
                view_writer *write, size_t top);
