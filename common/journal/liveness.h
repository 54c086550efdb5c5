/* Whether the ranks of a journal have ended. On their own host, the process tells. From another, a rank's
 * lock does where locks work, and else its watchdog's beat. */
#pragma once

#include "common/failure.h"

#include <stdint.h>

/* Of several ranks. Start with all zeros. */
struct liveness {
    uint64_t fingerprint; /* changes when any of them shows a sign of life */
    bool is_uncertain;    /* only that can tell */
    bool lies_elsewhere;  /* some rank's files are missing, or are a copy from the middle of its run */
};

/* Adds a rank. False when it is known to run. */
bool liveness_check(const char *journal_folder, uint32_t rank, struct liveness *liveness,
                    struct failure *failure);
/* If that is needed, sleeps until a running rank would have changed the fingerprint. */
void liveness_await_beats(const struct liveness *liveness);
