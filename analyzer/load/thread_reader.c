#include "analyzer/load/thread_reader.h"

static void add_step(struct timeline_builder *timeline, enum thread_step_kind kind, uint64_t id,
                     uint64_t number)
{
    TABLE_PUSH(
        &timeline->trace->traffic.thread_steps,
        (struct thread_step){.segment = builder_segment(timeline), .kind = kind, .id = id, .number = number});
}

static uint64_t value_of(const struct event *event, enum tarry_attribute attribute)
{
    return event_has(event, attribute) ? event->attributes[attribute] : 0;
}

/* A pause can hide the Enter of a team, and then its barriers cannot be told apart. */
static void add_barrier(struct thread_reader *reader, struct timeline_builder *timeline,
                        const struct event *event)
{
    if (!reader->teams.count || !event_has(event, ATTRIBUTE_BARRIER)) {
        problem_add(&timeline->trace->problems, PROBLEM_LEFT_OUT, timeline->rank);
        return;
    }
    add_step(timeline, STEP_BARRIER, TABLE_LAST(&reader->teams)->id, event->attributes[ATTRIBUTE_BARRIER]);
    TABLE_LAST(&timeline->trace->traffic.thread_steps)->team_size = TABLE_LAST(&reader->teams)->size;
}

bool enter_construct(struct thread_reader *reader, struct timeline_builder *timeline,
                     const struct event *event)
{
    const enum construct construct = timeline->trace->definitions.regions.at[event->subject].construct;
    const size_t depth = timeline->stack.count;
    while (reader->teams.count && TABLE_LAST(&reader->teams)->depth >= depth)
        reader->teams.count--;
    if (construct == OMP_PARALLEL && !depth && value_of(event, ATTRIBUTE_MEMBER)) {
        const uint32_t around = id_map_get(&reader->inner_forks, value_of(event, ATTRIBUTE_TEAM));
        timeline->inherited = around == ID_NONE ? ROOT_FRAME : around;
        builder_become_worker(timeline, around != ROOT_FRAME);
        add_step(timeline, STEP_WAKE, value_of(event, ATTRIBUTE_TEAM), 0);
    }
    if (!builder_enter(timeline, event->time, event->subject, event_attribute(event, ATTRIBUTE_CALLPATH)))
        return false;
    timeline->inherited = ROOT_FRAME;
    if (construct == OMP_FORK &&
        (reader->teams.count || !is_main_thread(timeline->trace, timeline->location)))
        require_memory(id_map_put(&reader->inner_forks, value_of(event, ATTRIBUTE_TEAM),
                                  reader->teams.count ? timeline->enclosing : ROOT_FRAME));

    if (construct == OMP_PARALLEL)
        TABLE_PUSH(&reader->teams, (struct open_team){value_of(event, ATTRIBUTE_TEAM),
                                                      (uint32_t)value_of(event, ATTRIBUTE_TEAM_SIZE), depth});
    else if (construct == OMP_FORK)
        add_step(timeline, STEP_FORK, value_of(event, ATTRIBUTE_TEAM), 0);
    else if (construct == OMP_BARRIER || construct == OMP_IMPLICIT_BARRIER)
        add_barrier(reader, timeline, event);
    else if (construct == OMP_TASKWAIT || construct == OMP_TASKGROUP)
        add_step(timeline, construct == OMP_TASKWAIT ? STEP_TASKWAIT : STEP_TASKGROUP,
                 value_of(event, ATTRIBUTE_TASK), 0);
    else if (construct == OMP_TASK_CREATE)
        reader->parent = value_of(event, ATTRIBUTE_TASK);
    return true;
}

/* A call that is left for a task has the switch at the time of its Leave, and is entered again later. */
static void note_switch(struct timeline_builder *timeline, const struct event *event)
{
    struct trace *trace = timeline->trace;
    struct thread_step *last =
        trace->traffic.thread_steps.count ? TABLE_LAST(&trace->traffic.thread_steps) : NULL;
    if (last && last->segment >= timeline->timeline.first && last->segment + 1 == builder_segment(timeline) &&
        trace->times.at[last->segment + 1] == event->time)
        last->interrupted = true;
}

void add_thread_record(struct thread_reader *reader, struct timeline_builder *timeline,
                       const struct event *event)
{
    if (!timeline->trace->definitions.ours)
        return;
    if (event->kind == EVENT_TASK_SWITCH)
        note_switch(timeline, event);
    else if (event->kind == EVENT_TASK_COMPLETE)
        add_step(timeline, STEP_TASK_DONE, event->value, 0);
    else if (event->kind == EVENT_TASK_CREATE)
        add_step(timeline, STEP_TASK_CREATE, event->value, reader->parent);
    else
        add_step(timeline, event->kind == EVENT_ACQUIRE_LOCK ? STEP_ACQUIRE : STEP_RELEASE, event->subject,
                 event->tag);
}

void thread_reader_free(struct thread_reader *reader)
{
    TABLE_FREE(&reader->teams);
    id_map_free(&reader->inner_forks);
}
