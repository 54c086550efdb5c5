/* Whether a finding's cost grows or shrinks over the run, and whether it moves from ranks to others. */
#include "analyzer/findings/cost_groups.h"
#include "analyzer/findings/course.h"
#include "common/min_max.h"

#include <math.h>

#define COVERED 0.6     /* of a finding's cost: what the main causes must hold */
#define ACTIVE 0.25     /* of the typical share: below it, chance decides who is late */
#define LEAST_COST 0.03 /* of the time, typically, for a move to matter */
#define MOVED 0.6       /* of the cost lies on other ranks */
#define AS_FAR 0.05     /* a later distance within this of the largest is as good */

enum { END_PARTS = 5 }; /* the beginning and the end are each one such part of the run */

/* Periods that together make one independent observation. */
struct block {
    struct span span;
    double seconds, time; /* the finding's cost, and what that is a share of */
};

struct history {
    const struct saved_result *result;
    struct pool pool;
    TABLE(const struct saved_main_cause *) causes; /* of the finding */
    struct block blocks[LONGEST_SERIES];
    size_t count;
};

static bool is_part_of(const struct saved_main_cause *cause, const struct cost_group *group)
{
    if (group->entry)
        return text_is(cause->function, group->function) &&
               (*group->function || text_is(cause->reason, group->reason));
    EACH (index, &group->causes)
        if (!*cause->reason && cause->has_cause && *index == (double)cause->cause)
            return true;
    return false;
}

static void make_blocks(struct history *history)
{
    const struct usable_periods usable = usable_periods(history->result);
    history->count = usable.count / usable.dependent;
    for (size_t i = 0; history->count && i < usable.count; i++) {
        const size_t period = usable.at[i];
        struct block *block = &history->blocks[i * history->count / usable.count];
        block->span = (struct span){block->span.end ? block->span.first : period, period + 1};
        block->time += time_of_threads(history->result, &history->result->course.periods.at[period].seconds);
        TABLE_EACH (cause, &history->causes)
            block->seconds += number_at(&(*cause)->by_period, period);
    }
}

/* In blocks. */
static size_t part_length(const struct history *history)
{
    return max_u64(history->count / END_PARTS, 1);
}

static struct block part_from(const struct history *history, size_t first)
{
    struct block part = {.span = history->blocks[first].span};
    for (size_t i = first; i < first + part_length(history); i++) {
        part.span.end = history->blocks[i].span.end;
        part.seconds += history->blocks[i].seconds;
        part.time += history->blocks[i].time;
    }
    return part;
}

static double share_in(struct block block)
{
    return share_of(block.seconds, block.time);
}

static int judge_growth(const struct history *history, struct phrase *text)
{
    struct series shares = {.count = history->count};
    for (size_t i = 0; i < shares.count; i++)
        shares.at[i] = share_in(history->blocks[i]);
    const int sign = gradual_trend(&shares);
    if (!sign)
        return 0;
    const struct block first = part_from(history, 0),
                       last = part_from(history, history->count - part_length(history));
    if (!differ_notably(share_in(first), share_in(last)) || (share_in(last) > share_in(first)) != (sign > 0))
        return 0;
    *text = phrase("It %s: this waiting takes %s of the time in the first %s, and %s in the last %s.",
                   sign > 0 ? "grows" : "shrinks", phrase_percent(share_in(first)).text,
                   phrase_seconds(summarize_span(history->result, first.span).seconds.wall).text,
                   phrase_percent(share_in(last)).text,
                   phrase_seconds(summarize_span(history->result, last.span).seconds.wall).text);
    return sign;
}

static void keep_active_blocks(struct history *history)
{
    double seconds = 0, weighted = 0;
    for (size_t i = 0; i < history->count; i++) {
        seconds += history->blocks[i].seconds;
        weighted += history->blocks[i].seconds * share_in(history->blocks[i]);
    }
    const double typical = share_of(weighted, seconds);
    size_t kept = 0;
    for (size_t i = 0; typical >= LEAST_COST && i < history->count; i++)
        if (share_in(history->blocks[i]) >= ACTIVE * typical)
            history->blocks[kept++] = history->blocks[i];
    history->count = kept;
}

