/* Shares the ranks among the processes, reads them, and agrees on what all must know. */
#include "analyzer/load/rank_reader.h"
#include "analyzer/load/sample_reader.h"

#include "analyzer/source/late_names.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/progress.h"
#include "analyzer/support/sort.h"

enum { TYPICAL_EVENT_BYTES = 12, MAX_TRIES = 3 };

/* Gives each process a range of ranks with about the same bytes of events. Returns its own bytes. */
static uint64_t share_ranks(struct trace *trace, struct source *source)
{
    TABLE(uint64_t) costs = {0};
    TABLE_ZEROS(&costs, source->rank_count);
    source->format->weigh(source, costs.at);
    all_reduce(REDUCE_SUM, costs.at, costs.count);

    double total = 0;
    TABLE_EACH (cost, &costs)
        total += (double)*cost;
    double before = 0;
    uint64_t own = 0;
    TABLE_EACH (cost, &costs) {
        const int owner = (int)((before + (double)*cost / 2) / total * process_count());
        TABLE_PUSH(&trace->owner_of_rank, owner < process_count() ? owner : process_count() - 1);
        trace->first_rank += *TABLE_LAST(&trace->owner_of_rank) < process_index();
        trace->end_rank += *TABLE_LAST(&trace->owner_of_rank) <= process_index();
        own += *TABLE_LAST(&trace->owner_of_rank) == process_index() ? *cost : 0;
        before += (double)*cost;
    }
    TABLE_FREE(&costs);
    return own;
}

static void read_share(struct trace *trace, struct source *source, uint64_t bytes)
{
    if (trace->first_rank < trace->end_rank) {
        trace->first_location = trace->definitions.ranks.at[trace->first_rank].first_location;
        trace->end_location = trace->definitions.ranks.at[trace->end_rank - 1].end_location;
    }
    TABLE_ZEROS(&trace->problems.of_rank, trace->definitions.ranks.count);
    TABLE_ZEROS(&trace->rank_states, trace->definitions.ranks.count);
    activities_start(&trace->activities);
    samples_start(trace);
    TABLE_EACH (rank, &trace->definitions.ranks)
        trace->survey.is_survey |= rank->properties[PROPERTY_BUDGET] != NO_TEXT;
    measures_start(&trace->measures, (uint32_t)trace->definitions.ranks.count,
                   trace->definitions.strings.strings.count);
    TABLE_PUSH(&trace->times, 0);
    TABLE_PUSH(&trace->activity_of, UNRECORDED);

    struct rank_reader reader;
    rank_reader_start(&reader, trace, source);
    progress_expect(bytes / TYPICAL_EVENT_BYTES);
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank && read_rank(&reader, rank); rank++)
        continue;
    traffic_begin_rank(&reader.traffic);
    rank_reader_free(&reader);
    SORT(trace->measures.transfers.at, trace->measures.transfers.count, leading_u32, NULL);
}

static void unify(struct trace *trace)
{
    id_table renumbered = {0};
    activities_unify(&trace->activities, &renumbered);
    bool changed = false;
    for (uint32_t id = 0; id < renumbered.count; id++)
        changed |= renumbered.at[id] != id;
    for (size_t segment = 0; changed && segment < trace->activity_of.count; segment++)
        trace->activity_of.at[segment] = renumbered.at[trace->activity_of.at[segment]];
    TABLE_EACH (pending, &trace->traffic.pending)
        if (pending->activity != ID_NONE)
            pending->activity = renumbered.at[pending->activity];
    TABLE_EACH (total, &trace->measures.totals)
        total->activity = renumbered.at[total->activity];
    TABLE_FREE(&renumbered);
    functions_find_callers_of_mpi(&trace->functions, &trace->activities);
    trace->measures.is_profile = all_reduce_one(REDUCE_OR, trace->measures.is_profile);
    struct measures *measures = &trace->measures;
    all_reduce(REDUCE_SUM, (uint64_t *)trace->activities.counts.at,
               trace->activities.counts.count * (sizeof(struct activity_counts) / sizeof(uint64_t)));
    all_reduce(REDUCE_OR, measures->throttled.at, measures->throttled.count);
    all_reduce(REDUCE_SUM, (uint64_t *)measures->matrix.at,
               measures->matrix.count * (sizeof(struct matrix_cell) / sizeof(uint64_t)));
    measures->trace_bytes = all_reduce_one(REDUCE_SUM, measures->trace_bytes);
    trace->events = all_reduce_one(REDUCE_SUM, trace->events);
    all_reduce(REDUCE_OR, trace->rank_states.at, trace->rank_states.count);
}

static bool has_something_to_analyze(const struct trace *trace)
{
    bool any_call = false;
    TABLE_EACH (activity, &trace->activities.all)
        any_call |= activity->kind == ACTIVITY_CALL || activity->kind == ACTIVITY_DEVICE_CALL ||
                    is_device_work(activity);
    if (any_call || (trace->events && trace->definitions.ours))
        return true;
    const char *damage = *trace->problems.examples[PROBLEM_DAMAGED_EVENTS]
                             ? trace->problems.examples[PROBLEM_DAMAGED_EVENTS]
                             : trace->problems.examples[PROBLEM_DAMAGED_DEFINITIONS];
    const bool damaged = all_reduce_one(REDUCE_OR, *damage != '\0');
    if (*damage)
        fail_later("nothing to analyze in %s: no MPI call could be read, and %s", trace->path, damage);
    else if (!damaged)
        fail_later("nothing to analyze in %s: it holds no %s", trace->path,
                   trace->events ? "MPI calls" : "events");
    return false;
}

/* The archive of a running job may change between two processes' reads. */
static bool is_same_everywhere(const struct trace *trace)
{
    const uint64_t shape = hash_mix(id_pair((uint32_t)trace->definitions.strings.strings.count,
                                            (uint32_t)trace->definitions.scopes.count)) +
                           trace->definitions.locations.count;
    return all_reduce_one(REDUCE_MIN, shape) == all_reduce_one(REDUCE_MAX, shape) ||
           fail_later("%s is not the same archive on every process", trace->path);
}

static bool everywhere(bool holds)
{
    return !all_reduce_one(REDUCE_OR, !holds);
}

/* Returns whether the files moved meanwhile. */
static bool read_source(struct trace *trace, const char *path, const struct symbol_options *symbols)
{
    trace->membership = allocate(1, sizeof *trace->membership);
    trace->membership->definitions = &trace->definitions;
    progress_phase("reading definitions");
    struct source *source = source_open(path, &trace->definitions);
    bool has_moved = false;
    if (everywhere(source) && source) {
        memcpy(trace->path, source->path, sizeof trace->path);
        if (is_same_everywhere(trace)) {
            const uint64_t bytes = share_ranks(trace, source);
            if (everywhere(source->format->take_ranks(source, trace->first_rank, trace->end_rank)) &&
                name_frames_late(&trace->definitions, symbols)) {
                progress_phase("reading events");
                read_share(trace, source, bytes);
            }
        }
        has_moved = source->format->has_moved && source->format->has_moved(source);
    }
    if (source)
        source->format->close(source);
    return has_moved;
}

bool trace_load(struct trace *trace, const char *path, const struct symbol_options *symbols)
{
    for (int tries = 1; read_source(trace, path, symbols) && tries < MAX_TRIES; tries++) {
        forget_failure();
        trace_free(trace);
        *trace = (struct trace){0};
    }
    if (!none_failed())
        return false;
    unify(trace);
    has_something_to_analyze(trace);
    if (!none_failed())
        return false;

    trace_find_wall(trace);
    return true;
}
