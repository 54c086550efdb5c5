/* The samples of the owned threads; common/samples.h says what one means. */
#pragma once

#include "analyzer/support/table.h"
#include "common/samples.h"
#include "patterns/match.h"

/* Its time is kept from its segment's start, so it follows when the clocks are corrected. */
struct placed_sample {
    uint32_t segment;
    uint32_t context; /* or ID_NONE */
    uint32_t subject; /* a string: the file of I/O, else the library function that was called; or NO_TEXT */
    uint8_t reason, flags;
    uint16_t probe;
    tick offset, ticks;
    tick stretch; /* in a survey: the most time that lay between the calls around it; 0 if unknown */
};

/* What a thread moved since its last sample of that file. */
struct file_use {
    struct placed_sample sample;
    uint32_t location;
    uint64_t counts[IO_COUNTS];
};

struct samples {
    uint64_t rate;                   /* per second; 0 unless the run was sampled. The same in every process */
    TABLE(struct placed_sample) all; /* by location, then time */
    TABLE(struct file_use) files;
};
