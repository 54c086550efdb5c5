/* Loops that read one word of a window until it changes. The writes to words travel to their targets' owners,
 * which then say whose write ended each loop. */
#include "analyzer/load/window_calls.h"
#include "analyzer/replay/epochs.h"
#include "analyzer/support/exchange.h"
#include "analyzer/support/sort.h"
#include "patterns/pattern.h"

#define SYNC_AFTER_STORE 20e-6 /* seconds: a store can be seen before the MPI_Win_sync that follows it */

enum { SPINNING_OPERATIONS = READING_OPERATIONS | 1 << OPERATION_SWAP };

/* What one thread is in. It is a spin from its second read on. */
struct loop {
    struct spin spin;
    uint32_t last_call;
};

/* A target's MPI_Win_sync stands for a store to any word, under NO_WORD. */
struct write {
    struct moment moment;
    uint64_t place;
};

struct question {
    tick first_read, read_before, leave;
    uint32_t index;
    uint32_t rank, scope, target, word;
};

struct search {
    struct replay *replay;
    const struct trace *trace;
    TABLE(struct loop) loops; /* by owned location */
    struct exchange exchange;
    TABLE(struct write) writes; /* by place, then time */
};

static void close_loop(struct search *search, struct loop *loop)
{
    if (loop->spin.reads > 1 && loop->spin.end > loop->spin.last_read)
        TABLE_PUSH(&search->replay->spins, loop->spin);
    *loop = (struct loop){0};
}

static bool continues(const struct trace *trace, const struct loop *loop, const struct window_call *call)
{
    const struct spin *spin = &loop->spin;
    const struct window_part *part = call->parts;
    if (call->count > 1 || part->scope != spin->scope ||
        (part->target != spin->target && part->target != ID_NONE))
        return false;
    const bool is_next_read = part->operations.word == spin->word && spin->end > spin->last_read &&
                              trace->activity_of.at[call->call] == trace->activity_of.at[spin->start];
    return (part->step == WINDOW_OPERATION ? is_next_read : part->is_locked || part->step == WINDOW_SYNC) &&
           calls_are_adjacent(trace, call->rank, loop->last_call, call->call);
}

static void follow_loop(void *context, const struct window_call *call)
{
    struct search *search = context;
    const struct trace *trace = search->trace;
    const struct window_part *part = call->parts;
    struct loop *loop = &search->loops.at[location_of(trace, call->rank, call->call) - trace->first_location];
    struct spin *spin = &loop->spin;
    const bool is_operation = part->step == WINDOW_OPERATION;
    const bool is_read = is_operation && part->is_locked && part->operations.word != NO_WORD &&
                         part->operations.kinds & SPINNING_OPERATIONS;
    if (spin->reads && ((is_operation && !is_read) || !continues(trace, loop, call)))
        close_loop(search, loop);
    if (is_read && !spin->reads)
        *spin = (struct spin){.start = call->call,
                              .rank = call->rank,
                              .scope = part->scope,
                              .target = part->target,
                              .word = part->operations.word,
                              .flaw = part->operations.kinds & 1U << OPERATION_SWAP ? FLAW_SPIN_LOCK
                                      : part->target != call->rank                  ? FLAW_REMOTE_SPIN
                                                                                    : NO_FLAW};
    if (is_read) {
        spin->reads++;
        spin->read_before = spin->last_read;
        spin->last_read = call->call;
    } else if (part->operations.count && spin->end < spin->last_read) {
        spin->end = call->call;
    }
    loop->last_call = call->call;
}

const struct spin *spin_around(const struct replay *replay, uint32_t call)
{
    const size_t place = COUNT_BELOW(replay->spins.at, replay->spins.count, call, leading_u32, NULL);
    return place < replay->spins.count && replay->spins.at[place].start <= call ? &replay->spins.at[place]
                                                                                : NULL;
}

static uint64_t place_of(uint32_t scope, uint32_t target, uint32_t word)
{
    return hash_mix(id_pair(scope, target)) ^ word;
}

/* A swap in a spin failed, or else took the lock, which ends nobody's wait. */
static void send_write(void *context, const struct window_call *call)
{
    struct search *search = context;
    const struct window_part *part = call->parts;
    const bool writes = part->step == WINDOW_OPERATION && part->operations.word != NO_WORD &&
                        part->operations.kinds & ~READING_OPERATIONS;
    if ((!writes && part->step != WINDOW_SYNC) || spin_around(search->replay, call->call))
        return;
    const uint32_t target = writes ? part->target : call->rank;
    const struct write write = {enter_of(search->trace, call->rank, call->call),
                                place_of(part->scope, target, part->operations.word)};
    exchange_send(&search->exchange, search->trace->owner_of_rank.at[target], &write, sizeof write);
}

