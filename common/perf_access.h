#pragma once

#include "common/failure.h"

/* Says why perf_event_open failed with this errno, and what would help. */
void explain_perf_refusal(int error, struct failure *reason);
/* Whether this process may sample itself. Says why not. */
bool can_use_perf_events(struct failure *reason);
