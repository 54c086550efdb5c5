/* The ranking of jobs, for people and for spreadsheets. */
#pragma once

#include "analyzer/jobs/jobs.h"
#include "analyzer/support/document.h"

/* `record` is a struct saved_jobs. */
void jobs_write(struct document *document, const void *record, size_t top);
/* One row for each recording. */
void jobs_write_csv(FILE *out, const struct saved_jobs *jobs);
