/* The output of a command whose result is a JSON tree and a document made from it. */
#pragma once

#include "analyzer/cli/command.h"
#include "analyzer/support/document.h"

#include <jansson.h>

// clang-format off
#define VIEW_OPTIONS \
    {"format", 'f', "text|json|html", "what to write (text)"}, \
    {"output", 'o', "FILE", "write to FILE instead of standard output"}
// clang-format on

typedef void view_writer(struct document *document, const json_t *tree, size_t top);

/* Writes as VIEW_OPTIONS ask. False after saying what failed. */
bool write_view(const struct arguments *arguments, const json_t *tree, view_writer *write, size_t top);
