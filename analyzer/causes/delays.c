/* For each wait state, compares what the waiting and the late thread did since they last synchronized.
 *
 * The waiting thread's owner asks the late one's about that stretch, a batch of waits at a time. Those who
 * waited in one collective share a question, so a rank that is always late costs its owner one stretch, and a
 * copy of the answer for each process. */
#include "analyzer/causes/search.h"
#include "analyzer/support/batch_sizes.h"
#include "analyzer/support/progress.h"
#include "analyzer/support/queues.h"
#include "analyzer/support/sort.h"

/* So many threads go through time together, each by at least so many waits. */
enum { BLOCK_THREADS = 128, FEWEST_WAITS = 64 };
enum { FIRST_ANSWER_BYTES = 4096, LEAST_ANSWER_BYTES = 512 };

enum blame { BLAME_ALL, BLAME_OUTSIDE_MPI, BLAME_AWAITED_CALL };

struct question {
    struct stretch stretch;
    enum blame blame;
};

typedef TABLE(struct question) question_table;

struct spent {
    uint32_t activity;
    tick ticks;
} __attribute__((packed, aligned(4)));

struct answer {
    uint32_t stretch;
    uint32_t count : 31, was_sampled : 1;
    tick until, waiting;
    struct spent spent[];
} __attribute__((packed, aligned(4)));

/* Where one lies in the queues. */
struct given_answer {
    size_t offset;
    uint32_t size;
    int process;
};

struct asked_wait {
    uint32_t location, question;
    size_t wait;
};

struct batch {
    TABLE(struct asked_wait) waits;
    question_table questions;
    TABLE(const struct answer *) answers; /* by question */
};

struct comparison {
    struct search *search;
    const struct trace *trace;
    uint32_t block; /* the first location of the threads at hand */
    size_t next_wait[BLOCK_THREADS];
    size_t last_sample; /* that was looked for */

    struct batch batch, previous;
    question_table received;          /* from all processes */
    TABLE(struct given_answer) given; /* beside those */
    struct id_map places;             /* of the questions that are being collected, by a hash */
    struct queues out, back;
};

/* Returns the place of the question, or of one like it, which then stands for its waits too. */
static inline uint32_t add_question(question_table *questions, struct id_map *places,
                                    const struct question *question)
{
    const struct stretch *stretch = &question->stretch;
    const uint64_t hash = id_pair(stretch->location, stretch->segment) + hash_mix(stretch->since);
    const uint32_t place = id_map_get(places, hash);
    if (place != ID_NONE) {
        struct question *known = &questions->at[place];
        if (known->stretch.segment == stretch->segment && known->stretch.since == stretch->since &&
            known->blame == question->blame) {
            known->stretch.waits += stretch->waits;
            return place;
        }
    }
    require_memory(id_map_put(places, hash, (uint32_t)questions->count));
    TABLE_PUSH(questions, *question);
    return (uint32_t)questions->count - 1;
}

static uint32_t question_for(struct comparison *comparison, const struct wait *wait, tick since)
{
    const struct question question = {{wait->late_segment, wait->late_location, 1, .since = since},
                                      patterns[wait->pattern]->caused_by_awaited_call ? BLAME_AWAITED_CALL
                                      : wait->pattern == PATTERN_WAIT_FOR_PROGRESS    ? BLAME_OUTSIDE_MPI
                                                                                      : BLAME_ALL};
    return add_question(&comparison->batch.questions, &comparison->places, &question);
}

static uint32_t end_of_block(const struct comparison *comparison)
{
    return (uint32_t)min_u64(comparison->block + BLOCK_THREADS, comparison->trace->end_location);
}

static void start_block(struct comparison *comparison, uint32_t first)
{
    comparison->block = first;
    for (uint32_t location = first; location < end_of_block(comparison); location++)
        comparison->next_wait[location - first] = span_of(comparison->search->graph, location)->first_wait;
}

/* Adds the block's waits as far as the time by which some thread has had its share of the batch. */
static void take_waits(struct comparison *comparison, size_t batch)
{
    const struct graph *graph = comparison->search->graph;
    const uint32_t first = comparison->block, end = end_of_block(comparison);
    const size_t share = max_u64(batch / max_u64(end - first, 1), min_u64(FEWEST_WAITS, batch));
    tick bound = UINT64_MAX;
    for (uint32_t location = first; location < end; location++)
        if (comparison->next_wait[location - first] + share < span_of(graph, location)->end_wait)
            bound = earlier(bound, graph->waits.at[comparison->next_wait[location - first] + share].to);
    bool is_done = true;
    for (uint32_t location = first; location < end; location++) {
        size_t next = comparison->next_wait[location - first];
        const size_t stop = min_u64(next + share, span_of(graph, location)->end_wait);
        for (; next < stop && graph->waits.at[next].to <= bound; next++) {
            const uint32_t question =
                question_for(comparison, &graph->waits.at[next], comparison->search->delays.at[next].since);
            TABLE_PUSH(&comparison->batch.waits, (struct asked_wait){location, question, next});
        }
        comparison->next_wait[location - first] = next;
        is_done &= next == span_of(graph, location)->end_wait;
    }
    if (is_done)
        start_block(comparison, end);
}

