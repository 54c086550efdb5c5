#include "patterns/pattern.h"

static struct wait_interval measure(const struct match *match)
{
    return (struct wait_interval){match->enter, match->leave, NULL};
}

const struct pattern device_idle_pattern = {
    .id = "device_idle",
    .title = "Idle device",
    .meaning = "A stream of a device had no work, between its first and its last.",
    .advice = "Launch work ahead, so that the device has some while the host computes or communicates.",
    .completion = true,
    .of_device = true,
    .caused_by_concurrent_work = true,
    .applies_to = MATCH_STREAM,
    .measure = measure,
};
