#include "analyzer/graph/evaluation.h"

#include <string.h>

static void start_runners(struct evaluation *evaluation)
{
    const struct trace *trace = evaluation->sweep->trace;
    const bool is_spread = evaluation->evaluator == SPREAD;
    evaluation->first_location = is_spread ? trace->first_location : 0;
    TABLE_ZEROS(&evaluation->runners, is_spread ? trace->timelines.count
                                      : evaluation->evaluator == process_index()
                                          ? trace->definitions.locations.count
                                          : 0);
}

void evaluation_start(struct evaluation *evaluation, struct sweep *sweep, int evaluator)
{
    *evaluation = (struct evaluation){.sweep = sweep, .evaluator = evaluator};
    slots_start(&evaluation->slots, sweep, evaluator);
    start_runners(evaluation);
    TABLE_EACH (runner, &evaluation->runners)
        table_room(&runner->state, sweep->state_size);
}

static void free_runners(struct evaluation *evaluation)
{
    TABLE_EACH (runner, &evaluation->runners) {
        TABLE_FREE(&runner->backlog);
        TABLE_FREE(&runner->state);
    }
    TABLE_FREE(&evaluation->runners);
    TABLE_FREE(&evaluation->ready);
    TABLE_FREE(&evaluation->touched);
    TABLE_FREE(&evaluation->held);
    TABLE_FREE(&evaluation->by_due);
    TABLE_FREE(&evaluation->newly_blocked);
}

void evaluation_free(struct evaluation *evaluation)
{
    free_runners(evaluation);
    slots_free(&evaluation->slots);
}

void evaluation_admit(struct evaluation *evaluation, const byte_table *steps)
{
    for (size_t at = 0; at < steps->count;) {
        const struct steps_header *header = (const struct steps_header *)(steps->at + at);
        const uint32_t index = header->location - evaluation->first_location;
        struct runner *runner = &evaluation->runners.at[index];
        runner->fresh = (const char *)(header + 1);
        runner->fresh_end = runner->fresh + header->size;
        runner->has_all_steps = header->is_last;
        TABLE_PUSH(&evaluation->touched, index);
        if (!runner->slot)
            TABLE_PUSH(&evaluation->ready, index);
        at += sizeof *header + header->size;
    }
}

/* False if the runner is blocked at the step. */
static inline bool take_step(struct evaluation *evaluation, struct runner *runner, const struct link *step)
{
    struct sweep *sweep = evaluation->sweep;
    const double *signal = runner->has_arrived ? NULL : sweep->arrive(sweep, &runner->state, step);
    if (!step->signals && !step->awaits)
        return true;
    const uint32_t id = slots_arrive(&evaluation->slots, step, step->signals ? signal : NULL);
    if (!step->awaits)
        return true;
    struct slot *slot = slot_at(&evaluation->slots, id);
    runner->has_arrived = !slot->is_complete;
    if (slot->is_complete) {
        sweep->depart(sweep, &runner->state, step, slot->lanes);
        slots_depart(&evaluation->slots, id);
        return true;
    }
    runner->slot = id + 1;
    runner->also_blocked = slot->blocked;
    slot->blocked = (uint32_t)(runner - evaluation->runners.at) + 1;
    evaluation->tallies.blocked++;
    return false;
}

static void prefetch_runner(const struct evaluation *evaluation, uint32_t index)
{
    const struct runner *runner = &evaluation->runners.at[index];
    const char *step = runner->next != runner->end ? runner->next : runner->fresh;
    __builtin_prefetch(step);
    __builtin_prefetch(runner->state.at);
}

static void run(struct evaluation *evaluation, uint32_t index)
{
    struct runner *runner = &evaluation->runners.at[index];
    const size_t step_size = evaluation->sweep->step_size;
    evaluation->sweep->running = evaluation->first_location + index;
    if (evaluation->ready.count)
        prefetch_runner(evaluation, *TABLE_LAST(&evaluation->ready));
    while (!runner->slot && (runner->next != runner->end || runner->fresh)) {
        if (runner->next == runner->end) {
            runner->backlog.count = 0;
            runner->next = runner->fresh;
            runner->end = runner->fresh_end;
            runner->fresh = NULL;
        } else if (take_step(evaluation, runner, (const struct link *)runner->next)) {
            runner->next += step_size;
            evaluation->tallies.steps++;
        }
    }
    if (runner->slot && evaluation->has_cycles && !runner->is_newly_blocked) {
        runner->is_newly_blocked = true;
        TABLE_PUSH(&evaluation->newly_blocked, index);
    }
    if (!runner->slot && runner->has_all_steps && !runner->is_finished) {
        runner->is_finished = true;
        evaluation->tallies.finished++;
    }
}

