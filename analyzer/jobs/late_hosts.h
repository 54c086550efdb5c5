/* Tells the hosts that are late from the hosts that happen to hold a program's late ranks. */
#pragma once

#include "analyzer/jobs/jobs.h"

/* Notes on which hosts one job was late. Leaves `hosts` unset when the job cannot tell. `cost` is the
 * core-hours of a second of waiting. */
void note_host_delays(struct pool *pool, struct saved_summary *summary, const struct saved_result *result,
                      double cost);
/* By the waiting that they caused. It points into the summaries and the pool. */
struct saved_late_host_list find_late_hosts(struct pool *pool, const struct saved_summary_list *summaries);
