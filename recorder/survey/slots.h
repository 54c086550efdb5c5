/* A survey's slots, and the choice of the burst that has to make room. */
#pragma once

#include "common/journal/layout.h"
#include "common/journal/survey_layout.h"

#include <stddef.h>

enum { MAX_SLOTS = 256, SLOTS_PER_STALL = 8, MAX_STALLS = MAX_SLOTS / SLOTS_PER_STALL };

struct slots {
    struct survey_head *head; /* in the file */
    uint32_t capacity, current;
    uint64_t bursts; /* so far */
    size_t stored;   /* bytes of the current one's records */
    unsigned level;  /* bursts at moments below it would be dropped at once */
    bool were_full;
    struct {
        uint64_t number;
        unsigned worth; /* one more than the highest level of the moments that it covers; 0 for none */
        bool has_stall;
    } of[MAX_SLOTS];
    /* The bursts with the longest calls or stretches stay, whatever their worth. */
    struct {
        uint64_t ticks;
        uint32_t slot;
    } stalls[MAX_STALLS];
    uint64_t least_stall; /* ticks from which one takes the place of another */
};

/* `size` is that of the head and all behind it. */
void slots_start(struct slots *slots, struct survey_head *head, size_t size, uint64_t least_stall);
/* The most bytes of records in one. */
size_t slots_room(const struct slots *slots);
/* Finds the slot for a new burst, which becomes the current one. */
void slots_open(struct slots *slots);
void slots_note_moment(struct slots *slots, unsigned level);
void slots_note_stall(struct slots *slots, uint64_t ticks);
/* Brings the current slot up to date. The records begin with those that were stored before. */
void slots_store(struct slots *slots, struct block_header header, const unsigned char *records, size_t size);
