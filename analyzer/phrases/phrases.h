/* Code locations and ranks of a result, in words. */
#pragma once

#include "analyzer/model/result.h"
#include "analyzer/support/phrase.h"

/* "MPI_Recv in solve (solve.c:42)" */
struct phrase phrase_site(const struct saved_site *site);
/* As a site, or "computation in solve between solve.c:40 and solve.c:57". */
struct phrase phrase_activity(const struct saved_site *activity);
/* "kernel stencil", "copy to host", "delay before device work"; and " at solve.c:88", " in solve" or "". */
struct phrase phrase_device_work(const struct saved_site *work);
struct phrase phrase_launch_place(const struct saved_site *work);
/* "main > solve > MPI_Recv"; a deep path loses its outermost functions. */
struct phrase phrase_path(const struct saved_site *site);
/* "\"halo\", from MPI_Win_allocate in main (main.c:12)"; the name may be "". */
struct phrase phrase_rma_window(const char *name, const struct saved_site *site);
/* "react (react.c:22)", "file I/O in save (io.c:9)", or else its activity. */
struct phrase phrase_main_cause(const struct saved_main_cause *cause);
/* "lmp", "ocean + atmosphere", or "" when the trace names no executable. */
struct phrase phrase_programs(const struct saved_result *result);

/* "rank 3 (node7)". Here and below, a job on one host goes without its name. */
struct phrase phrase_rank(const struct saved_result *result, size_t rank);
/* "thread 2 of rank 3", "stream CUDA[0:7] of rank 3", or the rank alone. */
struct phrase phrase_thread(const struct saved_result *result, size_t rank, bool has_thread, size_t thread);
/* Of a chain with an origin: "Rank 1 was in react (a.c:22) for 5 ms longer than rank 0.", and what shows
 * that. */
struct phrase phrase_origin(const struct saved_result *result, const struct saved_chain *chain);
struct phrase phrase_origin_evidence(const struct saved_chain *chain);
/* One of a pattern's `worst`: "rank 1 waited in MPI_Recv for rank 0 to reach MPI_Send" */
struct phrase phrase_instance(const struct saved_result *result, const struct saved_instance *worst);
/* "ranks 0, 2-4", from their rising numbers. */
struct phrase phrase_rank_list(const struct saved_numbers *ranks);
/* The ranks that hold most of a `by_rank` list, with their hosts: "ranks 0-3 (node7)", "all ranks".
 * "" when it is all zeros. */
struct phrase phrase_main_ranks(const struct saved_result *result, const struct saved_numbers *by_rank);

/* "the run would take 1.20 s instead of 1.80 s (33% less)". Seconds; `recorded` is the wall without its
 * pauses, and so is `time`. */
struct phrase phrase_new_time(const char *qualifier, double time, double wall, double recorded);
/* The same, and "; likely 1.14 to 1.27 s". */
struct phrase phrase_prediction(const struct saved_prediction *prediction, double wall, double recorded);
/* "1.14 to 1.27 s" */
struct phrase phrase_range(double low, double high);
/* Their texts as one clause, or "". */
struct phrase phrase_doubts(const struct saved_warning_list *doubts);
