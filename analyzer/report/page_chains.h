/* Chains of waits, and of stuck ranks, with the words and source lines that the page shows. */
#pragma once

#include "analyzer/report/source_lines.h"

/* New trees; page/types.js describes them. */
json_t *page_chain(const struct saved_result *result, const struct saved_chain *chain, struct quotes *quotes);
/* The one hop of an instance in a result that has no chains. */
json_t *page_chain_of_instance(const struct saved_result *result, const struct saved_pattern *pattern,
                               const struct saved_instance *worst, struct quotes *quotes);
json_t *page_stuck(const struct saved_result *result, struct quotes *quotes);
