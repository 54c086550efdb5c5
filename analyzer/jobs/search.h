/* Finds the recordings below some folders. */
#pragma once

#include "analyzer/support/pool.h"
#include "analyzer/support/table.h"

#include <stdbool.h>

struct recording {
    const char *folder;
    const char *path; /* as `tarry analyze` takes it: the folder, or one of several anchor files in it */
    const char *name; /* of the archive, without ".otf2"; NULL where only a report is left */
    int error;        /* the errno of a folder that could not be searched, which may hold any number */
};

typedef TABLE(struct recording) recording_table;

/* `folders` ends with NULL. Each folder is searched once, however many ways lead to it, and those that hold
 * only a report come last. The texts lie in the pool. False after saying which of `folders` is none. */
bool find_recordings(struct pool *pool, char *const *folders, recording_table *recordings);
