/* One location's definition file: how its events' ids and times become the archive's. */
#pragma once

#include "analyzer/source/definitions.h"
#include "analyzer/source/record_file.h"

struct clock_point {
    uint64_t time;
    int64_t offset;
    double slope; /* towards the next one */
};

struct local_definitions {
    struct id_index mappings[SPACE_COUNT];
    bool mapped[SPACE_COUNT];
    TABLE(struct clock_point) offsets; /* none, or at least two */
    size_t interval;                   /* the offset that was used last */
};

/* Replaces the content with the open file's; its `fault` says whether all went well. */
void local_definitions_read(struct local_definitions *local, struct record_file *file);
void local_definitions_free(struct local_definitions *local);

/* False unless it is later than the last. */
bool local_add_offset(struct local_definitions *local, uint64_t time, int64_t offset);
uint64_t archive_time(struct local_definitions *local, uint64_t time);
