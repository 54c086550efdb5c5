#include "analyzer/graph/sweep.h"

#include "analyzer/support/parallel.h"
#include "analyzer/support/progress.h"
#include "analyzer/support/sort.h"
#include "common/min_max.h"

#include <assert.h>

enum { SLICE_STEPS_PER_LOCATION = 4 };

struct runner {
    const struct step *next, *end;
    TABLE(struct step) backlog; /* holds the steps that outlived their slice */
    uint32_t slot;              /* one more than the one that `next` is blocked on */
    uint32_t also_blocked;      /* one more than the next runner on that slot */
};

/* The signals of one key. */
struct slot {
    uint32_t signals, needed, readers;
    uint32_t blocked; /* one more than a runner; on a free slot, than the next free one */
};

struct evaluation {
    struct sweep *sweep;
    TABLE(struct runner) runners; /* by location */
    TABLE(struct slot) slots;
    TABLE(double) lanes; /* by slot */
    uint32_t free_slot;
    struct id_map slot_ids;
    id_table ready, touched;
};

static double *lanes_of(const struct evaluation *evaluation, uint32_t slot)
{
    return &evaluation->lanes.at[slot * evaluation->sweep->lanes];
}

static uint32_t slot_for(struct evaluation *evaluation, uint64_t key)
{
    uint32_t id = id_map_get(&evaluation->slot_ids, key);
    if (id != ID_NONE)
        return id;
    if (evaluation->free_slot) {
        id = evaluation->free_slot - 1;
        evaluation->free_slot = evaluation->slots.at[id].blocked;
        evaluation->slots.at[id] = (struct slot){0};
    } else {
        id = (uint32_t)evaluation->slots.count;
        TABLE_PUSH(&evaluation->slots, (struct slot){0});
        TABLE_RESERVE(&evaluation->lanes, evaluation->slots.count * evaluation->sweep->lanes);
    }
    double *lanes = lanes_of(evaluation, id);
    EACH_LANE (lane, evaluation->sweep->lanes)
        lanes[lane] = 0;
    require_memory(id_map_put(&evaluation->slot_ids, key, id));
    return id;
}

static void wake(struct evaluation *evaluation, struct slot *slot)
{
    for (; slot->blocked; slot->blocked = evaluation->runners.at[slot->blocked - 1].also_blocked)
        TABLE_PUSH(&evaluation->ready, slot->blocked - 1);
}

/* Returns the step's slot, if it has one. */
static uint32_t arrive(struct evaluation *evaluation, const struct step *step)
{
    const double *signal = evaluation->sweep->arrive(evaluation->sweep, step);
    if (!step->link.signals && !step->link.awaits)
        return ID_NONE;
    const uint32_t id = slot_for(evaluation, step->link.key);
    struct slot *slot = &evaluation->slots.at[id];
    if (step->link.awaits && !slot->needed)
        slot->needed = step->link.many_signal ? step->link.count : 1;
    if (step->link.signals) {
        raise_lanes(lanes_of(evaluation, id), signal, evaluation->sweep->lanes);
        if (++slot->signals >= slot->needed)
            wake(evaluation, slot);
    }
    return id;
}

static void run(struct evaluation *evaluation, uint32_t location)
{
    struct runner *runner = &evaluation->runners.at[location];
    for (; runner->next < runner->end; runner->next++) {
        const struct step *step = runner->next;
        const uint32_t id = runner->slot ? runner->slot - 1 : arrive(evaluation, step);
        runner->slot = 0;
        if (!step->link.awaits)
            continue;
        struct slot *slot = &evaluation->slots.at[id];
        if (slot->signals < slot->needed) {
            runner->slot = id + 1;
            runner->also_blocked = slot->blocked;
            slot->blocked = location + 1;
            return;
        }
        evaluation->sweep->depart(evaluation->sweep, step, lanes_of(evaluation, id));
        if (++slot->readers == (step->link.many_await ? step->link.count : 1)) {
            id_map_take(&evaluation->slot_ids, step->link.key);
            slot->blocked = evaluation->free_slot;
            evaluation->free_slot = id + 1;
        }
    }
}

static void run_all_ready(struct evaluation *evaluation)
{
    while (evaluation->ready.count)
        run(evaluation, evaluation->ready.at[--evaluation->ready.count]);
}

static bool is_in_backlog(const struct runner *runner)
{
    return runner->backlog.count && runner->end == runner->backlog.at + runner->backlog.count;
}

static void add_to_backlog(struct runner *runner, const struct step *steps, size_t count)
{
    size_t done = runner->backlog.count ? (size_t)(runner->next - runner->backlog.at) : 0;
    if (done > runner->backlog.count / 2) {
        runner->backlog.count -= done;
        memmove(runner->backlog.at, runner->next, runner->backlog.count * sizeof *steps);
        done = 0;
    }
    TABLE_RESERVE(&runner->backlog, runner->backlog.count + count);
    memcpy(runner->backlog.at + runner->backlog.count, steps, count * sizeof *steps);
    runner->backlog.count += count;
    runner->next = runner->backlog.at + done;
    runner->end = runner->backlog.at + runner->backlog.count;
}

