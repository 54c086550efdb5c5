#include "analyzer/graph/evaluation.h"
#include "analyzer/support/batch_sizes.h"
#include "analyzer/support/progress.h"
#include "analyzer/support/sort.h"
#include "analyzer/support/tree.h"
#include "common/min_max.h"

/* Steps of one location in a slice, and in a turn of the owners. More take memory, and fewer miss the cache
 * when there are many threads. */
enum { FEWEST_STEPS = 4, MOST_STEPS = 32, FEWEST_TURNS = 24 };
enum { SAMPLES_PER_SLICE = 32 };
enum { TRIAL_ROUNDS = 4 };    /* of a turn, before their work is judged */
enum { TURNS_TOGETHER = 16 }; /* before the owners try again */

struct producer {
    uint32_t next_slice;
    int holds; /* a count, since two processes' answers of one turn come in no order of time */
};

struct turns {
    struct sweep *sweep;
    size_t slice_steps;
    uint32_t slices_at_once, most_at_once; /* more than one only after the owners' turns have gone well */
    TABLE(tick) bounds;                    /* at which the slices end, in the order of the sweep */
    TABLE(struct producer) producers;      /* by owned location */
    struct evaluation evaluation;
    struct tallies all;
    int turns_together; /* that are left before the threads go back to their owners */
    int evaluator;      /* that has them until then, or had them last */
    byte_table own_steps;
    struct queues steps, threads;
};

/* A slice may come to one process, so it stays well below a process's share of all steps. */
static void size_slices(struct turns *turns)
{
    const size_t locations = turns->sweep->trace->definitions.locations.count,
                 processes = (size_t)process_count();
    const size_t steps = all_reduce_one(REDUCE_SUM, turns->sweep->time_count);
    const size_t worthwhile = batch_sizes.slice_steps * (processes + 2);
    turns->slice_steps = max_u64(min_u64(worthwhile, steps / processes / 4), locations * FEWEST_STEPS);
    turns->most_at_once = (uint32_t)max_u64(
        max_u64(worthwhile, min_u64(steps / FEWEST_TURNS, locations * MOST_STEPS)) / turns->slice_steps, 1);
}

static void plan_slices(struct turns *turns)
{
    const struct sweep *sweep = turns->sweep;
    size_slices(turns);
    /* At even distances, the samples of threads that are alike would all have the same few times. */
    const size_t stride = turns->slice_steps / SAMPLES_PER_SLICE + 1;
    for (size_t first = 0; first < sweep->time_count; first += stride) {
        const size_t index = first + hash_mix(hash_mix(first + 1) + (uint64_t)process_index()) % stride;
        if (index < sweep->time_count)
            TABLE_PUSH(&turns->bounds, sweep->time_at(sweep, index));
    }
    byte_table gathered = {0};
    gather_bytes(turns->bounds.at, turns->bounds.count * sizeof(tick), &gathered);
    tick *times = (tick *)gathered.at;
    const size_t count = gathered.count / sizeof(tick), per_slice = turns->slice_steps / stride + 1;
    SORT(times, count, leading_u64, NULL);
    turns->bounds.count = 0;
    for (size_t i = per_slice; i < count; i += per_slice)
        TABLE_PUSH(&turns->bounds, times[sweep->backward ? count - 1 - i : i]);
    TABLE_PUSH(&turns->bounds, sweep->backward ? 0 : UINT64_MAX);
    TABLE_FREE(&gathered);
    TABLE_BROADCAST(&turns->bounds);
}

/* Takes the turn's slices, and then more until there are `least` bytes of steps. */
static void produce_thread(struct turns *turns, uint32_t location, struct producer *producer, size_t least)
{
    struct sweep *sweep = turns->sweep;
    const size_t start = sweep->emitted->count;
    table_room(sweep->emitted, sizeof(struct steps_header));
    struct steps_header header = {.location = location};
    do {
        producer->next_slice =
            (uint32_t)min_u64(producer->next_slice + turns->slices_at_once, turns->bounds.count);
        sweep->produce(sweep, location, turns->bounds.at[producer->next_slice - 1]);
        header.size = sweep->emitted->count - start - sizeof header;
        header.is_last = producer->next_slice == turns->bounds.count;
    } while (header.size < least && !header.is_last);
    if (header.size || header.is_last)
        *(struct steps_header *)(sweep->emitted->at + start) = header;
    else
        sweep->emitted->count = start;
}

/* While most threads are held, the others share a slice's worth of steps, so that turns stay few. */
static void produce_slice(struct turns *turns, byte_table *steps)
{
    struct sweep *sweep = turns->sweep;
    const size_t locations = sweep->trace->definitions.locations.count;
    const size_t active = locations - min_u64(turns->all.held + turns->all.finished, locations - 1);
    const size_t least = active < locations / 2 ? turns->slice_steps / active * sweep->step_size : 0;
    sweep->emitted = steps;
    steps->count = 0;
    uint32_t location = sweep->trace->first_location;
    TABLE_EACH (producer, &turns->producers) {
        if (!producer->holds && producer->next_slice < turns->bounds.count)
            produce_thread(turns, location, producer, least);
        location++;
    }
}

static int after(int process)
{
    return (process + 1) % process_count();
}

