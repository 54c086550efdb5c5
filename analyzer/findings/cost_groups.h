/* The causes, rolled up into what one change would fix. */
#pragma once

#include "analyzer/findings/findings.h"
#include "analyzer/phrases/phrases.h"

/* One reason in one function, or the rest of the causes of one kind in one function or MPI function. Times
 * are seconds.
 */
struct cost_group {
    const char *reason;
    const char *function;             /* that samples blame, or "" */
    const struct saved_excess *entry; /* the samples' evidence, or NULL */
    const struct saved_site *cause; /* that brings the most; NULL for a lack of cores that made nobody wait */
    size_t cause_count;
    double seconds, of_cause, passed_on;
    double gain;
    bool is_simulated; /* most of the gain is that of a replay with the work balanced */
    struct saved_numbers by_rank;
    struct saved_numbers causes, shares; /* indices, and how much of each cause this is */
    struct phrase besides;               /* the function's other reasons */
    struct saved_texts own_reasons;      /* those of them that the ranks that waited hardly had */
    bool takes_stackless, is_lasting_only;
    const struct saved_prediction *predicted; /* or NULL */
    /* Of a one-sided flaw, in place of a cause: it, and the group behind most of its waiting or NULL. */
    const struct saved_flaw *flaw;
    const struct cost_group *behind;
    enum device_issue {
        NOT_OF_DEVICE,
        UNEVEN_WORK,  /* holds up other ranks */
        AWAITED_WORK, /* holds up its own host */
        TINY_KERNELS,
        STARVED_DEVICE
    } issue;
    const struct saved_site *site; /* of the last two, in place of a cause */
};

typedef TABLE(struct cost_group) group_table;

void group_costs(const struct saved_result *result, struct pool *pool, group_table *groups);

/* devices.c: for the causes on streams too. */
void add_device_groups(const struct saved_result *result, struct pool *pool, group_table *groups);

/* flaws.c: comes last, since the new groups point to others. */
void add_flaw_groups(const struct saved_result *result, group_table *groups);

/* Sums over the entries of `devices.work`. */
struct work_sums {
    double seconds, calls, bytes, launching, blocking, most;
    size_t sites;
};

/* Those with the name and the launch line of `site`, or with NULL the tiny kernels. */
struct work_sums sum_device_work(const struct saved_result *result, const struct saved_site *site);

/* A finding, without its figures. */
struct wording {
    const char *id;
    struct phrase claim; /* a sentence without its end */
    struct phrase evidence;
    const char *advice;
    const char *remedy; /* how a sentence on the gain begins */
    enum remedy_kind { BALANCE, SCALE, SCALE_ON_LATE_RANKS } remedy_kind;
    double factor;        /* of the last two */
    bool is_estimate;     /* no replay can make the change */
    bool clears_function; /* the evidence speaks against the function that samples blame */
};

/* The late ranks, which took `ratio` times as long, catch up with the others. */
static inline void set_even_remedy(struct wording *wording, const char *remedy, double ratio)
{
    wording->remedy = remedy;
    wording->remedy_kind = SCALE_ON_LATE_RANKS;
    wording->factor = 1 / ratio;
}

/* reasons.c: false for a group that samples do not explain. */
bool word_by_reason(const struct saved_result *result, const struct cost_group *group,
                    struct wording *wording);
/* "chemistry (react.c:212)". A function without a line gets its nearest named caller. */
struct phrase phrase_blamed(const struct cost_group *group);
/* trends.c: says so in the finding if its cost grows, shrinks or moves, and fits the advice to that. */
void add_trend(const struct saved_result *result, struct pool *pool, const struct cost_group *group,
               struct saved_finding *finding);
/* one_sided.c */
void word_flaw(const struct saved_result *result, const struct cost_group *group, struct wording *wording);
/* device_words.c */
void word_device(const struct saved_result *result, const struct cost_group *group, struct wording *wording);
/* remedies.c */
struct remedy remedy_of(const struct saved_result *result, struct pool *pool, const struct cost_group *group,
                        const struct wording *wording);
/* placement.c */
void word_preemption(const struct saved_result *result, const struct cost_group *group,
                     struct wording *wording);
/* rules.c: for any group. */
void word_by_cause(const struct saved_result *result, const struct cost_group *group,
                   struct wording *wording);
bool is_computation(const struct saved_site *cause);
bool holds_up_threads(const struct saved_site *cause);

/* "Rank 1 sleeps", "Ranks 0-3 (node7) sleep" */
struct phrase phrase_late_ranks(const struct saved_result *result, const struct cost_group *group,
                                const char *singular, const char *plural);

/* A neighbour on the host can slow one function by up to this factor. */
#define FUNCTION_BY_NEIGHBOUR 3.0

/* slowness.c: whether the late ranks may have done the same work more slowly. `ratio` is their time as a
 * multiple of the others'. */
bool word_slowness(const struct saved_result *result, const struct cost_group *group, double ratio,
                   struct wording *wording);
/* Each adds a sentence, if that was measured. */
void append_other_ratio(struct phrase *evidence, const struct saved_excess *entry);
void append_core_ratio(struct phrase *evidence, double ratio);
