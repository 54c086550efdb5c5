/* One process's share of a trace, in memory.
 *
 * A thread's timeline is a run of segments, each an activity that lasts until the next begins. An MPI call is
 * one segment, and the last one of a timeline only marks its end. All timelines lie in the same two arrays,
 * whose segment 0 is a blank, so that 0 can stand for "no call". */
#pragma once

#include "analyzer/load/activities.h"
#include "analyzer/load/functions.h"
#include "analyzer/load/measures.h"
#include "analyzer/load/problems.h"
#include "analyzer/load/samples.h"
#include "analyzer/load/survey_facts.h"
#include "analyzer/load/traffic.h"
#include "analyzer/source/membership.h"
#include "analyzer/source/symbol_files.h"

#include <limits.h>

struct timeline {
    uint32_t first, last; /* segments; `last` is the end mark */
    uint32_t init, finalize;
    uint32_t summed;     /* the segment that stands for a profile's totals */
    uint32_t unfinished; /* the call that the thread never left */
    size_t first_sample, end_sample;
};

/* A kernel or a copy. On its stream, it follows a segment without work, which may have no length. */
struct device_work {
    uint32_t segment;
    uint32_t launch; /* the call, or 0 if that is unknown */
    uint64_t bytes;
};

/* How a rank's record ends, which says whether a missing partner is a fault. */
enum rank_state {
    RANK_DAMAGED = 1,     /* records were lost */
    RANK_ENDS_PAUSED = 2, /* by design, nothing was recorded after some point */
    RANK_UNFINISHED = 4,
    RANK_WAS_PAUSED = 8,
    RANK_FINALIZED = 16, /* Tarry's recorder saw it to the end */
};

struct trace {
    char path[PATH_MAX]; /* of the anchor, or of the journal's folder */
    struct definitions definitions;
    struct membership *membership; /* a cache, which stages that only read the trace fill too */

    /* Each process owns a range of ranks, which may be empty. */
    TABLE(int) owner_of_rank;
    uint32_t first_rank, end_rank;
    uint32_t first_location, end_location;

    struct activities activities;
    TABLE(tick) times;
    id_table activity_of;
    TABLE(struct timeline) timelines; /* by owned location */
    struct traffic traffic;
    TABLE(struct device_work) device_work; /* by rank, then by start */
    struct problems problems;
    struct measures measures;
    struct samples samples;
    struct survey_facts survey;

    /* The same in every process. */
    struct functions functions;
    TABLE(uint64_t) rank_states;
    uint64_t events;
    tick wall_begin, wall_end;
    tick run_end;          /* differs from wall_end when the recording ended early */
    tick first_init_leave; /* differs from wall_begin when the recording started late */
    bool partial;          /* the wall covers only the recorded part of a longer run */
};

/* Collective. Fills an all-zero trace, which must be freed either way. On failure the cause was said. */
bool trace_load(struct trace *trace, const char *path, const struct symbol_options *symbols);
/* Collective. Sets the wall from the timelines; call it again after changing their times. */
void trace_find_wall(struct trace *trace);
void trace_free_traffic(struct trace *trace);
void trace_free(struct trace *trace);

static inline tick overlap(tick from, tick to, tick begin, tick end)
{
    from = later(from, begin);
    to = earlier(to, end);
    return from < to ? to - from : 0;
}

static inline const struct activity *activity_at(const struct trace *trace, uint32_t segment)
{
    return &trace->activities.all.at[trace->activity_of.at[segment]];
}

/* False for a record from a pause, or from a damaged stretch, whose times must not be used. */
static inline bool is_call(const struct trace *trace, uint32_t segment)
{
    return activity_at(trace, segment)->kind == ACTIVITY_CALL;
}

static inline tick length_of(const struct trace *trace, uint32_t segment)
{
    return trace->times.at[segment + 1] - trace->times.at[segment];
}

static inline bool is_computation_at(const struct trace *trace, uint32_t segment)
{
    return computes(activity_at(trace, segment));
}

static inline bool is_openmp_call(const struct trace *trace, uint32_t segment)
{
    return activity_at(trace, segment)->kind == ACTIVITY_OPENMP;
}

static inline const struct timeline *timeline_of(const struct trace *trace, uint32_t location)
{
    return &trace->timelines.at[location - trace->first_location];
}

static inline uint32_t rank_of(const struct trace *trace, uint32_t location)
{
    return trace->definitions.locations.at[location].rank;
}