/* The shares of the groups of ranks in the span's cost. */
static struct saved_numbers late_groups(struct history *history, struct span span)
{
    struct saved_numbers shares = {0};
    double whole = 0;
    TABLE_EACH (cause, &history->causes)
        for (size_t period = span.first; period < span.end && period < (*cause)->late.count; period++)
            EACH (seconds, &(*cause)->late.at[period]) {
                if (seconds_index == shares.count)
                    APPEND(&history->pool, &shares, 0);
                shares.at[seconds_index] += *seconds;
                whole += *seconds;
            }
    for (size_t group = 0; group < shares.count; group++)
        shares.at[group] = share_of(shares.at[group], whole);
    return shares;
}

/* The share of the cost that lies on other ranks. */
static double distance(struct saved_numbers one, struct saved_numbers other)
{
    double common = 0;
    EACH (share, &one)
        common += fmin(*share, number_at(&other, share_index));
    return 1 - common;
}

/* Ranks that are late in turn, or by chance, do not stay late. */
static bool late_ranks_stay(struct history *history)
{
    struct saved_numbers late[LONGEST_SERIES];
    struct series *distances = pool_allocate(&history->pool, history->count, sizeof *distances);
    for (size_t i = 0; i < history->count; i++) {
        late[i] = late_groups(history, history->blocks[i].span);
        for (size_t j = 0; j < i; j++)
            distances[i].at[j] = distances[j].at[i] = distance(late[i], late[j]);
    }
    return neighbours_are_alike(distances, history->count);
}

static struct phrase phrase_late_during(struct history *history, struct span span)
{
    struct saved_numbers by_rank = {0};
    TABLE_EACH (cause, &history->causes)
        add_late_ranks(history->result, &history->pool, *cause, span, &by_rank);
    const struct saved_stage during = summarize_span(history->result, span);
    return phrase("%s from %s", phrase_main_ranks(history->result, &by_rank).text,
                  phrase_range(during.start, during.start + during.seconds.wall).text);
}

static bool judge_move(struct history *history, struct phrase *text)
{
    keep_active_blocks(history);
    if (!late_ranks_stay(history))
        return false;
    const struct span first = part_from(history, 0).span;
    const struct saved_numbers at_first = late_groups(history, first);
    struct span farthest = first;
    double most = 0;
    for (size_t i = part_length(history); i + part_length(history) <= history->count; i++) {
        const struct span span = part_from(history, i).span;
        const double moved = distance(at_first, late_groups(history, span));
        most = fmax(most, moved);
        farthest = moved >= most - AS_FAR ? span : farthest;
    }
    if (most < MOVED)
        return false;
    phrase_append(text, "%s: the cause is on %s, and on %s.", *text->text ? " It also moves" : "It moves",
                  phrase_late_during(history, first).text, phrase_late_during(history, farthest).text);
    return true;
}

/* NULL keeps the advice: only for uneven work does the course say what to do. */
static const char *advice_for(const char *id, int growth, bool moves)
{
    if (!text_is(id, "more_work") && !text_is(id, "uneven_ranks") && !text_is(id, "late_in_turn"))
        return NULL;
    if (moves)
        return "No fixed split of this work fits the whole run: rebalance it periodically, not once.";
    if (growth > 0)
        return "Rebalance this work periodically, not once: a split that fits the start does not last.";
    return growth < 0 ? "Split this work better at the start, or rebalance early; it matters less later on."
                      : NULL;
}

void add_trend(const struct saved_result *result, struct pool *pool, const struct cost_group *group,
               struct saved_finding *finding)
{
    struct history history = {.result = result};
    double covered = 0;
    EACH (cause, &result->course.causes)
        if (is_part_of(cause, group)) {
            TABLE_PUSH(&history.causes, cause);
            APPEND(pool, PUT(finding, course_causes), (double)cause_index);
            covered += cause->seconds;
        }
    if (covered > COVERED * group->seconds)
        make_blocks(&history);
    struct phrase text = {""};
    const int growth = judge_growth(&history, &text);
    const bool moves = judge_move(&history, &text);
    if (growth)
        SET(finding, trend, growth > 0 ? "grows" : "shrinks");
    if (moves)
        SET(finding, moves, true);
    if (growth || moves)
        SET(finding, course, pool_text(pool, text.text));
    const char *advice = advice_for(finding->id, growth, moves);
    if (advice)
        SET(finding, advice, advice);
    TABLE_FREE(&history.causes);
    pool_free(&history.pool);
}
