#pragma once

#include <sched.h>

struct cpu_mask {
    cpu_set_t sets[8];
};

/* `property` is an enum tarry_rank_property, and its value a list such as "0-3,8". */
void define_cpus(unsigned property, const struct cpu_mask *mask);
/* Records where this rank runs: its host, CPUs, executable and batch job. */
void define_properties(void);
