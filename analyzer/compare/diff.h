/* What got better and worse between two results. docs/comparing.md describes the fields. */
#pragma once

#include "analyzer/model/result.h"
#include "analyzer/support/document.h"

// clang-format off
#define SCHEMA_change(FIELD, NEEDED, PART) \
    NEEDED(signed, a) NEEDED(signed, b) NEEDED(signed, change)
#define SCHEMA_site_change(FIELD, NEEDED, PART) \
    PART(change, seconds) PART(code, code) FIELD(text, source_a)
#define SCHEMA_pattern_change(FIELD, NEEDED, PART) \
    PART(change, seconds) NEEDED(text, id) FIELD(text, parent) NEEDED(site_change_list, sites)
#define SCHEMA_function_change(FIELD, NEEDED, PART) \
    NEEDED(text, name) FIELD(text, source) PART(change, seconds) NEEDED(number, noise)
#define SCHEMA_diff(FIELD, NEEDED, PART) \
    NEEDED(number, format) NEEDED(truth, complete) NEEDED(change, ranks) NEEDED(named_changes, seconds) \
    NEEDED(named_changes, counts) NEEDED(named_changes, efficiency) NEEDED(pattern_change_list, patterns) \
    NEEDED(site_change_list, causes) FIELD(function_change_list, functions)
#define DIFF_RECORDS(X, NAMED) \
    X(change) NAMED(named_changes, change) X(site_change) X(pattern_change) X(function_change) X(diff)
DIFF_RECORDS(DECLARE_RECORD, DECLARE_NAMED) // NOLINT(clang-analyzer-optin.performance.Padding)
// clang-format on

struct diff {
    struct saved_diff saved; /* first, so that shape_diff describes a diff too */
    const struct saved_result *a, *b;
};

static inline struct saved_change change_of(double a, double b)
{
    return (struct saved_change){.a = a, .b = b, .change = b - a};
}

/* Of one number of the results, such as `seconds.wall`. */
#define CHANGE_IN(diff, member) change_of((diff)->a->member, (diff)->b->member)

/* It points into the pool and both results. */
struct diff diff_of(struct pool *pool, const struct saved_result *before, const struct saved_result *after);

/* NULL, or the name of what grew by more than `percent`. */
const char *diff_regression(const struct diff *diff, double percent);

/* `record` is a struct diff. */
void diff_write(struct document *document, const void *record, size_t top);
