#include "common/journal/block_reader.h"

#include "common/files.h"
#include "common/journal/host_file.h"
#include "common/min_max.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_READ = 4 << 10, READ_SIZE = 1 << 20, SNAPSHOT_TRIES = 8 };

static bool give_up(struct block_reader *reader)
{
    reader->damaged = reader->ended = true;
    return false;
}

/* Whether the input has this many bytes, after reading on if that is needed. */
static bool has_bytes(struct block_reader *reader, size_t wanted)
{
    byte_vector *input = &reader->input;
    const size_t left = input->count - reader->at;
    if (left >= wanted || reader->in_tail)
        return left >= wanted;
    const size_t size = min_u64(max_u64(wanted, input->capacity ? READ_SIZE : FIRST_READ),
                                left + (reader->size - reader->offset));
    if (size < wanted || !VECTOR_RESERVE(input, size))
        return false;
    memmove(input->at, input->at + reader->at, left);
    const size_t got =
        read_at(reader->descriptor, input->at + left, size - left, reader->base + reader->offset);
    reader->offset += got;
    reader->at = 0;
    input->count = left + got;
    return input->count >= wanted;
}

static bool is_sound_block(const struct block_reader *reader, const struct block_header *header)
{
    return header->mark == BLOCK_MARK && header->stream.rank == reader->stream.rank &&
           header->stream.thread == reader->stream.thread &&
           header->size <= MAX_JOURNAL_BUFFER + sizeof *header;
}

static bool take_block(struct block_reader *reader, struct block *block)
{
    struct block_header *header = &block->header;
    if (!has_bytes(reader, sizeof *header))
        return give_up(reader);
    memcpy(header, reader->input.at + reader->at, sizeof *header);
    /* A running job may have closed the last block since it was seen open. */
    const size_t left = reader->input.count - reader->at;
    const bool is_open = reader->in_tail && (!header->size || header->size > left);
    if (is_open)
        header->buffered = header->size = (uint32_t)left;
    if (!is_sound_block(reader, header) || header->size < sizeof *header || !has_bytes(reader, header->size))
        return give_up(reader);
    block->bytes = reader->input.at + reader->at + sizeof *header;
    block->size = header->size - sizeof *header;
    reader->at += header->size;
    if (is_open ? header->encoding != ENCODING_PLAIN
                : block_checksum(header, block->bytes) != header->checksum)
        return give_up(reader);
    return true;
}

/* For the version without blocks. */
static bool take_bare_records(struct block_reader *reader, struct block *block)
{
    if (!has_bytes(reader, 1))
        return give_up(reader);
    const uint64_t due = (reader->in_tail ? reader->head.written : reader->head.spilled) - reader->taken;
    const size_t size = min_u64(reader->input.count - reader->at, due);
    *block = (struct block){{.buffered = size}, reader->input.at + reader->at, size};
    reader->at += size;
    return true;
}

static bool next_of_sealed(struct block_reader *reader, struct block *block)
{
    for (;;) {
        const uint64_t offset = reader->offset - (reader->input.count - reader->at);
        if (!take_block(reader, block))
            return false;
        if (block->header.content == BLOCK_RECORDS)
            return true;
        if (block->header.content == BLOCK_TOTALS && !block_unpack(block, &reader->totals))
            return give_up(reader);
        if (block->header.content == BLOCK_INDEX) {
            reader->damaged |= offset != reader->index_at;
            reader->ended = true;
            return false;
        }
    }
}

bool blocks_next(struct block_reader *reader, struct block *block)
{
    if (reader->ended)
        return false;
    if (reader->index_at)
        return next_of_sealed(reader, block);
    if (reader->taken >= reader->head.written)
        return false;
    if (reader->taken >= reader->head.spilled && !reader->in_tail) {
        free(reader->input.at);
        reader->input = reader->tail;
        reader->tail = (byte_vector){0};
        reader->at = 0;
        reader->in_tail = true;
    }
    if (!(reader->head.version == JOURNAL_WITHOUT_BLOCKS ? take_bare_records(reader, block)
                                                         : take_block(reader, block)))
        return false;
    reader->taken += block->header.buffered;
    return true;
}

/* A running job may replace them twice while they are read, and so overwrite them. */
bool blocks_find_totals(struct block_reader *reader)
{
    byte_vector stored = {0};
    for (int tries = 0; !reader->index_at && !reader->totals.count && tries < SNAPSHOT_TRIES; tries++) {
        uint64_t place = 0;
        read_at(reader->descriptor, &place, sizeof place, offsetof(struct thread_state, totals));
        const size_t size = (uint32_t)place;
        struct block block;
        if (size < sizeof block.header || size > MAX_JOURNAL_BUFFER || !VECTOR_RESERVE(&stored, size) ||
            read_at(reader->descriptor, stored.at, size, reader->head.buffer_at + (place >> 32)) != size)
            continue;
        memcpy(&block.header, stored.at, sizeof block.header);
        block.bytes = stored.at + sizeof block.header;
        block.size = size - sizeof block.header;
        if (block.header.size == size && block_checksum(&block.header, block.bytes) == block.header.checksum)
            block_unpack(&block, &reader->totals);
    }
    free(stored.at);
    return reader->totals.count != 0;
}