static bool was_sampled(struct comparison *comparison, const struct stretch *stretch)
{
    const struct trace *trace = comparison->trace;
    const struct placed_sample *samples = trace->samples.all.at;
    const size_t before = comparison->last_sample = COUNT_BELOW_NEAR(
        samples, trace->samples.all.count, stretch->segment, leading_u32, comparison->last_sample);
    return before && before > timeline_of(trace, stretch->location)->first_sample &&
           sample_time(trace, &samples[before - 1]) >= stretch->since;
}

/* Between the gaps of a transfer in several rounds, the target was inside MPI, and held nobody up. */
static void keep_time_outside_mpi(struct usage *usage)
{
    usage->waiting = 0;
    TABLE_EACH (activity, &usage->activities)
        if (usage->trace->activities.all.at[*activity].kind == ACTIVITY_CALL)
            usage->ticks.at[*activity] = 0;
}

static void answer_question(struct comparison *comparison, const struct question *question, uint32_t id,
                            int process)
{
    struct search *search = comparison->search;
    const struct trace *trace = comparison->trace;
    struct usage *usage = &search->usage;
    const struct stretch *stretch = &question->stretch;
    const tick until = trace->times.at[stretch->segment];
    if (question->blame == BLAME_AWAITED_CALL)
        usage_add_ticks(usage, trace->activity_of.at[stretch->segment], 1);
    else
        usage_add(usage, stretch->location, stretch->since, until, stretch->segment);
    if (question->blame == BLAME_OUTSIDE_MPI)
        keep_time_outside_mpi(usage);
    const size_t count = usage->activities.count;
    struct answer *answer =
        queue_room(&comparison->back, process, sizeof *answer + count * sizeof(struct spent));
    *answer = (struct answer){id, (uint32_t)count, was_sampled(comparison, stretch), until, usage->waiting};
    for (size_t i = 0; i < count; i++)
        answer->spent[i] = (struct spent){usage->activities.at[i], usage->ticks.at[usage->activities.at[i]]};
    usage_clear(usage);
}

static void answer_once(struct comparison *comparison, const struct question *question, int process)
{
    const byte_table *queues = comparison->back.to.at;
    const uint32_t place = add_question(&comparison->received, &comparison->places, question);
    if (place < comparison->given.count) {
        const struct given_answer *given = &comparison->given.at[place];
        char *copy = queue_room(&comparison->back, process, given->size);
        memcpy(copy, queues[given->process].at + given->offset, given->size);
        return;
    }
    const size_t offset = queues[process].count;
    answer_question(comparison, question, (uint32_t)comparison->search->stretches.count + place, process);
    TABLE_PUSH(&comparison->given,
               (struct given_answer){offset, (uint32_t)(queues[process].count - offset), process});
}

/* Collective. */
static void ask_and_answer(struct comparison *comparison)
{
    TABLE_EACH (question, &comparison->batch.questions)
        *(struct question *)queue_room(&comparison->out,
                                       owner_of_location(comparison->trace, question->stretch.location),
                                       sizeof *question) = *question;
    queues_deliver(&comparison->out);
    id_map_clear(&comparison->places);
    comparison->received.count = comparison->given.count = 0;
    for (int process = 0; process < process_count(); process++) {
        const struct byte_span part = comparison->out.from.at[process];
        for (size_t at = 0; at < part.size; at += sizeof(struct question))
            answer_once(comparison, (const struct question *)(part.bytes + at), process);
    }
    id_map_clear(&comparison->places);
    TABLE_EACH (question, &comparison->received)
        TABLE_PUSH(&comparison->search->stretches, question->stretch);
}

/* Collective. Answers return in the order of their questions. */
static void take_answers(struct comparison *comparison)
{
    queues_deliver(&comparison->back);
    TABLE_EACH (question, &comparison->batch.questions) {
        struct byte_span *rest =
            &comparison->back.from.at[owner_of_location(comparison->trace, question->stretch.location)];
        const struct answer *answer = (const struct answer *)rest->bytes;
        TABLE_PUSH(&comparison->batch.answers, answer);
        rest->bytes += sizeof *answer + answer->count * sizeof(struct spent);
    }
}

static bool has_spent(const struct answer *late, uint32_t activity)
{
    for (const struct spent *spent = late->spent; spent < late->spent + late->count; spent++)
        if (spent->activity == activity)
            return spent->ticks != 0;
    return false;
}

