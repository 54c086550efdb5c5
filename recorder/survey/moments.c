#include "recorder/survey/moments.h"

#include "common/id_map.h"

static uint64_t moment_in(uint64_t interval, unsigned level)
{
    for (; level; level--)
        interval = 2 * interval + (hash_mix(hash_mix(interval * TOP_LEVEL + level)) >> 63);
    return interval;
}

uint64_t next_moment(uint64_t time, unsigned level)
{
    const uint64_t moment = moment_in(time >> level, level);
    return moment > time ? moment : moment_in((time >> level) + 1, level);
}

unsigned highest_level(uint64_t from, uint64_t to, unsigned least)
{
    while (least < TOP_LEVEL && next_moment(from, least + 1) <= to)
        least++;
    return least;
}
