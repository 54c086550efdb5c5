/* The sealed files of a host's ranks, joined into one. */
#pragma once

#include "common/journal/layout.h"

#include <limits.h>
#include <stdbool.h>

/* Collective, among the job's ranks, which have all sealed their files in `from`. Those with the same `host`
 * must see the same folder there. True when the journal's folder `to` has the hosts' files, so that the
 * ranks' can go; else it is as it was. */
bool join_by_host(const char *from, uint64_t host, uint32_t thread_count, const char *to);

/* The first rank of the host whose file has this rank; ID_NONE while the rank has files of its own. */
uint32_t host_of_rank(const char *folder, uint32_t rank);
/* `host` is what host_of_rank gave. False when the path is too long. */
bool stream_path(char path[PATH_MAX], const char *folder, uint32_t host, struct stream stream);
/* In an open file that starts with this head. False when it has no such part. */
bool find_host_part(int descriptor, const struct host_head *head, struct stream stream,
                    struct host_part *part);
