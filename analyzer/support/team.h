/* The analyzer's processes. Until team_start, and without a launcher, the team is this process alone and
 * MPI is never touched. Functions marked "collective" must be called by every process. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts MPI if a launcher such as mpirun or srun started this process. */
void team_start(void);
void team_finish(void);

/* Whether team_start found a launcher. */
bool team_launched(void);
int team_size(void);
int team_me(void);
/* Process 0, which prints and writes results. */
bool team_leads(void);

/* Remembers this process's first failure for the next team_agree. Always false, to be returned. */
bool team_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Collective. True when no process failed; otherwise the lowest that did says why. */
bool team_agree(void);
/* Ends the whole team with status 1, for failures that leave no way to reach team_agree. */
_Noreturn void team_abort(const char *format, ...) __attribute__((format(printf, 1, 2)));

enum team_operation { TEAM_SUM, TEAM_MIN, TEAM_MAX, TEAM_OR };

/* Collective. Every process gets the combined values. */
void team_reduce(enum team_operation operation, uint64_t *values, size_t count);
uint64_t team_combine(enum team_operation operation, uint64_t value);
/* Collective. Copies the leader's bytes to everyone. */
void team_broadcast(void *bytes, size_t total);

struct parcel {
    char *bytes;
    size_t size;
};

/* Collective, in two steps, with one parcel per process in each array. The first fills in the sizes of `in`;
 * the caller then provides its bytes, and the second moves the data. */
void team_announce(const struct parcel *out, struct parcel *in);
void team_deliver(const struct parcel *out, const struct parcel *in);
