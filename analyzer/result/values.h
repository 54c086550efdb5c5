/* The recurring shapes of report.json. Each function returns a new reference. */
#pragma once

#include "analyzer/result/result.h"

/* Takes over `value`. */
void set_field(json_t *object, const char *key, json_t *value);
void append_item(json_t *array, json_t *value);

/* Bytes that are not UTF-8 are replaced. */
json_t *text_value(const char *text);
json_t *name_value(struct result *result, uint32_t string);
json_t *seconds_value(const struct result *result, double ticks);
json_t *seconds_list(const struct result *result, const uint64_t *ticks, size_t count);
/* The row's cells as seconds, in a list of `count` columns. */
json_t *row_list(const struct result *result, const struct sums_row *row, size_t count);

/* For an activity: an object with `path`, `source` and `file`. */
json_t *site_value(struct result *result, uint32_t id);
/* The same, with `kind` and what that adds. */
json_t *activity_value(struct result *result, uint32_t id);
/* An activity of the kind `other`, whose path is the label. */
json_t *label_value(const char *label);
/* A short name, for a timeline. */
json_t *activity_name(struct result *result, uint32_t activity);

/* Stands for the path of an activity that has none. */
const char *activity_label(uint32_t activity);
const char *activity_kind_name(enum activity_kind kind);

size_t bin_count(const struct result *result);
/* Puts an entry where its `seconds` belong in a list that is sorted by them. */
void insert_by_seconds(json_t *list, json_t *entry);

typedef TABLE(struct sums_row) row_table;

/* A gathered sums's rows first..last that have time, largest first. Those that would take the list past
 * LIST_NUMBERS are merged into `rest`, one row of another sums, which the caller frees. */
void rank_rows(const struct sparse_sums *sums, uint64_t first, uint64_t last, size_t columns, row_table *rows,
               struct sparse_sums *rest);
