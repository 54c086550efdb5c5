/* Waiting for OpenMP tasks: for children to end, or for any task to become ready. */
#include "analyzer/replay/threads.h"
#include "analyzer/support/sort.h"

/* A task was made or has ended, at the beginning of the segment. */
struct task_event {
    uint32_t segment;
    uint64_t parent;
};

typedef TABLE(struct task_event) event_table;

struct task_history {
    struct thread_replay *threads;
    event_table all;       /* by time */
    event_table ends;      /* by time */
    event_table by_parent; /* the ends, by parent and then time */
};

static uint64_t parent_of(const void *event, const void *context)
{
    (void)context;
    return ((const struct task_event *)event)->parent;
}

static void list_events(struct task_history *history)
{
    const struct thread_replay *threads = history->threads;
    struct id_map creations = {0};
    for (const struct thread_step *step = threads->first; step < threads->end; step++)
        if (step->kind == STEP_TASK_CREATE) {
            require_memory(id_map_put(&creations, step->id, (uint32_t)(step - threads->first)));
            TABLE_PUSH(&history->all, (struct task_event){step->segment, step->number});
        }
    for (const struct thread_step *step = threads->first; step < threads->end; step++)
        if (step->kind == STEP_TASK_DONE) {
            const uint32_t creation = id_map_get(&creations, step->id);
            const struct task_event end = {step->segment,
                                           creation == ID_NONE ? 0 : threads->first[creation].number};
            TABLE_PUSH(&history->all, end);
            TABLE_PUSH(&history->ends, end);
        }
    id_map_free(&creations);
    SORT(history->all.at, history->all.count, leading_segment_time, threads->trace);
    SORT(history->ends.at, history->ends.count, leading_segment_time, threads->trace);
    TABLE_EACH (end, &history->ends)
        TABLE_PUSH(&history->by_parent, *end);
    SORT(history->by_parent.at, history->by_parent.count, parent_of, NULL);
}

/* The latest of the events that another thread caused while the call lasted. */
static struct moment latest_during(const struct thread_replay *threads, const struct task_event *events,
                                   size_t count, uint32_t call)
{
    const struct trace *trace = threads->trace;
    const uint32_t own = location_of(trace, threads->rank, call);
    for (size_t i = COUNT_UP_TO(events, count, trace->times.at[call + 1], leading_segment_time, trace);
         i-- && trace->times.at[events[i].segment] > trace->times.at[call];)
        if (location_of(trace, threads->rank, events[i].segment) != own)
            return moment_at(threads, events[i].segment);
    return (struct moment){0};
}

static struct moment awaited_by(const struct task_history *history, const struct thread_step *step)
{
    if (step->interrupted)
        return latest_during(history->threads, history->all.at, history->all.count, step->segment);
    if (step->kind == STEP_TASKGROUP || !step->id)
        return latest_during(history->threads, history->ends.at, history->ends.count, step->segment);
    const struct task_event *ends = history->by_parent.at;
    const size_t first = COUNT_BELOW(ends, history->by_parent.count, step->id, parent_of, NULL);
    const size_t end = COUNT_UP_TO(ends, history->by_parent.count, step->id, parent_of, NULL);
    return first < end ? latest_during(history->threads, ends + first, end - first, step->segment)
                       : (struct moment){0};
}

void replay_tasks(struct thread_replay *threads)
{
    struct task_history history = {.threads = threads};
    list_events(&history);
    for (const struct thread_step *step = threads->first; step < threads->end && history.all.count; step++) {
        const bool in_barrier = step->kind == STEP_BARRIER;
        if ((in_barrier ? step->interrupted : step->kind == STEP_TASKWAIT || step->kind == STEP_TASKGROUP) &&
            is_openmp_call(threads->trace, step->segment))
            match_threads(threads, in_barrier ? MATCH_TEAM_BARRIER : MATCH_TASKWAIT, step->segment,
                          awaited_by(&history, step), false);
    }
    TABLE_FREE(&history.all);
    TABLE_FREE(&history.ends);
    TABLE_FREE(&history.by_parent);
}
