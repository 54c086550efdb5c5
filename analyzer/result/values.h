/* The recurring shapes of report.json. Texts and lists lie in the result's pool. */
#pragma once

#include "analyzer/result/result.h"

extern const char *const reason_names[SAMPLED_REASONS];

/* Bytes that are not UTF-8 are replaced. */
saved_text text_value(struct pool *pool, const char *text);
saved_text name_value(struct result *result, uint32_t string);
saved_text source_value(struct result *result, struct source_line source);
double seconds_value(const struct result *result, double ticks);
struct saved_numbers seconds_list(const struct result *result, const uint64_t *ticks, size_t count);
/* The row's cells as seconds, in a list of `count` columns. */
struct saved_numbers row_list(const struct result *result, const struct sums_row *row, size_t count);
/* "solve.c:42", or "" for a context without a line, and for ID_NONE. */
saved_text context_source(struct result *result, uint32_t context);
saved_text function_name(struct result *result, uint32_t function);
/* The figures of one of the sampled profile's files, over the ranks with at least `least` in `by_rank`, or
 * all if that is NULL. */
struct saved_file file_value(struct result *result, uint32_t name, const struct saved_numbers *by_rank,
                             double least);

/* For an activity: a site with `path`, `roles`, `source` and `file`. */
struct saved_site site_value(struct result *result, uint32_t id);
/* The same, with `kind` and what that adds. */
struct saved_site activity_value(struct result *result, uint32_t id);
/* An activity of the kind `other`, whose path is the label. */
struct saved_site label_value(const struct result *result, const char *label);
/* A short name, for a timeline. */
saved_text activity_name(struct result *result, uint32_t activity);

/* Stands for the path of an activity that has none. */
const char *activity_label(uint32_t activity);
const char *activity_kind_name(enum activity_kind kind);

size_t bin_count(const struct result *result);

typedef TABLE(struct sums_row) row_table;

/* The rows first..last of gathered sums that have time, largest first. Those that would take the list past
 * LIST_NUMBERS are merged into `rest`, one row of another sums, which the caller frees. */
void rank_rows(const struct sparse_sums *sums, uint64_t first, uint64_t last, size_t columns, row_table *rows,
               struct sparse_sums *rest);
