/* `excess`, and each cause's `reasons` and `functions`. */
#include "analyzer/model/queries.h"
#include "analyzer/result/pictures.h"
#include "analyzer/support/sort.h"

#include <math.h>

/* With fewer samples of the late threads, computation is not known to be work. */
enum { SAMPLES_FOR_WORK = 3 };

const char *const reason_names[SAMPLED_REASONS] = {"work", "io", "blocked", "preempted", "kernel"};

static void set_place(struct result *result, struct saved_excess *saved, const struct excess_entry *entry)
{
    const struct functions *functions = &result->trace->functions;
    SET(saved, name, function_name(result, entry->function));
    SET(saved, source, context_source(result, entry->context));
    if (*saved->source)
        SET(saved, file, name_value(result, result->trace->definitions.contexts.at[entry->context].file));
    uint32_t caller = entry->context;
    while (caller != ID_NONE &&
           node_of_context(functions, caller) == node_of_context(functions, entry->context))
        caller = result->trace->definitions.contexts.at[caller].parent;
    SET(saved, call_source,
        context_source(result, caller == ID_NONE ? ID_NONE : functions->of_context.at[caller].context));
    SET(saved, path, node_path(result, node_of_context(functions, entry->context)));
}

/* glibc's debug information knows `munmap` as `__GI_munmap`, `__munmap` or the like. */
static saved_text public_name(saved_text name)
{
    name += strncmp(name, "__GI_", strlen("__GI_")) == 0 ? strlen("__GI_") : 0;
    const char *bare = name + strspn(name, "_");
    return strchr(bare, '_') && strncmp(bare, "pthread_", strlen("pthread_")) != 0 &&
                   strncmp(bare, "clock_", strlen("clock_")) != 0
               ? name
               : bare;
}

static struct saved_excess excess_value(struct result *result, const struct excess_entry *entry)
{
    struct saved_excess saved = {.reason = reason_names[entry->reason],
                                 .seconds = seconds_value(result, entry->ticks)};
    if (entry->function != NO_FUNCTION)
        set_place(result, &saved, entry);
    RESERVE(result->pool, PUT(&saved, by_rank), entry->by_rank.count);
    TABLE_EACH (ticks, &entry->by_rank)
        APPEND(result->pool, &saved.by_rank, seconds_value(result, *ticks));
    SET(&saved, late_seconds, seconds_value(result, entry->late_ticks));
    SET(&saved, samples, (double)entry->samples);
    const double cores = core_ratio(&entry->cores, entry->sides);
    if (cores > 0)
        SET(&saved, core_ratio, cores);
    SET(&saved, concentration, entry->concentration);
    SET(&saved, waiter_share, entry->sides.waiter / entry->sides.late);
    if (entry->other_work.waiter > entry->sides.waiter / 10 && entry->other_work.late > 0)
        SET(&saved, other_ratio, entry->other_work.late / entry->other_work.waiter);
    if (entry->flags & (SAMPLE_SLEEP | SAMPLE_LOCK | SAMPLE_PAGE_FAULTS | SAMPLE_FOR_TEAM))
        SET(&saved, detail,
            entry->flags & SAMPLE_SLEEP         ? "sleep"
            : entry->flags & SAMPLE_LOCK        ? "lock"
            : entry->flags & SAMPLE_PAGE_FAULTS ? "page_faults"
                                                : "worker");
    if (entry->subject != NO_TEXT && entry->reason == REASON_IO)
        SET(&saved, io, file_value(result, entry->subject, &saved.by_rank, main_threshold(&saved.by_rank)));
    else if (entry->subject != NO_TEXT)
        SET(&saved, callee, public_name(name_value(result, entry->subject)));
    return saved;
}

void add_excess(struct result *result)
{
    if (!result->causes || !result->trace->samples.rate)
        return;
    struct saved_excess_list *list = PUT(result->saved, excess);
    TABLE_EACH (entry, &result->causes->excess.entries)
        if (entry->ticks > 0)
            APPEND(result->pool, list, excess_value(result, entry));
    SORT_FALLING(entry, list, entry->seconds);
}

