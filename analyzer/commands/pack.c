/* `tarry pack` and its inverse, `tarry unpack`. */
#include "analyzer/commands/commands.h"
#include "analyzer/source/anchor.h"
#include "analyzer/support/parallel.h"
#include "common/archive_names.h"
#include "common/packing.h"
#include "common/vector.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct direction {
    const char *verb;
    const char *source_suffix;
    bool (*convert)(const char *plain_path, struct packing *outcome);
};

struct archive_file {
    uint64_t size;
    char name[56]; /* what follows the stem in the plain file's path: ".def" or "/12.evt" */
};

typedef VECTOR(struct archive_file) archive_files;

static bool ends_with(const char *text, size_t length, const char *suffix)
{
    return length >= strlen(suffix) && memcmp(text + length - strlen(suffix), suffix, strlen(suffix)) == 0;
}

/* Undoes what an interrupted run left among the files of a folder that start with `prefix`. One that is still
 * at work fails on that file, and loses nothing. */
static void tidy_folder(const char *path, const char *prefix)
{
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        char name[NAME_MAX + 1];
        const size_t length = (size_t)snprintf(name, sizeof name, "%s", entry->d_name);
        if (strncmp(name, prefix, strlen(prefix)) != 0 || (!strstr(name, ".evt.") && !strstr(name, ".def.")))
            continue;
        if (ends_with(name, length, PARTIAL_SUFFIX)) {
            unlinkat(dirfd(folder), name, 0);
        } else if (ends_with(name, length, ASIDE_SUFFIX)) {
            name[length - strlen(ASIDE_SUFFIX)] = '\0';
            *strrchr(name, '.') = '\0';
            renameat(dirfd(folder), entry->d_name, dirfd(folder), name);
        }
    }
    if (folder)
        closedir(folder);
}

static void tidy_archive(const char *stem)
{
    char parent[PATH_MAX], definitions[PATH_MAX];
    const char *slash = strrchr(stem, '/');
    snprintf(parent, sizeof parent, "%.*s.", slash ? (int)(slash + 1 - stem) : 0, stem);
    snprintf(definitions, sizeof definitions, "%.*s.def.", NAME_MAX, slash ? slash + 1 : stem);
    tidy_folder(parent, definitions);
    tidy_folder(stem, "");
}

/* Lists the file STEM + `name` if it is ours to convert. */
static bool consider(const char *stem, const char *name, const struct direction *direction,
                     archive_files *files)
{
    if (!ends_with(name, strlen(name), direction->source_suffix))
        return true;
    struct archive_file file = {0};
    const size_t length = strlen(name) - strlen(direction->source_suffix);
    if (length >= sizeof file.name || !(ends_with(name, length, ".evt") || ends_with(name, length, ".def")))
        return true;

    char path[PATH_MAX + NAME_MAX + 2];
    snprintf(path, sizeof path, "%s%s", stem, name);
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT || fail_later("cannot %s %s: %s", direction->verb, path, strerror(errno));
    file.size = (uint64_t)status.st_size;
    memcpy(file.name, name, length);
    return VECTOR_PUSH(files, file) || fail_later("out of memory");
}

static int larger_first(const void *left, const void *right)
{
    const struct archive_file *a = left;
    const struct archive_file *b = right;
    return (a->size < b->size) - (a->size > b->size);
}

static void list_files(const char *stem, const struct direction *direction, archive_files *files)
{
    tidy_archive(stem);
    DIR *folder = opendir(stem);
    if (!folder) {
        fail_later("cannot read the folder %s: %s", stem, strerror(errno));
        return;
    }
    bool going = consider(stem, *direction->source_suffix ? ".def" PACKED_SUFFIX : ".def", direction, files);
    for (const struct dirent *entry; going && (entry = readdir(folder));) {
        char name[NAME_MAX + 2];
        snprintf(name, sizeof name, "/%s", entry->d_name);
        going = consider(stem, name, direction, files);
    }
    closedir(folder);
    if (files->count)
        qsort(files->at, files->count, sizeof *files->at, larger_first);
}

/* Two conversions at once would only undo each other's work. The lock lasts until the process ends. */
static bool lock_archive(const char *anchor)
{
    const int descriptor = open(anchor, O_RDONLY | O_CLOEXEC);
    return descriptor < 0 || flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
           fail_later("another tarry is packing or unpacking %s", anchor);
}

