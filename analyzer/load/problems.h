/* What could not be analyzed, and on which ranks. result/warnings.c has the words. */
#pragma once

#include "analyzer/support/table.h"

#include <stdint.h>

enum problem {
    PROBLEM_UNFINISHED,
    PROBLEM_WRITE_FAILED,
    PROBLEM_DAMAGED_EVENTS,
    PROBLEM_DAMAGED_DEFINITIONS,
    PROBLEM_DAMAGED_JOURNAL,
    PROBLEM_BAD_REFERENCES,
    PROBLEM_UNBALANCED_REGIONS,
    PROBLEM_TIME_BACKWARDS,
    PROBLEM_MISSING_COMPLETIONS,
    PROBLEM_UNMATCHED_MESSAGES,
    PROBLEM_NEVER_RECEIVED,
    PROBLEM_UNMATCHED_COLLECTIVES,
    PROBLEM_UNMATCHED_EPOCHS,
    PROBLEM_UNMATCHED_BARRIERS,
    PROBLEM_CLOCK_VIOLATIONS,
    PROBLEM_LEFT_OUT,
    PROBLEM_COUNT
};

/* This process's findings; they may concern any rank. */
struct problems {
    uint64_t counts[PROBLEM_COUNT];
    TABLE(uint64_t) of_rank;          /* a bit for each problem */
    char examples[PROBLEM_COUNT][96]; /* the first of a kind, where it has more to say */
};

static inline void problem_add(struct problems *problems, enum problem problem, uint32_t rank)
{
    problems->counts[problem]++;
    problems->of_rank.at[rank] |= 1U << problem;
}
