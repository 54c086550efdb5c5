#include "analyzer/guidelines/checks.h"

#include "analyzer/support/parallel.h"

#include <stdlib.h>

static const int split_calls[] = {2, 8};

static void add(struct checks *checks, enum guideline guideline, struct subject subject,
                const struct form *rival, uint64_t rival_bytes, int rival_calls)
{
    const size_t span = operation_span(&operations[subject.operation], rival_bytes, subject.ranks);
    if (rival_bytes > checks->span_limit || span > checks->span_limit) {
        checks->too_large++;
        return;
    }
    checks->span = span > checks->span ? span : checks->span;
    if (!VECTOR_PUSH(&checks->all, (struct check){.guideline = guideline,
                                                  .subject = subject,
                                                  .rival = rival,
                                                  .rival_bytes = rival_bytes,
                                                  .rival_calls = rival_calls}))
        abort_analysis("out of memory");
}

void checks_add_guidelines(struct checks *checks, struct subject subject, uint64_t larger_bytes)
{
    const struct operation *operation = &operations[subject.operation];
    for (const struct form *emulation = operation->emulations; emulation->name; emulation++)
        add(checks, GUIDELINE_EMULATION, subject, emulation, subject.bytes, 1);
    if (operation->irregular)
        return;
    add(checks, GUIDELINE_MONOTONY, subject, &operation->native, larger_bytes, 1);
    const uint64_t elements = subject.bytes / (uint64_t)element_width(subject.bytes, subject.bytes);
    for (size_t i = 0; i < sizeof split_calls / sizeof *split_calls; i++)
        if (elements >= (uint64_t)split_calls[i])
            add(checks, GUIDELINE_SPLIT, subject, &operation->native, subject.bytes, split_calls[i]);
}

void checks_add_self(struct checks *checks, struct subject subject)
{
    add(checks, GUIDELINE_SELF, subject, &operations[subject.operation].native, subject.bytes, 1);
}

void checks_free(struct checks *checks)
{
    for (size_t i = 0; i < checks->all.count; i++)
        for (int side = 0; side < SIDES; side++)
            free(checks->all.at[i].seconds[side]);
    free(checks->all.at);
}

bool same_subject(struct subject one, struct subject other)
{
    return one.operation == other.operation && one.ranks == other.ranks && one.bytes == other.bytes;
}

struct median check_median(const struct check *check, enum side side)
{
    return median_of(check->seconds[side], check->repetitions);
}

double check_ratio(const struct check *check)
{
    return check_median(check, SUBJECT).value / check_median(check, RIVAL).value;
}
