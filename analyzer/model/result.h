/* A result as structs: `struct saved_NAME` for each record of schema.h. */
#pragma once

#include "analyzer/model/record.h"
#include "analyzer/model/schema.h"

enum { REPORT_FORMAT = 1 };

typedef struct saved_site saved_code;
extern const struct shape shape_code;
RESULT_RECORDS(DECLARE_RECORD) // NOLINT(clang-analyzer-optin.performance.Padding)

/* An empty result, to be filled in from its pool and then given to record_finish. */
struct saved_result *result_new(void);
struct pool *result_pool(struct saved_result *result);
/* Takes over the tree. NULL after saying which field of `file` is wrong. */
struct saved_result *result_read(json_t *tree, const char *file);
/* A new reference. Of a result that was read it is that very tree, with the fields of any later release. */
json_t *result_tree(const struct saved_result *result);
/* As report.json. */
void result_write(FILE *out, const struct saved_result *result);
/* Takes NULL too. */
void result_free(struct saved_result *result);