/* Gives the waiting thread's time in each counterpart to the late one's activity. */
static void book_counterparts(struct counterparts *lone, struct usage *own, const struct answer *late)
{
    lone->late.count = lone->waiter.count = 0;
    for (const struct spent *spent = late->spent; spent < late->spent + late->count; spent++)
        if (!own->ticks.at[spent->activity] && spent->ticks &&
            can_have_counterpart(own->trace, spent->activity))
            add_lone_activity(&lone->late, spent->activity, spent->ticks);
    if (!lone->late.count)
        return;
    TABLE_EACH (activity, &own->activities)
        if (own->ticks.at[*activity] && can_have_counterpart(own->trace, *activity) &&
            !has_spent(late, *activity))
            add_lone_activity(&lone->waiter, *activity, own->ticks.at[*activity]);
    find_counterparts(lone, own->trace);
    TABLE_EACH (waiter, &lone->waiter)
        if (waiter->counterpart != ID_NONE)
            usage_add_ticks(own, waiter->counterpart, waiter->ticks);
}

/* The wait is shared among the late thread's excess activities and its own waiting, by their lengths. */
static void compare(struct search *search, const struct asked_wait *asked, const struct answer *late)
{
    struct usage *usage = &search->usage;
    const struct wait *wait = &search->graph->waits.at[asked->wait];
    struct delay *delay = &search->delays.at[asked->wait];
    usage_add(usage, asked->location, delay->since, wait->from, wait->segment);
    book_counterparts(&search->lone, usage, late);
    const tick *own = usage->ticks.at;
    const struct spent *const end = late->spent + late->count;
    tick total = late->waiting;
    for (const struct spent *spent = late->spent; spent < end; spent++)
        total += spent->ticks - min_u64(spent->ticks, own[spent->activity]);

    const double per_tick = total ? 1 / (double)total : 0;
    const double ticks =
        counts_as_waiting(wait)
            ? (double)selected_ticks(search->selection, rank_of(usage->trace, asked->location), wait->from,
                                     wait->to)
            : 0;
    amount *direct = search->own_direct.at + patterns[wait->pattern]->between_threads;
    const size_t first_share = search->shares.count;
    for (const struct spent *spent = late->spent; spent < end; spent++) {
        if (spent->ticks <= own[spent->activity] || spent->activity == UNRECORDED ||
            spent->activity == DAMAGED)
            continue;
        const int64_t excess = (int64_t)(spent->ticks - own[spent->activity]);
        const double fraction = (double)excess * per_tick;
        TABLE_PUSH(&search->shares,
                   (struct share){spent->activity, counterpart_of(&search->lone.late, spent->activity),
                                  fraction, (float)excess / (float)(int64_t)spent->ticks});
        direct[DIRECT_COLUMNS * (size_t)spent->activity] += fractional_ticks(ticks * fraction);
    }
    usage_clear(usage);
    *delay = (struct delay){.since = delay->since,
                            .until = late->until,
                            .per_tick = per_tick,
                            .cost = ticks,
                            .first_share = first_share,
                            .stretch = late->stretch,
                            .share_count = (uint32_t)(search->shares.count - first_share),
                            .passes_on = late->waiting != 0,
                            .late_was_sampled = late->was_sampled};
}

static void batch_free(struct batch *batch)
{
    TABLE_FREE(&batch->waits);
    TABLE_FREE(&batch->questions);
    TABLE_FREE(&batch->answers);
}

void find_delays(struct search *search)
{
    const struct trace *trace = search->graph->trace;
    TABLE_ZEROS(&search->delays, search->graph->waits.count);
    find_sync_points(search);
    struct comparison *comparison = &(struct comparison){.search = search, .trace = trace};
    queues_start(&comparison->out);
    queues_start(&comparison->back);
    start_block(comparison, trace->first_location);
    progress_expect(search->graph->waits.count);
    size_t answer_bytes = FIRST_ANSWER_BYTES; /* for each wait, as far as the last batch shows */
    /* One process compares a batch while another answers the next, or they would take turns to idle. */
    while (
        all_reduce_one(REDUCE_OR, comparison->block < trace->end_location || comparison->batch.waits.count)) {
        struct batch *batch = &comparison->batch;
        const struct batch emptied = comparison->previous;
        comparison->previous = *batch;
        *batch = emptied;
        batch->waits.count = batch->questions.count = batch->answers.count = 0;
        const size_t size = batch_sizes.round_bytes / answer_bytes + 1;
        while (batch->waits.count < size && comparison->block < trace->end_location)
            take_waits(comparison, size);
        ask_and_answer(comparison);
        TABLE_EACH (asked, &comparison->previous.waits)
            compare(search, asked, comparison->previous.answers.at[asked->question]);
        take_answers(comparison);
        answer_bytes =
            max_u64(comparison->back.received.count / (batch->waits.count + 1), LEAST_ANSWER_BYTES);
        progress_advance(batch->waits.count);
    }
    counterparts_free(&search->lone);
    batch_free(&comparison->batch);
    batch_free(&comparison->previous);
    TABLE_FREE(&comparison->received);
    TABLE_FREE(&comparison->given);
    id_map_free(&comparison->places);
    queues_free(&comparison->out);
    queues_free(&comparison->back);
}