/* For the next turn. While the threads are together, that has two slices, for two processes. */
static void produce(struct turns *turns)
{
    if (!turns->turns_together) {
        produce_slice(turns, &turns->own_steps);
        return;
    }
    produce_slice(turns, &turns->steps.to.at[turns->evaluator]);
    produce_slice(turns, &turns->steps.to.at[after(turns->evaluator)]);
}

static void take_answers(struct turns *turns)
{
    struct sweep *sweep = turns->sweep;
    queues_deliver(&sweep->answers);
    const struct sweep_answer *answers = (const struct sweep_answer *)sweep->answers.received.at;
    for (size_t i = 0; i < sweep->answers.received.count / sizeof *answers; i++)
        if (answers[i].kind >= 0)
            sweep->take_answer(sweep, &answers[i]);
        else
            turns->producers.at[answers[i].location - sweep->trace->first_location].holds +=
                answers[i].kind == ANSWER_HOLD ? 1 : -1;
}

static void add_up_tallies(struct turns *turns)
{
    turns->all = turns->evaluation.tallies;
    all_reduce(REDUCE_SUM, (uint64_t *)&turns->all, sizeof turns->all / sizeof(uint64_t));
}

/* False if the rounds are not worth their cost, or the threads are in a cycle. */
static bool run_in_rounds(struct turns *turns)
{
    struct evaluation *evaluation = &turns->evaluation;
    const uint64_t per_round = batch_sizes.round_steps * ((uint64_t)process_count() + 2);
    evaluation->tallies.steps = 0;
    evaluation_run(evaluation);
    for (uint64_t round = 0;; round++) {
        evaluation->tallies.news = slots_trade(&evaluation->slots);
        evaluation_run(evaluation);
        add_up_tallies(turns);
        if (!turns->all.news)
            return !turns->all.blocked || turns->all.blocked + turns->all.finished <
                                              turns->sweep->trace->definitions.locations.count;
        if (round >= TRIAL_ROUNDS && turns->all.steps < (round - TRIAL_ROUNDS + 1) * per_round)
            return false;
    }
}

static void run_slice(struct turns *turns, const byte_table *steps)
{
    evaluation_admit(&turns->evaluation, steps);
    evaluation_run(&turns->evaluation);
    evaluation_end_turn(&turns->evaluation, false);
}

static void move_threads(struct turns *turns, int evaluator)
{
    evaluation_pack(&turns->evaluation, evaluator, &turns->threads);
    queues_deliver(&turns->threads);
    evaluation_unpack(&turns->evaluation, &turns->threads.received);
}

static void take_turn_spread(struct turns *turns)
{
    evaluation_admit(&turns->evaluation, &turns->own_steps);
    const bool is_cut_short = !run_in_rounds(turns);
    evaluation_end_turn(&turns->evaluation, is_cut_short);
    turns->slices_at_once =
        is_cut_short ? 1 : (uint32_t)min_u64(4ULL * turns->slices_at_once, turns->most_at_once);
    if (is_cut_short) {
        turns->turns_together = TURNS_TOGETHER;
        move_threads(turns, turns->evaluator);
    }
    produce(turns);
}

/* The first process runs its slice while the second produces, and then they change over. */
static void take_turn_together(struct turns *turns)
{
    const int first = turns->evaluator, second = after(first), me = process_index();
    const byte_table *handed_on = &turns->threads.to.at[second];
    queues_deliver(&turns->steps);
    if (me == first)
        run_slice(turns, &turns->steps.received);
    evaluation_pack(&turns->evaluation, second, &turns->threads);
    if (me == first) {
        send_start((uint32_t)second, &handed_on->count, sizeof handed_on->count);
        send_start((uint32_t)second, handed_on->at, handed_on->count);
    }
    turns->evaluator = second;
    turns->turns_together--;
    produce(turns);
    if (me == second) {
        turns->threads.received.count = 0;
        receive_table((uint32_t)first, &turns->threads.received);
        evaluation_unpack(&turns->evaluation, &turns->threads.received);
        run_slice(turns, &turns->steps.received);
    }
    sends_finish();
    queues_clear(&turns->threads);
    if (!turns->turns_together)
        move_threads(turns, SPREAD);
}

void sweep_run(struct sweep *sweep)
{
    const struct trace *trace = sweep->trace;
    struct turns turns = {.sweep = sweep, .slices_at_once = 1, .evaluator = after(0)};
    plan_slices(&turns);
    TABLE_ZEROS(&turns.producers, trace->timelines.count);
    queues_start(&turns.steps);
    queues_start(&turns.threads);
    queues_start(&sweep->answers);
    evaluation_start(&turns.evaluation, sweep, process_count() > 1 ? SPREAD : 0);
    progress_expect(turns.bounds.count);
    produce(&turns);
    while (turns.all.finished < trace->definitions.locations.count) {
        progress_advance(turns.turns_together ? 2 : turns.slices_at_once);
        if (process_count() == 1) {
            run_slice(&turns, &turns.own_steps);
            turns.slices_at_once = turns.most_at_once;
            produce(&turns);
        } else if (turns.turns_together) {
            take_turn_together(&turns);
        } else {
            take_turn_spread(&turns);
        }
        take_answers(&turns);
        add_up_tallies(&turns);
    }
    evaluation_free(&turns.evaluation);
    queues_free(&turns.steps);
    queues_free(&turns.threads);
    queues_free(&sweep->answers);
    TABLE_FREE(&turns.bounds);
    TABLE_FREE(&turns.producers);
    TABLE_FREE(&turns.own_steps);
}
