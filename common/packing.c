#include "common/packing.h"

#include "common/archive_names.h"
#include "common/packed_layout.h"
#include "common/packed_reader.h"
#include "common/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

enum { COMPRESSION_LEVEL = 1, MAX_PACKED_FRAME = ZSTD_COMPRESSBOUND(PACKED_FRAME_SIZE) };

struct rewrite {
    struct packed_reader *source;
    struct stat source_status;
    int target;
    uint64_t written;
    unsigned char *plain; /* room for one frame */
    struct packing *outcome;
};

typedef bool converter(struct rewrite *);

static bool fail(struct packing *outcome, const char *why)
{
    if (!*outcome->error)
        snprintf(outcome->error, sizeof outcome->error, "%s", why);
    return false;
}

static bool succeeded(int status, struct packing *outcome)
{
    return status >= 0 || fail(outcome, strerror(errno));
}

static bool write_all(struct rewrite *job, const unsigned char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t step = write(job->target, bytes + done, size - done);
        if (step >= 0)
            done += (size_t)step;
        else if (errno != EINTR)
            return fail(job->outcome, strerror(errno));
    }
    job->written += size;
    return true;
}

static bool write_frames(struct rewrite *job, ZSTD_CCtx *zstd, unsigned char *packed)
{
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
    uint64_t total = 0;
    for (size_t size; (size = packed_reader_read(job->source, job->plain, PACKED_FRAME_SIZE));) {
        const size_t packed_size = ZSTD_compress2(zstd, packed, MAX_PACKED_FRAME, job->plain, size);
        if (ZSTD_isError(packed_size))
            return fail(job->outcome, ZSTD_getErrorName(packed_size));
        if (!write_all(job, packed, packed_size))
            return false;
        total += size;
    }
    if (packed_reader_error(job->source))
        return fail(job->outcome, packed_reader_error(job->source));
    return total == job->outcome->plain_bytes || fail(job->outcome, "the file is still being written");
}

static bool compress_file(struct rewrite *job)
{
    job->outcome->plain_bytes = (uint64_t)job->source_status.st_size;
    unsigned char header[PACKED_HEADER_SIZE] = PACKED_MAGIC;
    little_endian_put(header + PACKED_VERSION_AT, 4, PACKED_VERSION);
    little_endian_put(header + PACKED_SIZE_AT, 8, job->outcome->plain_bytes);

    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    unsigned char *packed = malloc(MAX_PACKED_FRAME);
    const bool done = zstd && packed
                          ? write_all(job, header, sizeof header) && write_frames(job, zstd, packed)
                          : fail(job->outcome, strerror(ENOMEM));
    free(packed);
    ZSTD_freeCCtx(zstd);
    job->outcome->packed_bytes = job->written;
    return done;
}

static bool expand_file(struct rewrite *job)
{
    for (size_t size; (size = packed_reader_read(job->source, job->plain, PACKED_FRAME_SIZE));)
        if (!write_all(job, job->plain, size))
            return false;
    job->outcome->packed_bytes = (uint64_t)job->source_status.st_size;
    job->outcome->plain_bytes = job->written;
    return !packed_reader_error(job->source) || fail(job->outcome, packed_reader_error(job->source));
}

static bool write_target(struct rewrite *job, const char *path, converter *convert)
{
    unlink(path);
    job->target = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (!succeeded(job->target, job->outcome))
        return false;
    const bool converted = convert(job);
    /* Some file systems keep neither modes nor times, which is no reason to give up. */
    fchmod(job->target, job->source_status.st_mode & 0777);
    futimens(job->target, (struct timespec[]){job->source_status.st_atim, job->source_status.st_mtim});
    const bool stored = converted && succeeded(fsync(job->target), job->outcome);
    return succeeded(close(job->target), job->outcome) && stored;
}

/* Puts a rename on disk before the removal that follows it, where the file system can. */
static void sync_folder_of(const char *path)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    const int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

static bool remove_if_replaced(const char *from, const char *aside, const char *to, struct packing *outcome)
{
    if (rename(from, aside) != 0)
        return errno == ENOENT || fail(outcome, strerror(errno));
    const int twin = open(to, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (twin < 0) {
        rename(aside, from);
        return fail(outcome, "another tarry is converting it the other way");
    }
    close(twin);
    return succeeded(unlink(aside), outcome);
}

static bool replace(const char *plain_path, converter *convert, struct packing *outcome)
{
    char packed_path[PATH_MAX];
    char partial[PATH_MAX], aside[PATH_MAX], word[UNIQUE_WORD_SIZE];
    const char *from = convert == compress_file ? plain_path : packed_path;
    const char *to = convert == compress_file ? packed_path : plain_path;
    unique_word(word);
    if (snprintf(packed_path, PATH_MAX, "%s" PACKED_SUFFIX, plain_path) >= PATH_MAX ||
        snprintf(partial, PATH_MAX, "%s.%s" PARTIAL_SUFFIX, plain_path, word) >= PATH_MAX ||
        snprintf(aside, PATH_MAX, "%s.%s" ASIDE_SUFFIX, from, word) >= PATH_MAX)
        return fail(outcome, strerror(ENAMETOOLONG));

    struct rewrite job = {.outcome = outcome};
    if (!succeeded(stat(from, &job.source_status), outcome))
        return false;
    if (!S_ISREG(job.source_status.st_mode))
        return fail(outcome, "not a regular file");
    /* Where an interruption left both files, this reads the plain one, which always wins. */
    job.source = packed_reader_open(plain_path);
    job.plain = job.source ? malloc(PACKED_FRAME_SIZE) : NULL;
    const bool written = job.plain ? write_target(&job, partial, convert) : fail(outcome, strerror(errno));
    free(job.plain);
    packed_reader_close(job.source);
    if (!written || !succeeded(rename(partial, to), outcome)) {
        unlink(partial);
        return false;
    }
    sync_folder_of(to);
    return remove_if_replaced(from, aside, to, outcome);
}

bool pack_file(const char *plain_path, struct packing *outcome)
{
    *outcome = (struct packing){0};
    return replace(plain_path, compress_file, outcome);
}

bool unpack_file(const char *plain_path, struct packing *outcome)
{
    *outcome = (struct packing){0};
    return replace(plain_path, expand_file, outcome);
}
