/* The moments at which bursts begin, in milliseconds of the run. Every rank finds the same ones.
 *
 * At each level, every interval of 2^level has one moment, at a random place. It is also the moment of one of
 * the interval's halves, so to go up a level drops every other moment. */
#pragma once

#include <stdint.h>

enum { TOP_LEVEL = 40 };

/* The first of this level after `time`. */
uint64_t next_moment(uint64_t time, unsigned level);
/* The highest level with a moment after `from` and up to `to`. `least` must have one. */
unsigned highest_level(uint64_t from, uint64_t to, unsigned least);
