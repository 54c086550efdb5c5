#include "analyzer/guidelines/outcome.h"

GUIDELINE_RECORDS(DEFINE_RECORD)

void add_guideline_warning(struct pool *pool, struct saved_guidelines *result, const char *id,
                           const char *text)
{
    struct saved_warning warning = {.text = pool_text(pool, text)};
    SET(&warning, id, id);
    APPEND(pool, &result->warnings, warning);
}