/* Lets the runners that are blocked on a complete slot depart. */
static void release(struct evaluation *evaluation, uint32_t id)
{
    struct sweep *sweep = evaluation->sweep;
    struct slot *slot = slot_at(&evaluation->slots, id);
    for (uint32_t next = slot->blocked; next;) {
        struct runner *runner = &evaluation->runners.at[next - 1];
        sweep->running = evaluation->first_location + next - 1;
        sweep->depart(sweep, &runner->state, runner->next, slot->lanes);
        runner->next += sweep->step_size;
        runner->slot = 0;
        runner->has_arrived = false;
        evaluation->tallies.blocked--;
        evaluation->tallies.steps++;
        TABLE_PUSH(&evaluation->ready, next - 1);
        slot->blocked = next = runner->also_blocked;
        slots_depart(&evaluation->slots, id);
    }
}

static struct heap_entry urgency_of(const struct evaluation *evaluation, uint32_t index)
{
    const tick due = evaluation->sweep->due(evaluation->runners.at[index].next);
    return (struct heap_entry){evaluation->sweep->backward ? due : ~due, .whole = index};
}

/* Any other choice could let a thread that only waits for the cycle run on to its end without its signals. */
static uint32_t due_first(struct evaluation *evaluation)
{
    for (uint32_t index = 0; !evaluation->has_cycles && index < evaluation->runners.count; index++)
        TABLE_PUSH(&evaluation->newly_blocked, index);
    evaluation->has_cycles = true;
    TABLE_RESERVE(&evaluation->by_due, evaluation->by_due.count + evaluation->newly_blocked.count);
    TABLE_EACH (index, &evaluation->newly_blocked) {
        evaluation->runners.at[*index].is_newly_blocked = false;
        if (evaluation->runners.at[*index].slot)
            heap_push(evaluation->by_due.at, evaluation->by_due.count++, urgency_of(evaluation, *index));
    }
    evaluation->newly_blocked.count = 0;
    for (;;) {
        const struct heap_entry first = heap_pop(evaluation->by_due.at, evaluation->by_due.count--);
        const uint32_t index = (uint32_t)first.whole;
        if (evaluation->runners.at[index].slot && urgency_of(evaluation, index).key == first.key)
            return index;
    }
}

static bool break_cycle(struct evaluation *evaluation)
{
    const struct tallies *tallies = &evaluation->tallies;
    if (evaluation->evaluator == SPREAD || !tallies->blocked ||
        tallies->blocked + tallies->finished < evaluation->runners.count)
        return false;
    slots_force(&evaluation->slots, evaluation->runners.at[due_first(evaluation)].slot - 1);
    return true;
}

void evaluation_run(struct evaluation *evaluation)
{
    id_table *completed = &evaluation->slots.completed;
    for (;;) {
        if (completed->count)
            release(evaluation, completed->at[--completed->count]);
        else if (evaluation->ready.count)
            run(evaluation, evaluation->ready.at[--evaluation->ready.count]);
        else if (!break_cycle(evaluation))
            return;
    }
}

/* Makes the backlog all of the runner's remaining steps. It must hold those before `steps` already. */
static void extend_backlog(struct runner *runner, const char *steps, size_t size)
{
    const size_t left = runner->backlog.count ? (size_t)(runner->end - runner->next) : 0;
    if (left)
        memmove(runner->backlog.at, runner->next, left);
    runner->backlog.count = left;
    if (size)
        memcpy(table_room(&runner->backlog, size), steps, size);
    runner->next = runner->backlog.at;
    runner->end = runner->backlog.count ? runner->next + runner->backlog.count : runner->next;
    runner->fresh = NULL;
}

static void set_held(struct evaluation *evaluation, uint32_t index, bool is_held)
{
    evaluation->runners.at[index].is_held = is_held;
    sweep_answer(evaluation->sweep, (struct sweep_answer){.location = evaluation->first_location + index,
                                                          .kind = is_held ? ANSWER_HOLD : ANSWER_RESUME});
}

