#include "patterns/pattern.h"

const struct pattern wait_for_device_pattern = {
    .id = "wait_for_device",
    .title = "Wait for device",
    .meaning = "A thread was blocked until a kernel or a copy on its device had ended.",
    .advice = "Synchronize later, and compute or communicate meanwhile; or make that work faster.",
    .of_device = true,
    .caused_by_concurrent_work = true,
    .applies_to = MATCH_DEVICE,
    .measure = until_partner,
};