static bool read_sealed_state(struct block_reader *reader, const struct sealed_head *head, void *state,
                              size_t state_size)
{
    struct block block;
    byte_vector content = {0};
    reader->index_at = head->index_at;
    reader->offset = sizeof *head;
    const bool found = head->version == JOURNAL_VERSION && head->index_at && take_block(reader, &block) &&
                       block.header.content == BLOCK_STATE && block_unpack(&block, &content);
    memset(state, 0, state_size);
    if (found)
        memcpy(state, content.at, min_u64(content.count, state_size));
    free(content.at);
    return found;
}

static bool is_sound_head(const struct journal_head *head, size_t state_size)
{
    return memcmp(head->magic, JOURNAL_MAGIC, sizeof head->magic) == 0 &&
           (head->version == JOURNAL_VERSION || head->version == JOURNAL_WITHOUT_BLOCKS) &&
           head->buffer_at >= state_size && head->buffer_at <= MAX_JOURNAL_BUFFER &&
           head->buffer_size <= MAX_JOURNAL_BUFFER && head->spilled <= INT64_MAX / 2;
}

/* As much as there is of the start of the stream's file, or of the head of its part. */
static size_t read_start(struct block_reader *reader, void *start, size_t size)
{
    struct host_head host;
    struct host_part part;
    const size_t got = read_at(reader->descriptor, start, size, 0);
    memcpy(&host, start, sizeof host);
    if (got < sizeof host || memcmp(host.magic, HOST_MAGIC, sizeof host.magic) != 0)
        return got;
    if (!find_host_part(reader->descriptor, &host, reader->stream, &part) ||
        part.size < sizeof(struct sealed_head))
        return 0;
    reader->base = part.offset;
    reader->size = part.size;
    return read_at(reader->descriptor, start, sizeof(struct sealed_head), reader->base);
}

static bool read_state(struct block_reader *reader, void *state, size_t state_size)
{
    struct sealed_head sealed;
    const size_t got = read_start(reader, state, state_size);
    memcpy(&sealed, state, sizeof sealed);
    const bool is_sealed =
        got >= sizeof sealed && memcmp(sealed.magic, SEALED_MAGIC, sizeof sealed.magic) == 0;
    if (is_sealed ? read_sealed_state(reader, &sealed, state, state_size)
                  : got == state_size && is_sound_head(state, state_size)) {
        memcpy(&reader->head, state, sizeof reader->head);
        return true;
    }
    memset(state, 0, state_size);
    reader->ended = true;
    return false;
}

/* Copies the buffer. False when a running job spilled it meanwhile. */
static bool take_tail(struct block_reader *reader)
{
    struct journal_head *head = &reader->head, later;
    const uint64_t size = head->written - head->spilled;
    const size_t got = size <= head->buffer_size && VECTOR_RESERVE(&reader->tail, size + 1)
                           ? read_at(reader->descriptor, reader->tail.at, size, head->buffer_at)
                           : 0;
    const bool steady = read_at(reader->descriptor, &later, sizeof later, 0) == sizeof later &&
                        later.spilled == head->spilled;
    reader->damaged = steady && got != size;
    reader->tail.count = steady ? got : 0;
    reader->offset = head->buffer_at + head->buffer_size;
    head->written = head->spilled + reader->tail.count;
    return steady;
}

static struct block_reader reader_of(const char *path, struct stream stream)
{
    return (struct block_reader){
        .descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), .stream = stream, .size = INT64_MAX};
}

bool blocks_open(struct block_reader *reader, const char *path, struct stream stream, void *state,
                 size_t state_size)
{
    *reader = reader_of(path, stream);
    for (int tries = 1; read_state(reader, state, state_size); tries++)
        if (reader->index_at || take_tail(reader) || tries == SNAPSHOT_TRIES)
            return true;
    return false;
}

void blocks_close(struct block_reader *reader)
{
    if (reader->descriptor >= 0)
        close(reader->descriptor);
    free(reader->input.at);
    free(reader->tail.at);
    free(reader->totals.at);
    *reader = (struct block_reader){.descriptor = -1, .ended = true};
}

bool journal_read_state(const char *path, struct stream stream, void *state, size_t state_size)
{
    struct block_reader reader = reader_of(path, stream);
    const bool found = read_state(&reader, state, state_size);
    blocks_close(&reader);
    return found;
}
