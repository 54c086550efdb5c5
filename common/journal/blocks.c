#include "common/journal/blocks.h"

#include "common/journal/columns.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { JOINED_SIZE = 1 << 20 };

uint64_t block_checksum(const struct block_header *header, const void *bytes)
{
    return XXH3_64bits(header, offsetof(struct block_header, checksum)) ^
           XXH3_64bits(bytes, header->size - sizeof *header);
}

void block_close(unsigned char *start, const unsigned char *end, struct block_header header)
{
    const uint32_t size = (uint32_t)(end - start);
    header.mark = BLOCK_MARK;
    header.size = size;
    header.checksum = block_checksum(&header, start + sizeof header);
    header.size = 0;
    memcpy(start, &header, sizeof header);
    atomic_signal_fence(memory_order_seq_cst);
    memcpy(start + offsetof(struct block_header, size), &size, sizeof size);
}

static bool compress(byte_vector *packed, const void *bytes, size_t size)
{
    if (!VECTOR_RESERVE(packed, packed->count + ZSTD_compressBound(size)))
        return false;
    const size_t added =
        ZSTD_compress(packed->at + packed->count, ZSTD_compressBound(size), bytes, size, ZSTD_CLEVEL_DEFAULT);
    packed->count += ZSTD_isError(added) ? 0 : added;
    return !ZSTD_isError(added);
}

bool block_append(byte_vector *blocks, struct block_header header, const void *bytes, size_t size)
{
    const size_t start = blocks->count;
    if (size > MAX_JOURNAL_BUFFER || !bytes_append(blocks, &header, sizeof header))
        return false;
    const bool packed = header.encoding == ENCODING_COLUMNS
                            ? columns_encode(blocks, bytes, size)
                            : header.encoding == ENCODING_ZSTD && compress(blocks, bytes, size);
    if (!packed || blocks->count - start - sizeof header > size) {
        header.encoding = ENCODING_PLAIN;
        blocks->count = start + sizeof header;
        if (!bytes_append(blocks, bytes, size))
            return false;
    }
    block_close(blocks->at + start, blocks->at + blocks->count, header);
    return true;
}

bool block_unpack(const struct block *block, byte_vector *bytes)
{
    if (block->header.encoding == ENCODING_PLAIN)
        return bytes_append(bytes, block->bytes, block->size);
    const unsigned long long size = ZSTD_getFrameContentSize(block->bytes, block->size);
    if (size > MAX_JOURNAL_BUFFER || !VECTOR_RESERVE(bytes, bytes->count + size + 1) ||
        ZSTD_decompress(bytes->at + bytes->count, size, block->bytes, block->size) != size)
        return false;
    bytes->count += size;
    return true;
}

bool joiner_add(struct block_joiner *joiner, const struct block *block, byte_vector *blocks)
{
    const uint64_t buffered = joiner->header.buffered;
    if (!buffered)
        joiner->header = block->header;
    joiner->header.buffered = buffered + sizeof block->header + block->size;
    joiner->header.last_time = block->header.last_time;
    return bytes_append(&joiner->records, block->bytes, block->size) &&
           (joiner->records.count < JOINED_SIZE || joiner_finish(joiner, blocks));
}

bool joiner_finish(struct block_joiner *joiner, byte_vector *blocks)
{
    joiner->header.encoding = ENCODING_COLUMNS;
    const bool done = !joiner->header.buffered ||
                      (pad_records(&joiner->records) &&
                       block_append(blocks, joiner->header, joiner->records.at, joiner->records.count));
    free(joiner->records.at);
    *joiner = (struct block_joiner){0};
    return done;
}
