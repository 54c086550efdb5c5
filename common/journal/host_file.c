#include "common/journal/host_file.h"

#include "common/files.h"
#include "common/id_map.h"
#include "common/parallel/processes.h"
#include "common/vector.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef VECTOR(struct host_part) part_list;

uint32_t host_of_rank(const char *folder, uint32_t rank)
{
    char path[PATH_MAX];
    uint32_t host;
    const int descriptor =
        format_path(path, HOSTS_FILE, folder) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (descriptor < 0)
        return ID_NONE;
    const bool found = read_at(descriptor, &host, sizeof host, (uint64_t)rank * sizeof host) == sizeof host;
    close(descriptor);
    return found ? host : ID_NONE;
}

bool stream_path(char path[PATH_MAX], const char *folder, uint32_t host, struct stream stream)
{
    if (host != ID_NONE)
        return format_path(path, HOST_FILE, folder, host);
    return stream.thread == ID_NONE ? format_path(path, RANK_FILE, folder, stream.rank)
                                    : format_path(path, THREAD_FILE, folder, stream.rank, stream.thread);
}

/* A rank's definitions come before its threads. */
static uint64_t order_of(struct stream stream)
{
    return id_pair(stream.rank, stream.thread + 1);
}

bool find_host_part(int descriptor, const struct host_head *head, struct stream stream,
                    struct host_part *part)
{
    for (uint64_t low = 0, high = head->part_count; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        if (read_at(descriptor, part, sizeof *part, sizeof *head + middle * sizeof *part) != sizeof *part)
            return false;
        if (order_of(part->stream) == order_of(stream))
            return true;
        if (order_of(part->stream) < order_of(stream))
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

/* Their offsets are yet to be set. */
static bool list_parts(const char *folder, uint32_t rank, uint64_t thread_count, part_list *parts)
{
    for (struct stream stream = {rank, ID_NONE}; stream.thread + 1 <= thread_count; stream.thread++) {
        char path[PATH_MAX];
        struct stat status;
        if (!stream_path(path, folder, ID_NONE, stream) || stat(path, &status) != 0 ||
            !VECTOR_PUSH(parts, (struct host_part){stream, 0, (uint64_t)status.st_size}))
            return false;
    }
    return true;
}

static bool append_part(int target, const char *folder, const struct host_part *part)
{
    char path[PATH_MAX];
    const int source =
        stream_path(path, folder, ID_NONE, part->stream) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (source < 0)
        return false;
    const bool copied =
        copy_bytes(source, target, part->offset) && lseek(source, 0, SEEK_CUR) == (off_t)part->size;
    close(source);
    return copied;
}

static bool write_host_file(const char *path, const char *from, part_list *parts)
{
    struct host_head head = {.part_count = parts->count};
    memcpy(head.magic, HOST_MAGIC, sizeof head.magic);
    const int target = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (target < 0)
        return false;
    uint64_t offset = sizeof head + parts->count * sizeof *parts->at;
    bool done = true;
    for (size_t i = 0; done && i < parts->count; offset += parts->at[i++].size) {
        parts->at[i].offset = offset;
        done = append_part(target, from, &parts->at[i]);
    }
    done = done && write_at(target, &head, sizeof head, 0) &&
           write_at(target, parts->at, parts->count * sizeof *parts->at, sizeof head);
    return close(target) == 0 && done;
}

/* What each rank tells all. */
struct member {
    uint64_t host, thread_count;
};

/* False when memory ran out. */
static bool find_first_ranks(const struct member *members, uint32_t *first_ranks)
{
    struct id_map known = {0};
    bool done = true;
    for (uint32_t rank = 0; done && rank < (uint32_t)process_count(); rank++) {
        first_ranks[rank] = id_map_get(&known, members[rank].host);
        if (first_ranks[rank] == ID_NONE)
            done = id_map_put(&known, members[rank].host, first_ranks[rank] = rank);
    }
    id_map_free(&known);
    return done;
}

/* One process writes the whole file, since file systems differ in how they merge the writes of several. */
static bool join_own_host(const char *path, const char *from, const struct member *members,
                          const uint32_t *first_ranks)
{
    part_list parts = {0};
    bool done = true;
    for (int rank = process_index(); done && rank < process_count(); rank++)
        if (first_ranks[rank] == (uint32_t)process_index())
            done = list_parts(from, (uint32_t)rank, members[rank].thread_count, &parts);
    done = done && (!parts.count || write_host_file(path, from, &parts));
    free(parts.at);
    return done;
}

/* Readers turn to the hosts' files once this is there. */
static bool write_hosts(const char *folder, const uint32_t *first_ranks)
{
    char path[PATH_MAX], partial[PATH_MAX];
    if (!format_path(path, HOSTS_FILE, folder) || !format_path(partial, "%s.partial", path))
        return false;
    const int target = open(partial, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    const bool written =
        target >= 0 && write_at(target, first_ranks, (size_t)process_count() * sizeof *first_ranks, 0);
    if (target >= 0 && close(target) == 0 && written && rename(partial, path) == 0)
        return true;
    unlink(partial);
    return false;
}

static bool all_have(bool done)
{
    struct failure failure = {0};
    if (!done)
        failed(&failure, "not done");
    return share_failure(&failure);
}

bool join_by_host(const char *from, uint64_t host, uint32_t thread_count, const char *to)
{
    char path[PATH_MAX];
    const size_t count = (size_t)process_count();
    struct member *members = calloc(count, sizeof *members);
    uint32_t *first_ranks = calloc(count, sizeof *first_ranks);
    bool done = all_have(format_path(path, HOST_FILE, to, process_index()) && members && first_ranks) &&
                members && first_ranks;
    if (done) {
        members[process_index()] = (struct member){host, thread_count};
        all_reduce(REDUCE_OR, (uint64_t *)members, 2 * count);
        const struct held_signal was_held = hold_file_size_signal();
        done = all_have(find_first_ranks(members, first_ranks) &&
                        join_own_host(path, from, members, first_ranks)) &&
               all_have(!is_root_process() || write_hosts(to, first_ranks));
        release_file_size_signal(was_held);
        if (!done)
            unlink(path);
    }
    free(members);
    free(first_ranks);
    return done;
}