static void take_write(void *search, const void *record, void *answer)
{
    (void)answer;
    TABLE_PUSH(&((struct search *)search)->writes, *(const struct write *)record);
}

static uint64_t place_of_write(const void *write, const void *context)
{
    (void)context;
    return ((const struct write *)write)->place;
}

/* The last one of another rank, strictly between the two times. */
static struct moment last_write(const struct search *search, uint64_t place, uint32_t reader, tick from,
                                tick to)
{
    const size_t first = COUNT_BELOW(search->writes.at, search->writes.count, place, place_of_write, NULL);
    const size_t end = COUNT_UP_TO(search->writes.at, search->writes.count, place, place_of_write, NULL);
    struct moment last = {0};
    if (first == end)
        return last;
    const struct write *writes = &search->writes.at[first];
    for (size_t before = COUNT_BELOW(writes, end - first, to, leading_u64, NULL);
         before && writes[before - 1].moment.time > from && writes[before - 1].moment.time >= last.time;
         before--)
        if (rank_of(search->trace, writes[before - 1].moment.location) != reader)
            keep_latest(&last, &writes[before - 1].moment);
    return last;
}

static void find_write(void *context, const void *record, void *answer)
{
    const struct search *search = context;
    const struct question *spin = record;
    struct moment write = last_write(search, place_of(spin->scope, spin->target, spin->word), spin->rank,
                                     spin->first_read, spin->leave);
    if (!write.segment)
        write = last_write(search, place_of(spin->scope, spin->target, NO_WORD), spin->rank,
                           spin->read_before, spin->leave + ticks_of(search->trace, SYNC_AFTER_STORE));
    memcpy(answer, &write, sizeof write);
}

static void end_spin(void *context, const void *record, const void *answer)
{
    struct replay *replay = ((struct search *)context)->replay;
    const struct question *question = record;
    const struct moment *write = answer;
    struct spin *spin = &replay->spins.at[question->index];
    spin->is_ended = write->segment;
    replay->counts[COUNT_ENDED_SPINS] += spin->is_ended;
    if (spin->is_ended)
        TABLE_PUSH(&replay->polled,
                   (struct wait){spin->end, PATTERN_WAIT_IN_POLLING, false, spin->flaw, write->location,
                                 write->segment, .to = earlier(write->time, question->leave)});
}

static void find_ends(struct search *search)
{
    const struct trace *trace = search->trace;
    search->exchange =
        (struct exchange){.record_size = sizeof(struct write), .receive = take_write, .context = search};
    exchange_open(&search->exchange);
    visit_window_calls(trace, send_write, search);
    exchange_close(&search->exchange);
    SORT(search->writes.at, search->writes.count, leading_u64, NULL);
    SORT(search->writes.at, search->writes.count, place_of_write, NULL);

    search->exchange = (struct exchange){.record_size = sizeof(struct question),
                                         .answer_size = sizeof(struct moment),
                                         .receive = find_write,
                                         .take_answer = end_spin,
                                         .context = search};
    exchange_open(&search->exchange);
    const tick *times = trace->times.at;
    TABLE_EACH (spin, &search->replay->spins) {
        const struct question question = {times[spin->start],   times[spin->read_before],
                                          times[spin->end + 1], (uint32_t)(spin - search->replay->spins.at),
                                          spin->rank,           spin->scope,
                                          spin->target,         spin->word};
        exchange_send(&search->exchange, trace->owner_of_rank.at[spin->target], &question, sizeof question);
    }
    exchange_close(&search->exchange);
    TABLE_FREE(&search->writes);
}

void replay_spins(struct replay *replay)
{
    struct search search = {.replay = replay, .trace = replay->trace};
    TABLE_ZEROS(&search.loops, replay->trace->timelines.count);
    visit_window_calls(replay->trace, follow_loop, &search);
    TABLE_EACH (loop, &search.loops)
        close_loop(&search, loop);
    TABLE_FREE(&search.loops);
    SORT(replay->spins.at, replay->spins.count, leading_u32, NULL);
    if (all_reduce_one(REDUCE_MAX, replay->spins.count))
        find_ends(&search);
}