/* Collective. Only the root looks at the folder, since it changes as soon as the work starts. */
static bool share_files(const char *trace, const struct direction *direction, struct anchor *anchor,
                        archive_files *files)
{
    char path[PATH_MAX];
    if (is_root_process() && archive_find_anchor(trace, path) && anchor_read(path, anchor) &&
        lock_archive(path))
        list_files(anchor->stem, direction, files);
    const size_t count = all_reduce_one(REDUCE_MAX, files->count);
    if (!VECTOR_RESERVE(files, count))
        fail_later("out of memory");
    if (!none_failed())
        return false;
    files->count = count;
    broadcast_from_root(anchor, sizeof *anchor);
    broadcast_from_root(files->at, count * sizeof *files->at);
    return true;
}

enum { FILES, PLAIN_BYTES, PACKED_BYTES, TOTAL_COUNT };

static void print_totals(const struct direction *direction, const uint64_t totals[TOTAL_COUNT], size_t listed)
{
    if (!listed)
        printf("nothing to %s\n", direction->verb);
    if (totals[FILES])
        printf("%sed %" PRIu64 " file%s: %" PRIu64 " bytes plain, %" PRIu64 " packed (%.1f to 1)\n",
               direction->verb, totals[FILES], totals[FILES] == 1 ? "" : "s", totals[PLAIN_BYTES],
               totals[PACKED_BYTES], (double)totals[PLAIN_BYTES] / (double)totals[PACKED_BYTES]);
    if (totals[FILES] < listed)
        printf("left as they were: %" PRIu64 " of %zu files\n", listed - totals[FILES], listed);
}

static int convert_archive(const char *trace, const struct direction *direction)
{
    struct anchor anchor = {0};
    archive_files files = {0};
    if (!share_files(trace, direction, &anchor, &files)) {
        free(files.at);
        return STATUS_FAILED;
    }
    uint64_t totals[TOTAL_COUNT] = {0};
    /* One damaged file does not keep the others from being converted. */
    for (size_t i = (size_t)process_index(); i < files.count; i += (size_t)process_count()) {
        char path[PATH_MAX + sizeof files.at->name];
        snprintf(path, sizeof path, "%s%s", anchor.stem, files.at[i].name);
        struct packing outcome;
        if (direction->convert(path, &outcome)) {
            totals[FILES]++;
            totals[PLAIN_BYTES] += outcome.plain_bytes;
            totals[PACKED_BYTES] += outcome.packed_bytes;
        } else {
            fail_later("cannot %s %s%s: %s", direction->verb, path, direction->source_suffix, outcome.error);
        }
    }
    free(files.at);
    all_reduce(REDUCE_SUM, totals, TOTAL_COUNT);
    const bool whole = none_failed();
    if (is_root_process())
        print_totals(direction, totals, files.count);
    return whole ? STATUS_OK : STATUS_FAILED;
}

static int run_pack(const struct arguments *arguments)
{
    return convert_archive(arguments->operands[0], &(struct direction){"pack", "", pack_file});
}

static int run_unpack(const struct arguments *arguments)
{
    return convert_archive(arguments->operands[0], &(struct direction){"unpack", PACKED_SUFFIX, unpack_file});
}

#define RESUMABLE                                                                                      \
    "An interruption loses nothing: run the command again to finish. Under a launcher, the processes " \
    "share the files."

const struct command pack_command = {
    .name = "pack",
    .summary = "compress an archive in place, with zstd",
    .operands = "TRACE",
    .description =
        "Replace the event and definition files of any OTF2 archive by zstd files with checksums. "
        "Tarry reads a packed archive directly; other tools need 'tarry unpack' first.\n" RESUMABLE,
    .examples = "tarry pack run1\nmpirun -n 16 tarry pack run1",
    .min_operands = 1,
    .max_operands = 1,
    .parallel = true,
    .run = run_pack,
};

const struct command unpack_command = {
    .name = "unpack",
    .summary = "restore a packed archive to plain OTF2, byte for byte",
    .operands = "TRACE",
    .description = "Restore the files that 'tarry pack' or TARRY_COMPRESS=zstd compressed. A file that fails "
                   "its checksum is left as it is.\n" RESUMABLE,
    .examples = "tarry unpack run1\nmpirun -n 16 tarry unpack run1",
    .min_operands = 1,
    .max_operands = 1,
    .parallel = true,
    .run = run_unpack,
};
