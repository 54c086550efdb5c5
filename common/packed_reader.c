#include "common/packed_reader.h"

#include "common/archive_names.h"
#include "common/packed_layout.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

enum { INPUT_SIZE = 128 << 10 };

struct packed_reader {
    int descriptor;
    char error[128];
    ZSTD_DCtx *zstd; /* NULL for a plain file, which needs none of the rest */
    ZSTD_inBuffer input;
    unsigned char *input_bytes;
    unsigned char *frame; /* the plain bytes of one whole frame */
    size_t frame_size, frame_at;
    uint64_t missing; /* plain bytes that the header promises beyond the frames read */
};

static bool fail(struct packed_reader *reader, const char *why)
{
    if (!*reader->error)
        snprintf(reader->error, sizeof reader->error, "%s", why);
    return false;
}

static size_t read_file(struct packed_reader *reader, unsigned char *buffer, size_t size)
{
    size_t done = 0;
    while (done < size && !*reader->error) {
        const ssize_t got = read(reader->descriptor, buffer + done, size - done);
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            break;
        else if (errno != EINTR)
            fail(reader, strerror(errno));
    }
    return done;
}

static void read_header(struct packed_reader *reader)
{
    unsigned char header[PACKED_HEADER_SIZE];
    if (read_file(reader, header, sizeof header) < sizeof header) {
        fail(reader, "the packed file is cut short");
    } else if (memcmp(header, PACKED_MAGIC, PACKED_VERSION_AT) != 0) {
        fail(reader, "not a file that Tarry packed; if it is plain zstd, restore it with `zstd -d`");
    } else {
        const uint64_t version = little_endian_get(header + PACKED_VERSION_AT, 4);
        if (version != PACKED_VERSION)
            snprintf(reader->error, sizeof reader->error,
                     "packed with layout version %u, and this Tarry reads version %d", (unsigned)version,
                     PACKED_VERSION);
        reader->missing = little_endian_get(header + PACKED_SIZE_AT, 8);
    }
}

static bool has_input(struct packed_reader *reader)
{
    if (reader->input.pos == reader->input.size)
        reader->input =
            (ZSTD_inBuffer){reader->input_bytes, read_file(reader, reader->input_bytes, INPUT_SIZE), 0};
    return reader->input.pos < reader->input.size;
}

/* False at the end and at an error. */
static bool read_frame(struct packed_reader *reader)
{
    if (*reader->error)
        return false;
    if (!reader->missing)
        return has_input(reader) && fail(reader, "the packed file is longer than its header says");

    ZSTD_outBuffer output = {reader->frame, PACKED_FRAME_SIZE, 0};
    for (size_t status = 1; status;) {
        if (!has_input(reader))
            return fail(reader, "the packed file is cut short");
        const size_t before = reader->input.pos + output.pos;
        status = ZSTD_decompressStream(reader->zstd, &output, &reader->input);
        if (ZSTD_isError(status)) {
            snprintf(reader->error, sizeof reader->error, "the packed data is damaged (%s)",
                     ZSTD_getErrorName(status));
            return false;
        }
        if (status && reader->input.pos + output.pos == before)
            return fail(reader, "the packed data is damaged (a frame is too large)");
    }
    if (output.pos != (reader->missing < PACKED_FRAME_SIZE ? reader->missing : PACKED_FRAME_SIZE))
        return fail(reader, "the packed data is damaged (a frame has the wrong size)");
    reader->missing -= output.pos;
    reader->frame_size = output.pos;
    reader->frame_at = 0;
    return true;
}

static struct packed_reader *adopt_plain(int descriptor)
{
    struct packed_reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        close(descriptor);
        errno = ENOMEM;
        return NULL;
    }
    reader->descriptor = descriptor;
    return reader;
}

struct packed_reader *packed_reader_adopt(int descriptor)
{
    struct packed_reader *reader = adopt_plain(descriptor);
    if (!reader)
        return NULL;
    reader->zstd = ZSTD_createDCtx();
    reader->input_bytes = malloc(INPUT_SIZE);
    reader->frame = malloc(PACKED_FRAME_SIZE);
    if (!reader->zstd || !reader->input_bytes || !reader->frame) {
        packed_reader_close(reader);
        errno = ENOMEM;
        return NULL;
    }
    ZSTD_DCtx_setParameter(reader->zstd, ZSTD_d_windowLogMax, PACKED_FRAME_LOG);
    read_header(reader);
    return reader;
}

/* Without O_NONBLOCK, a named pipe in the file's place would hang the reader. */
static int open_file(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static int open_twin(const char *plain_path)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s" PACKED_SUFFIX, plain_path) < (int)sizeof path)
        return open_file(path);
    errno = ENAMETOOLONG;
    return -1;
}

struct packed_reader *packed_reader_open(const char *plain_path)
{
    int descriptor = open_file(plain_path);
    if (descriptor < 0 && errno == ENOENT) {
        const int twin = open_twin(plain_path);
        if (twin >= 0)
            return packed_reader_adopt(twin);
        /* It may have been unpacked between the two tries. */
        descriptor = errno == ENOENT ? open_file(plain_path) : -1;
    }
    return descriptor < 0 ? NULL : adopt_plain(descriptor);
}

size_t packed_reader_read(struct packed_reader *reader, void *buffer, size_t size)
{
    if (!reader->zstd)
        return read_file(reader, buffer, size);
    size_t done = 0;
    while (done < size && (reader->frame_at < reader->frame_size || read_frame(reader))) {
        const size_t ready = reader->frame_size - reader->frame_at;
        const size_t step = ready < size - done ? ready : size - done;
        memcpy((char *)buffer + done, reader->frame + reader->frame_at, step);
        reader->frame_at += step;
        done += step;
    }
    return done;
}

const char *packed_reader_error(const struct packed_reader *reader)
{
    return *reader->error ? reader->error : NULL;
}

bool packed_reader_is_packed(const struct packed_reader *reader)
{
    return reader->zstd != NULL;
}

void packed_reader_close(struct packed_reader *reader)
{
    if (!reader)
        return;
    close(reader->descriptor);
    ZSTD_freeDCtx(reader->zstd);
    free(reader->input_bytes);
    free(reader->frame);
    free(reader);
}

bool packed_plain_size(const char *plain_path, uint64_t *size)
{
    struct stat status;
    if (stat(plain_path, &status) == 0) {
        *size = (uint64_t)status.st_size;
        return true;
    }
    struct packed_reader twin = {.descriptor = open_twin(plain_path)};
    if (twin.descriptor < 0)
        return false;
    read_header(&twin);
    close(twin.descriptor);
    *size = twin.missing;
    return true;
}
