/* The rules of a TARRY_FILTER file, which say which instrumented functions are recorded. */
#pragma once

#include "common/vector.h"

enum filter_subject { FILTER_BY_NAME, FILTER_BY_SYMBOL, FILTER_BY_FILE };

struct filter_rule {
    char *pattern;
    enum filter_subject subject;
    bool include;
};

/* All zeros records every function. */
struct filter {
    VECTOR(struct filter_rule) rules;
    bool excludes_the_rest;
    char error[160];
};

enum filter_verdict {
    FILTER_EXCLUDED,
    FILTER_INCLUDED,
    FILTER_NAMED, /* included by its exact name, which also exempts it from throttling */
};

/* Both are false for a bad file, and leave no rules and an `error` that names the line. */
bool filter_load(struct filter *filter, const char *path);
bool filter_parse(struct filter *filter, const char *text, size_t size);

struct filtered_function {
    const char *name;
    const char *symbol, *file; /* the mangled name and the source file; NULL where unknown */
};

enum filter_verdict filter_judge(const struct filter *filter, struct filtered_function function);
void filter_free(struct filter *filter);
