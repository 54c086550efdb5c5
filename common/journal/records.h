/* The records of a journal. Each is a kind byte, a byte with the number of fields, the ticks since the record
 * before, and the fields; ticks and fields are LEB128 numbers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* X(kind, fields): the records of a thread. New kinds go last. Each letter is a field:
 *   n  a number        r  a region       c  a communicator      w  a window
 *   g  a group         h  an I/O handle  p  a call path plus 1, or 0 for none
 *   m  a counter       s  a string
 * Most kinds stand for the OTF2 record of that name, and have its fields in its order. */
#define EVENT_KINDS(X)                                                                            \
    X(ENTER, "rp")                                                                                \
    X(LEAVE, "r")                                                                                 \
    X(ATTRIBUTE, "nn")    /* enum tarry_attribute, value: belongs to the next record */           \
    X(NOTE, "nn")         /* enum tarry_note, value */                                            \
    X(GROUP_NOTE, "nnwg") /* the same, for each member of the group as a peer in the window */    \
    X(POLLS, "n")         /* the run's ticks; then region, call path, count and ticks per site */ \
    X(FLUSH, "n")         /* its ticks */                                                         \
    X(MEASUREMENT, "n")                                                                           \
    X(SEND, "ncnn")                                                                               \
    X(ISEND, "ncnnn")                                                                             \
    X(ISEND_COMPLETE, "n")                                                                        \
    X(RECV, "ncnn")                                                                               \
    X(IRECV_REQUEST, "n")                                                                         \
    X(IRECV, "ncnnn")                                                                             \
    X(REQUEST_CANCELLED, "n")                                                                     \
    X(COLLECTIVE_BEGIN, "")                                                                       \
    X(COLLECTIVE_END, "ncnnn") /* the root is stored plus ROOT_BIAS */                            \
    X(COLLECTIVE_REQUEST, "n")                                                                    \
    X(COLLECTIVE_COMPLETE, "ncnnnn") /* likewise */                                               \
    X(RMA_WIN_CREATE, "w")                                                                        \
    X(RMA_WIN_DESTROY, "w")                                                                       \
    X(RMA_COLLECTIVE_BEGIN, "")                                                                   \
    X(RMA_COLLECTIVE_END, "nnw")                                                                  \
    X(RMA_GROUP_SYNC, "nwg")                                                                      \
    X(RMA_REQUEST_LOCK, "wnn") /* window, target, type */                                         \
    X(RMA_RELEASE_LOCK, "wn")                                                                     \
    X(RMA_PUT, "wnnn")                                                                            \
    X(RMA_GET, "wnnn")                                                                            \
    X(RMA_ATOMIC, "wnnnnn")                                                                       \
    X(RMA_COMPLETE_LOCAL, "wn")                                                                   \
    X(RMA_COMPLETE_REMOTE, "wn")                                                                  \
    X(IO_BEGIN, "hnnnn")                                                                          \
    X(IO_COMPLETE, "hnn")                                                                         \
    X(COUNTER, "mn") /* its value so far; leaves attributes to the record after it */             \
    X(THREAD_FORK, "n")                                                                           \
    X(THREAD_JOIN, "")                                                                            \
    X(ACQUIRE_LOCK, "nn")                                                                         \
    X(RELEASE_LOCK, "nn")                                                                         \
    X(TASK_CREATE, "n")                                                                           \
    X(TASK_SWITCH, "n")                                                                           \
    X(TASK_COMPLETE, "n")                                                                         \
    X(PROGRAM_BEGIN, "s")                                                                         \
    X(PROGRAM_END, "")

#define EVENT_ID(kind, fields) EVENT_##kind,
enum event_kind { EVENT_INVALID, EVENT_KINDS(EVENT_ID) EVENT_KIND_COUNT };
#undef EVENT_ID

/* The records of a rank, which all carry bytes. */
enum rank_record_kind {
    RANK_DEFINITION = 1, /* kind, references and numbers of a struct definition; these count from 0 */
    RANK_STACK,          /* for stack_table_add */
    RANK_PROPERTY,       /* enum tarry_rank_property */
};

/* Beside the properties that the archive names, a journal has one for the host. */
enum { PROPERTY_HOST = 64 };

enum {
    ROOT_BIAS = 3, /* makes OTF2's three special roots small numbers */
    POLL_SITE_FIELDS = 4,
    MAX_RECORD_FIELDS = 80,
    RECORD_HAS_BYTES = 0x80, /* in the second byte: the last field counts the bytes that follow the record */
    MAX_NUMBER_SIZE = 10,
    MAX_RECORD_SIZE = 2 + MAX_NUMBER_SIZE * (1 + MAX_RECORD_FIELDS),
    MAX_RECORD_BYTES = 16 << 20,
};

static inline unsigned char *encode_number(unsigned char *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (unsigned char)(number | 0x80);
    *at++ = (unsigned char)number;
    return at;
}

static inline const unsigned char *decode_number(const unsigned char *at, uint64_t *number)
{
    uint64_t value = *at & 0x7f;
    for (unsigned shift = 7; *at++ & 0x80 && shift < 64; shift += 7)
        value |= (uint64_t)(*at & 0x7f) << shift;
    *number = value;
    return at;
}

/* Returns the end of the record. */
static inline __attribute__((always_inline)) unsigned char *
encode_record(unsigned char *at, unsigned kind, uint64_t ticks, const uint64_t *fields, size_t count)
{
    at[0] = (unsigned char)kind;
    at[1] = (unsigned char)count;
    at = encode_number(at + 2, ticks);
#pragma GCC unroll 6
    for (size_t i = 0; i < count; i++)
        at = encode_number(at, fields[i]);
    return at;
}
