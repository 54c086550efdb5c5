/* A sample says what a thread did at one moment, and stands for some time of the same. docs/sampling.md has
 * the method. */
#pragma once

#include "common/archive_names.h"

#include <stdint.h>

/* In the order of their notes. */
enum reason { REASON_WORK, REASON_IO, REASON_BLOCKED, REASON_PREEMPTED, REASON_KERNEL, SAMPLED_REASONS };
_Static_assert(NOTE_SAMPLE_KERNEL - NOTE_SAMPLE_WORK == REASON_KERNEL, "one note for each reason");

enum sample_flag {
    SAMPLE_OF_OTHER_THREAD = 1, /* one without a location, such as a worker of libgomp */
    SAMPLE_FOR_TEAM = 2,        /* the thread waited for such workers, and this is what one of them did */
    SAMPLE_SLEEP = 4,
    SAMPLE_LOCK = 8,
    SAMPLE_PAGE_FAULTS = 16,
};

/* In the order of their attributes. */
enum io_count { IO_BYTES_READ, IO_READS, IO_BYTES_WRITTEN, IO_WRITES, IO_COUNTS };
_Static_assert(ATTRIBUTE_WRITES - ATTRIBUTE_BYTES_READ == IO_WRITES, "one attribute for each count");

#define LONGEST_KNOWN_STRETCH UINT32_MAX /* ticks; it stands for all longer ones too */

/* As the recorder makes it. Ids are the journal's, or ID_NONE. */
struct sample {
    uint64_t time, ticks;
    uint32_t reason, flags;
    uint32_t callpath;
    uint32_t
        subject;    /* of I/O, the file's name; else the call path of the library function that was called */
    uint16_t probe; /* nanoseconds that fixed arithmetic took on its core, or 0 */
    uint32_t stretch; /* in a survey: the most ticks that lay between the calls around it; 0 if unknown */
    uint64_t counts[IO_COUNTS]; /* since the file's last sample */
};
