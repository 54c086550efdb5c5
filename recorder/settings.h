/* The TARRY_ variables. common/variables.c lists them. */
#pragma once

#include "common/failure.h"
#include "recorder/callpath/callpath.h"

enum clock_choice { CLOCK_CHOICE_AUTO, CLOCK_CHOICE_TSC, CLOCK_CHOICE_MONOTONIC };

struct settings {
    const char *trace, *tmpdir, *filter; /* NULL when not set */
    uint64_t buffer;
    uint64_t max_size;                  /* 0: half the free space */
    double window_start, window_length; /* seconds */
    double hang_after;                  /* 0: off */
    double init_timeout;                /* 0: by the job's size */
    unsigned sample_rate;               /* per second; 0: off */
    bool sample_rate_falls;             /* unless the user gave a number */
    enum callpath_mode callpaths;
    enum clock_choice clock;
    bool compress, throttle;
    bool starts_with_session;
    bool keeps_journal; /* in place of an archive */
    bool survey;
    uint64_t budget;         /* of a survey */
    bool profile;            /* totals in place of a trace */
    struct failure warnings; /* a line for each bad value, for one rank to print */
};

extern struct settings settings;

/* Whether this process is to be recorded at all. */
bool recording_is_wanted(void);
void settings_read(void);
/* These two need no settings_read. `interface` is an enum gpu_interface. */
bool gpu_is_wanted(unsigned interface);
bool trace_is_wanted(void);

/* The variable's value; NULL when it is unset or empty. */
const char *setting_text(const char *name);
/* The index of the variable's value among its choices; the first is the default. */
unsigned setting_choice(const char *name);
void settings_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
