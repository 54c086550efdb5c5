/* When the main causes delayed others, and on which ranks. docs/course.md has the method. */
#pragma once

#include "analyzer/graph/periods.h"

enum { MAIN_CAUSES = 12, MAX_RANK_GROUPS = 128 };

/* An entry of the excess, or the part of an activity's cost that no entry explains. */
struct main_cause {
    uint32_t entry;    /* or ID_NONE */
    uint32_t activity; /* that brings the most */
    double ticks, of_activity;
    TABLE(double) cells; /* by period, then group of late ranks */
};

/* On the root, in ticks. */
struct period_costs {
    uint32_t group_ranks, groups;
    double all[COURSE_PERIODS];      /* of every activity */
    double stretch[COURSE_PERIODS];  /* the mean length of the delays, weighted by their costs */
    TABLE(struct main_cause) causes; /* largest first */
};

void period_costs_free(struct period_costs *costs);
