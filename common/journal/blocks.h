/* Makes and checks the blocks of layout.h. */
#pragma once

#include "common/journal/layout.h"
#include "common/vector.h"

/* A block in memory. */
struct block {
    struct block_header header;
    const unsigned char *bytes; /* what follows the header */
    size_t size;
};

uint64_t block_checksum(const struct block_header *header, const void *bytes);
/* Turns the header at `start`, which may lie at any address, and the bytes up to `end` into a block. Someone
 * who reads along sees it open or whole. Safe in a signal handler. */
void block_close(unsigned char *start, const unsigned char *end, struct block_header header);

/* The rest are false when memory ran out. */

/* Appends a block with these bytes. It has the header's encoding, unless that would be larger than plain. */
bool block_append(byte_vector *blocks, struct block_header header, const void *bytes, size_t size);
/* Appends what a plain or compressed block holds; also false if it is damaged. */
bool block_unpack(const struct block *block, byte_vector *bytes);

/* Joins plain blocks of one thread's records into blocks of columns. All zeros is empty. */
struct block_joiner {
    struct block_header header;
    byte_vector records;
};

/* Each appends a block to `blocks` when one is due. */
bool joiner_add(struct block_joiner *joiner, const struct block *block, byte_vector *blocks);
bool joiner_finish(struct block_joiner *joiner, byte_vector *blocks);
