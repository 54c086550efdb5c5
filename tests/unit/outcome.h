/* Analyzes the trace that the builder wrote, in this process, and checks the report. Times are milliseconds.
 */
#pragma once

#include "analyzer/pipeline/analysis.h"
#include "tests/builder/builder.h"
#include "tests/unit/unit.h"

enum { MAX_TEST_RANKS = 8 };

/* The last analysis: its report, or NULL if it failed, and what it wrote to standard error. */
extern json_t *report;
extern const char *messages;

/* Ends the trace and analyzes it. A report must add up: patterns to their ranks, and causes to the waiting.
 */
bool try_analysis(struct analysis_options options);
/* The trace must be complete, with no unmatched message. */
#define ANALYZE_WITH(...) analyze_whole((struct analysis_options){__VA_ARGS__})
#define ANALYZE() ANALYZE_WITH(0)
void analyze_whole(struct analysis_options options);
/* The report must be incomplete, and warn. */
void analyze_damaged(void);
/* There must be no report, and one line that says why. */
void analyze_refused(void);

/* A value in the report by its path, such as "counts/messages"; NULL if there is none. In a list, a step is
 * an index, or an entry's id, kind, source or last function: "patterns/late_sender/sites/0/source". */
json_t *field(const char *path);
/* NaN if there is none. */
double number(const char *path);

#define EXPECT_NUMBER(path, value) ck_assert_double_eq_tol(number(path), value, 1e-6)
#define EXPECT_MS(path, milliseconds) ck_assert_double_eq_tol(number(path) * 1000, milliseconds, 1e-3)
#define EXPECT_TEXT(path, text) ck_assert_pstr_eq(json_string_value(field(path)), text)
#define EXPECT_ABSENT(path) ck_assert_ptr_null(field(path))
/* Compares with compact JSON, in which ' stands for ". */
#define EXPECT_JSON(path, text) ck_assert_pstr_eq(compact(path), text)
const char *compact(const char *path);
/* Some warning must hold these words. */
#define EXPECT_WARNING(words) ck_assert_msg(warns_of(words), "no '%s' in %s", words, compact("warnings"))
bool warns_of(const char *words);

#define EXPECT_BY_RANK(path, ...) expect_by_rank(path, (const double[MAX_TEST_RANKS]){__VA_ARGS__})
void expect_by_rank(const char *path, const double *milliseconds);

struct expected_wait {
    const char *pattern;
    double by_rank[MAX_TEST_RANKS];
};

/* These patterns have these times, and no other has any; the two completion patterns count only where listed.
 * Analyzes first if the test has not. */
#define EXPECT_WAITS(...) expect_waits((const struct expected_wait[]){__VA_ARGS__, {0}})
#define EXPECT_NO_WAITS() expect_waits((const struct expected_wait[]){{0}})
void expect_waits(const struct expected_wait *expected);