static inline bool is_owned(const struct trace *trace, uint32_t location)
{
    return location >= trace->first_location && location < trace->end_location;
}

static inline int owner_of_location(const struct trace *trace, uint32_t location)
{
    return trace->owner_of_rank.at[rank_of(trace, location)];
}

static inline const struct rank_traffic *traffic_of(const struct trace *trace, uint32_t rank)
{
    return &trace->traffic.of_rank.at[rank - trace->first_rank];
}

static inline bool is_threaded(const struct trace *trace, uint32_t rank)
{
    return trace->definitions.ranks.at[rank].first_stream - trace->definitions.ranks.at[rank].first_location >
           1;
}

static inline bool has_threads(const struct trace *trace)
{
    return trace->definitions.locations.count - trace->definitions.stream_count >
           trace->definitions.ranks.count;
}

/* Whether a rank does not tell the location. */
static inline bool has_threads_or_streams(const struct trace *trace)
{
    return trace->definitions.locations.count > trace->definitions.ranks.count;
}

static inline bool is_stream(const struct trace *trace, uint32_t location)
{
    return trace->definitions.locations.at[location].kind == LOCATION_STREAM;
}

static inline bool is_main_thread(const struct trace *trace, uint32_t location)
{
    return trace->definitions.locations.at[location].kind == LOCATION_MAIN_THREAD;
}

/* For an owned location. */
static inline bool is_worker(const struct trace *trace, uint32_t location)
{
    return trace->definitions.locations.at[location].kind == LOCATION_WORKER;
}

/* Within its rank; the main thread is 0, and streams come last. */
static inline uint32_t thread_number(const struct trace *trace, uint32_t location)
{
    return location - trace->definitions.ranks.at[rank_of(trace, location)].first_location;
}

/* Which of an owned rank's threads holds the segment. */
static inline uint32_t location_of(const struct trace *trace, uint32_t rank, uint32_t segment)
{
    uint32_t low = trace->definitions.ranks.at[rank].first_location;
    for (uint32_t high = trace->definitions.ranks.at[rank].end_location - 1; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (timeline_of(trace, middle)->last < segment)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The Enter of a call of an owned rank; no moment if it is not a call. */
static inline struct moment enter_of(const struct trace *trace, uint32_t rank, uint32_t call)
{
    if (!is_call(trace, call))
        return (struct moment){0};
    return (struct moment){trace->times.at[call], location_of(trace, rank, call), call};
}

static inline struct moment leave_of(const struct trace *trace, uint32_t rank, uint32_t call)
{
    if (!is_call(trace, call))
        return (struct moment){0};
    return (struct moment){trace->times.at[call + 1], location_of(trace, rank, call), call + 1};
}

static inline tick sample_time(const struct trace *trace, const struct placed_sample *sample)
{
    const tick start = trace->times.at[sample->segment], end = trace->times.at[sample->segment + 1];
    return end > start ? earlier(start + sample->offset, end - 1) : start;
}

/* The segment of an owned location in which `time` falls: the first if it is earlier, the end mark if later.
 * The search starts at the segment `near`. */
uint32_t segment_at(const struct trace *trace, uint32_t location, tick time, uint32_t near);
/* The part of begin..end in which nothing is known of an owned thread: it was paused, or its records are
 * lost. */
tick unrecorded_ticks(const struct trace *trace, uint32_t location, tick begin, tick end);
/* A sort key for records that begin with a segment: that segment's time. The context is the trace. */
uint64_t leading_segment_time(const void *record, const void *trace);

/* Whether some rank of the job is in one of the states. */
static inline bool any_rank_is(const struct trace *trace, uint64_t states)
{
    TABLE_EACH (state, &trace->rank_states)
        if (*state & states)
            return true;
    return false;
}

static inline double seconds_of(const struct trace *trace, double ticks)
{
    return ticks / (double)trace->definitions.ticks_per_second;
}

static inline tick ticks_of(const struct trace *trace, double seconds)
{
    return (tick)(seconds * (double)trace->definitions.ticks_per_second);
}

/* The program's stack at a sample, or ID_NONE. One within a call was borrowed from another moment. */
static inline uint32_t sample_context(const struct trace *trace, const struct placed_sample *sample)
{
    const bool is_of_program = is_computation_at(trace, sample->segment) || trace->measures.is_profile ||
                               sample->flags & SAMPLE_OF_OTHER_THREAD;
    return is_of_program ? sample->context : ID_NONE;
}