static void admit(struct evaluation *evaluation, const struct step *steps, size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        const uint32_t location = steps[first].link.segment;
        assert(location < evaluation->runners.count && evaluation->runners.at);
        while (end < count && steps[end].link.segment == location)
            end++;
        struct runner *runner = &evaluation->runners.at[location];
        TABLE_PUSH(&evaluation->touched, location);
        if (runner->slot) {
            add_to_backlog(runner, steps + first, end - first);
        } else {
            runner->backlog.count = 0;
            runner->next = steps + first;
            runner->end = steps + end;
            TABLE_PUSH(&evaluation->ready, location);
        }
    }
}

/* The slice's buffers are about to be used again. */
static void keep_leftovers(struct evaluation *evaluation)
{
    TABLE_EACH (location, &evaluation->touched) {
        struct runner *runner = &evaluation->runners.at[*location];
        if (runner->slot && !is_in_backlog(runner))
            add_to_backlog(runner, runner->next, (size_t)(runner->end - runner->next));
    }
    evaluation->touched.count = 0;
}

static void break_cycles(struct evaluation *evaluation)
{
    TABLE_EACH (runner, &evaluation->runners)
        while (runner->slot) {
            struct slot *slot = &evaluation->slots.at[runner->slot - 1];
            slot->signals = slot->needed;
            wake(evaluation, slot);
            run_all_ready(evaluation);
        }
}

/* Replaces the samples by the times at which the slices end, in the order of the sweep. */
static void plan_slices(struct sweep *sweep)
{
    byte_table gathered = {0};
    gather_bytes(sweep->samples.at, sweep->samples.count * sizeof(tick), &gathered);
    tick *times = (tick *)gathered.at;
    const size_t count = gathered.count / sizeof(tick);
    SORT(times, count, leading_u64, NULL);
    const size_t stride = max_u64(batch_sizes.slice_steps,
                                  sweep->trace->definitions.locations.count * SLICE_STEPS_PER_LOCATION) /
                          batch_sizes.sampled_steps;
    sweep->samples.count = 0;
    for (size_t i = stride; i < count; i += stride)
        TABLE_PUSH(&sweep->samples, times[sweep->backward ? count - 1 - i : i]);
    TABLE_PUSH(&sweep->samples, sweep->backward ? 0 : UINT64_MAX);
    TABLE_FREE(&gathered);

    TABLE_BROADCAST(&sweep->samples);
}

static void produce_slice(struct sweep *sweep, size_t slice)
{
    sweep->emitted.count = 0;
    for (uint32_t location = sweep->trace->first_location;
         slice < sweep->samples.count && location < sweep->trace->end_location; location++)
        sweep->produce(sweep, location, sweep->samples.at[slice]);
}

void sweep_run(struct sweep *sweep)
{
    struct evaluation evaluation = {.sweep = sweep};
    if (is_root_process())
        TABLE_ZEROS(&evaluation.runners, sweep->trace->definitions.locations.count);
    sweep->answers = (struct exchange){
        .record_size = sizeof(struct sweep_result), .receive = sweep->take_answer, .context = sweep->context};
    plan_slices(sweep);
    progress_expect(sweep->samples.count);
    byte_table others = {0};
    produce_slice(sweep, 0);
    for (size_t slice = 0; slice < sweep->samples.count; slice++) {
        others.count = 0;
        gather_bytes(sweep->emitted.at, is_root_process() ? 0 : sweep->emitted.count * sizeof(struct step),
                     &others);
        if (sweep->take_answer)
            exchange_open(&sweep->answers);
        if (is_root_process()) {
            admit(&evaluation, sweep->emitted.at, sweep->emitted.count);
            admit(&evaluation, (const struct step *)others.at, others.count / sizeof(struct step));
            run_all_ready(&evaluation);
            if (slice + 1 == sweep->samples.count)
                break_cycles(&evaluation);
            keep_leftovers(&evaluation);
        }
        produce_slice(sweep, slice + 1);
        if (sweep->take_answer)
            exchange_close(&sweep->answers);
        progress_advance(1);
    }

    TABLE_EACH (runner, &evaluation.runners)
        TABLE_FREE(&runner->backlog);
    TABLE_FREE(&evaluation.runners);
    TABLE_FREE(&evaluation.slots);
    TABLE_FREE(&evaluation.lanes);
    id_map_free(&evaluation.slot_ids);
    TABLE_FREE(&evaluation.ready);
    TABLE_FREE(&evaluation.touched);
    TABLE_FREE(&others);
    TABLE_FREE(&sweep->samples);
    TABLE_FREE(&sweep->emitted);
}