void evaluation_end_turn(struct evaluation *evaluation, bool was_cut_short)
{
    size_t kept = 0;
    TABLE_EACH (index, &evaluation->held) {
        if (evaluation->runners.at[*index].slot)
            evaluation->held.at[kept++] = *index;
        else
            set_held(evaluation, *index, false);
    }
    evaluation->held.count = kept;
    TABLE_EACH (index, &evaluation->touched) {
        struct runner *runner = &evaluation->runners.at[*index];
        if (!runner->fresh) {
            extend_backlog(runner, runner->next, (size_t)(runner->end - runner->next));
            continue;
        }
        extend_backlog(runner, runner->fresh, (size_t)(runner->fresh_end - runner->fresh));
        if (!was_cut_short && !runner->is_held && !runner->has_all_steps) {
            set_held(evaluation, *index, true);
            TABLE_PUSH(&evaluation->held, *index);
        }
    }
    evaluation->touched.count = 0;
    evaluation->tallies.held = evaluation->held.count;
}

/* A runner, whose state and steps follow; or with the location ID_NONE, a slot, which follows. */
struct moving {
    uint32_t location;
    bool has_arrived, has_all_steps, is_held;
    size_t state_size, steps_size;
};

static void send_runner(const struct evaluation *evaluation, const struct runner *runner, int evaluator,
                        struct queues *queues)
{
    const struct moving moving = {evaluation->first_location + (uint32_t)(runner - evaluation->runners.at),
                                  runner->has_arrived,
                                  runner->has_all_steps,
                                  runner->is_held,
                                  runner->state.count,
                                  (size_t)(runner->end - runner->next)};
    const int process =
        evaluator == SPREAD ? owner_of_location(evaluation->sweep->trace, moving.location) : evaluator;
    char *bytes = queue_room(queues, process, sizeof moving + moving.state_size + moving.steps_size);
    memcpy(bytes, &moving, sizeof moving);
    memcpy(bytes + sizeof moving, runner->state.at, moving.state_size);
    if (moving.steps_size)
        memcpy(bytes + sizeof moving + moving.state_size, runner->next, moving.steps_size);
}

/* One that was blocked tries its step again. */
static void take_runner(struct evaluation *evaluation, const struct moving *moving)
{
    const uint32_t index = moving->location - evaluation->first_location;
    struct runner *runner = &evaluation->runners.at[index];
    const char *state = (const char *)(moving + 1);
    runner->has_arrived = moving->has_arrived;
    runner->has_all_steps = moving->has_all_steps;
    runner->is_held = moving->is_held;
    memcpy(table_room(&runner->state, moving->state_size), state, moving->state_size);
    extend_backlog(runner, state + moving->state_size, moving->steps_size);
    TABLE_PUSH(&evaluation->ready, index);
    if (runner->is_held)
        TABLE_PUSH(&evaluation->held, index);
}

void evaluation_pack(struct evaluation *evaluation, int evaluator, struct queues *queues)
{
    TABLE_EACH (runner, &evaluation->runners)
        send_runner(evaluation, runner, evaluator, queues);
    free_runners(evaluation);
    for (uint32_t id = 0; id < slots_count(&evaluation->slots); id++) {
        const struct slot *slot = slot_at(&evaluation->slots, id);
        if (!slot->is_used)
            continue;
        const int home = evaluator == SPREAD ? home_of_link(evaluation->sweep->trace, slot->key) : evaluator;
        struct moving *moving = queue_room(queues, home, sizeof *moving + evaluation->slots.size);
        *moving = (struct moving){.location = ID_NONE};
        memcpy(moving + 1, slot, evaluation->slots.size);
    }
    slots_clear(&evaluation->slots, evaluator);
    *evaluation =
        (struct evaluation){.sweep = evaluation->sweep, .evaluator = evaluator, .slots = evaluation->slots};
}

void evaluation_unpack(struct evaluation *evaluation, const byte_table *bytes)
{
    start_runners(evaluation);
    for (size_t at = 0; at < bytes->count;) {
        const struct moving *moving = (const struct moving *)(bytes->at + at);
        if (moving->location == ID_NONE)
            slots_adopt(&evaluation->slots, (const struct slot *)(moving + 1));
        else
            take_runner(evaluation, moving);
        at += sizeof *moving + (moving->location == ID_NONE ? evaluation->slots.size
                                                            : moving->state_size + moving->steps_size);
    }
}