/* Those of a main late rank, as a multiple of the other ranks' mean. */
static void compare_instructions(const struct result *result, struct saved_site *cause, uint32_t activity)
{
    const struct sums_row row = sums_find_row(&result->instructions, activity);
    const double threshold = row.count ? main_threshold(&cause->by_rank) : 0;
    double sums[2] = {0}, ranks[2] = {0};
    for (const struct cell *cell = row.cells; cell != row.end; cell++) {
        const bool is_late = number_at(&cause->by_rank, cell_column(cell)) >= threshold;
        sums[is_late] += (double)cell->count;
        ranks[is_late]++;
    }
    if (sums[false] > 0 && sums[true] > 0)
        SET(cause, instruction_ratio, sums[true] / ranks[true] / (sums[false] / ranks[false]));
}

/* The part of a cost that no entry of the excess explains. */
static double *rest_of(const struct result *result, struct saved_site *cause, uint32_t id)
{
    const struct activity *activity = id == ID_NONE ? NULL : &result->trace->activities.all.at[id];
    if (activity && (activity->kind == ACTIVITY_FLUSH || activity->role == ROLE_FILE))
        return &cause->reasons.io;
    if (activity && (is_on_stream(activity) || activity->kind == ACTIVITY_DEVICE_CALL))
        return &cause->reasons.device;
    return activity && computes(activity) && cause->samples >= SAMPLES_FOR_WORK ? &cause->reasons.work
                                                                                : &cause->reasons.unknown;
}

void explain_cause(struct result *result, struct saved_site *cause, uint32_t activity)
{
    const struct excess *excess = &result->causes->excess;
    struct saved_reasons *reasons = PUT(cause, reasons);
    double *const parts[] = {PUT(reasons, work),      PUT(reasons, io),     PUT(reasons, blocked),
                             PUT(reasons, preempted), PUT(reasons, kernel), PUT(reasons, unknown)};
    SET(reasons, device, 0);
    struct saved_share_list *functions = PUT(cause, functions);
    double rest = cause->seconds;
    for (size_t i = COUNT_BELOW(excess->shares.at, excess->shares.count, activity, leading_u32, NULL);
         i < excess->shares.count && excess->shares.at[i].activity == activity; i++) {
        const struct excess_entry *entry = &excess->entries.at[excess->shares.at[i].entry];
        struct saved_share share = {.name = function_name(result, entry->function),
                                    .seconds = seconds_value(result, excess->shares.at[i].ticks)};
        *parts[entry->reason] += share.seconds;
        rest -= share.seconds;
        SET(&share, source, context_source(result, entry->context));
        SET(&share, reason, reason_names[entry->reason]);
        if (entry->function != NO_FUNCTION)
            APPEND(result->pool, functions, share);
    }
    SORT_FALLING(share, functions, share->seconds);
    if (activity < excess->evidence.count) {
        const struct activity_evidence *evidence = &excess->evidence.at[activity];
        SET(cause, samples, (double)evidence->samples[LATE]);
        const double cores = core_ratio(&evidence->cores, evidence->work);
        if (cores > 0)
            SET(cause, core_ratio, cores);
        if (evidence->work.waiter > 0)
            SET(cause, work_ratio, evidence->work.late / evidence->work.waiter);
    }
    *rest_of(result, cause, activity) += fmax(rest, 0);
    size_t largest = SAMPLED_REASONS;
    for (size_t reason = 0; reason < SAMPLED_REASONS; reason++)
        largest = *parts[reason] > *parts[largest] ? reason : largest;
    SET(cause, reason,
        reasons->device > *parts[largest] ? "device"
        : largest < SAMPLED_REASONS       ? reason_names[largest]
                                          : "unknown");
    if (activity != ID_NONE)
        compare_instructions(result, cause, activity);
}
