/* Code locations and ranks of a result, in words. */
#pragma once

#include "analyzer/support/phrase.h"

#include <jansson.h>

/* "MPI_Recv in solve (solve.c:42)" */
struct phrase phrase_site(const json_t *site);
/* As a site, or "computation in solve between solve.c:40 and solve.c:57". */
struct phrase phrase_activity(const json_t *activity);
/* "main > solve > MPI_Recv"; a deep path loses its outermost functions. */
struct phrase phrase_path(const json_t *site);
/* "lmp", "ocean + atmosphere", or "" when the trace names no executable. */
struct phrase phrase_programs(const json_t *result);

/* "rank 3 (node7)" */
struct phrase phrase_rank(const json_t *result, size_t rank);
/* One of a pattern's `worst`: "rank 1 waited in MPI_Recv for rank 0 to reach MPI_Send" */
struct phrase phrase_instance(const json_t *result, const json_t *worst);
/* The ranks that hold most of a `by_rank` list, with their hosts: "ranks 0-3 (node7)", "all ranks".
 * "" when it is all zeros. */
struct phrase phrase_main_ranks(const json_t *result, const json_t *by_rank);
