/* Waiting for progress. The target's owner says what the target did during each call of a lock epoch, and
 * each Win_complete. That is also the evidence on whether such calls need their target at all;
 * docs/patterns.md has the rule. */
#include "analyzer/load/window_calls.h"
#include "analyzer/replay/epochs.h"
#include "analyzer/support/exchange.h"
#include "analyzer/support/sort.h"

#define SHORTEST_GAP 5e-6     /* seconds: a target that is back in MPI sooner never left it */
#define JUST_AFTER 20e-6      /* seconds */
#define JUST_AFTER_OF_GAP 0.1 /* or this much of the last gap */
#define AT_ONCE_OF_GAP 0.01   /* beyond JUST_AFTER, from the Enter */
#define SLOWEST_COPY 2e8      /* bytes a second, with page faults */
#define LONG_FOR_A_MEMBER                                                            \
    10e-6 /* seconds for each member: all are asked about a call on the whole window \
           */

enum {
    MOST_MEMBERS_ASKED = 256,
    MOST_SHORT_GAPS = 1024, /* beyond them, the target is taken to make progress all the time */
    SHORT_CALL_STRIDE = 16, /* short calls are only evidence, for which a sample will do */
};

/* How a call ended, as seen from its target. */
enum ending {
    ENDS_WITH_TARGET, /* inside MPI or just after, and it was outside before */
    ENDS_LATER,       /* long after its last MPI call */
    ENDS_ALONE,       /* it was never in MPI */
    ENDINGS
};

struct question {
    tick since; /* when the first of the operations was issued */
    tick enter, leave;
    uint64_t kind;
    uint32_t origin, call, target;
    uint16_t weight;
    bool has_other_targets;
    bool follows_post;  /* what it waited until then is a late post */
    bool may_be_a_copy; /* which goes on whatever the target does, so only a prompt end tells */
};

struct answer {
    struct moment needed; /* the Enter that ended the last gap */
    tick outside;         /* the gaps up to then */
    enum ending ending;   /* ENDINGS if it shows nothing */
};

struct candidate {
    uint32_t call, origin;
    uint64_t kind;
    struct answer answer;
};

struct asking {
    struct replay *replay;
    const struct trace *trace;
    struct exchange exchange;
    uint32_t rank;
    struct id_map short_calls;  /* how many of each kind that rank had */
    struct sparse_sums endings; /* rows are kinds */
    TABLE(struct candidate) candidates;
};

/* The computation inside a folded run of polls counts as inside MPI. */
static bool is_outside_mpi(const struct trace *trace, uint32_t segment)
{
    const enum activity_kind kind = activity_at(trace, segment)->kind;
    if (kind == ACTIVITY_CALL || kind == ACTIVITY_UNKNOWN)
        return false;
    return !role_polls(activity_at(trace, segment - 1)->role) || is_call(trace, segment + 1) ||
           trace->activities.counts.at[trace->activity_of.at[segment - 1]].polls == 0;
}

/* A time until which some thread of the rank stays inside MPI; or else `time`, with the next Enter before
 * `next->time` in `next`, if there is one. */
static tick inside_until(const struct trace *trace, uint32_t rank, tick time, struct moment *next)
{
    const struct rank *threads = &trace->definitions.ranks.at[rank];
    for (uint32_t location = threads->first_location; location < threads->first_stream; location++) {
        const struct timeline *timeline = timeline_of(trace, location);
        uint32_t segment = segment_at(trace, location, time, timeline->first);
        if (segment == timeline->last)
            continue;
        if (trace->times.at[segment] <= time && !is_outside_mpi(trace, segment))
            return trace->times.at[segment + 1];
        while (segment < timeline->last && trace->times.at[segment] < next->time && !is_call(trace, segment))
            segment++;
        if (is_call(trace, segment) && trace->times.at[segment] < next->time)
            *next = (struct moment){trace->times.at[segment], location, segment};
    }
    return time;
}

static bool stays_outside(const struct trace *trace, const struct question *question)
{
    struct moment next = {.time = question->leave};
    return inside_until(trace, question->target, question->since, &next) == question->since && !next.segment;
}

static struct answer follow_target(const struct trace *trace, const struct question *question)
{
    if (stays_outside(trace, question))
        return (struct answer){.ending = ENDS_ALONE};
    struct answer answer = {.ending = ENDINGS};
    tick time = question->enter, last_gap = 0;
    for (unsigned short_gaps = 0; time < question->leave;) {
        struct moment next = {.time = question->leave};
        const tick until = inside_until(trace, question->target, time, &next);
        if (until == time && !next.segment)
            break;
        if (until == time && question->follows_post &&
            activity_at(trace, next.segment)->role == ROLE_WIN_POST) {
            answer = (struct answer){.ending = ENDINGS};
        } else if (until == time && next.time - time >= ticks_of(trace, SHORTEST_GAP)) {
            answer.needed = next;
            answer.outside += last_gap = next.time - time;
        } else if (until == time && ++short_gaps > MOST_SHORT_GAPS) {
            time = question->leave;
            break;
        }
        const tick reached = until > time ? until : next.time;
        if (reached <= time)
            break;
        time = reached;
    }
    const tick just_after = later(ticks_of(trace, JUST_AFTER), (tick)(JUST_AFTER_OF_GAP * (double)last_gap));
    const bool ends_with_target =
        question->may_be_a_copy
            ? answer.needed.time + ticks_of(trace, JUST_AFTER) + (tick)(AT_ONCE_OF_GAP * (double)last_gap) >=
                  question->leave
            : time + just_after >= question->leave;
    if (answer.outside)
        answer.ending = ends_with_target              ? ENDS_WITH_TARGET
                        : question->has_other_targets ? ENDINGS
                                                      : ENDS_LATER;
    return answer;
}

static void answer_question(void *context, const void *record, void *answer)
{
    struct asking *asking = context;
    const struct answer found = follow_target(asking->trace, record);
    if (found.outside)
        TABLE_PUSH(&asking->replay->awaited_calls, found.needed.segment);
    memcpy(answer, &found, sizeof found);
}

static void take_answer(void *context, const void *record, const void *reply)
{
    struct asking *asking = context;
    const struct question *question = record;
    const struct answer *answer = reply;
    if (answer->ending != ENDINGS)
        sums_add(&asking->endings, question->kind, answer->ending, 0, question->weight);
    if (answer->outside)
        TABLE_PUSH(&asking->candidates,
                   (struct candidate){question->call, question->origin, question->kind, *answer});
}

/* Calls that a library treats alike. Windows are alike if the same function made them for the same ranks. */
static uint64_t kind_of(const struct trace *trace, const struct window_call *call,
                        const struct window_part *part, uint32_t target)
{
    const struct definitions *definitions = &trace->definitions;
    const struct scope *window = &definitions->scopes.at[part->scope];
    const uint32_t function = trace->activities.paths.at[activity_at(trace, call->call)->path].name;
    const unsigned size = part->operations.bytes >= LARGE_TRANSFER_BYTES
                              ? (unsigned)(64 - __builtin_clzll(part->operations.bytes)) / 4
                              : 0;
    const bool is_near = definitions->ranks.at[call->rank].host == definitions->ranks.at[target].host;
    const uint32_t details = part->operations.kinds << 8 | size << 2 | part->is_first << 1 | is_near;
    return hash_mix(hash_mix(id_pair(window->groups[0], window->name)) ^ id_pair(function, details)) >>
           COLUMN_BITS;
}

static void ask(struct asking *asking, const struct window_call *call, const struct window_part *part,
                uint32_t target)
{
    const struct trace *trace = asking->trace;
    if (target == call->rank)
        return;
    const tick enter = trace->times.at[call->call];
    struct question question = {
        .since =
            part->operations.count ? earlier(trace->times.at[part->operations.first_call], enter) : enter,
        .enter = enter,
        .leave = trace->times.at[call->call + 1],
        .kind = kind_of(trace, call, part, target),
        .origin = call->rank,
        .call = call->call,
        .target = target,
        .weight = 1,
        .has_other_targets = call->count > 1 || part->target == ID_NONE,
        .follows_post = part->step == WINDOW_COMPLETE,
        .may_be_a_copy =
            (part->step == WINDOW_OPERATION || part->step == WINDOW_COMPLETE) &&
            length_of(trace, call->call) <= ticks_of(trace, (double)part->operations.bytes / SLOWEST_COPY)};
    if (question.leave - enter <= ticks_of(trace, SHORTEST_GAP)) {
        const uint32_t seen = id_map_get(&asking->short_calls, question.kind) + 1;
        require_memory(id_map_put(&asking->short_calls, question.kind, seen));
        if (seen >= SHORT_CALL_STRIDE && seen % SHORT_CALL_STRIDE)
            return;
        question.weight = seen < SHORT_CALL_STRIDE ? 1 : SHORT_CALL_STRIDE;
    }
    exchange_send(&asking->exchange, trace->owner_of_rank.at[target], &question, sizeof question);
}

/* A library may consult every member, even those that were never accessed. */
static void ask_members(struct asking *asking, const struct window_call *call, const struct window_part *part)
{
    const struct trace *trace = asking->trace;
    const struct group *group = scope_group(&trace->definitions, part->scope, 0);
    if (group->self || group->size < 2 || group->size > MOST_MEMBERS_ASKED)
        return;
    const uint32_t *members = &trace->definitions.members.at[group->first];
    if (length_of(trace, call->call) < ticks_of(trace, LONG_FOR_A_MEMBER * group->size))
        ask(asking, call, part, members[members[0] == call->rank]);
    else
        for (uint32_t i = 0; i < group->size; i++)
            ask(asking, call, part, members[i]);
}

static void ask_about_call(void *context, const struct window_call *call)
{
    struct asking *asking = context;
    if (call->rank != asking->rank)
        id_map_free(&asking->short_calls);
    asking->rank = call->rank;
    if (!length_of(asking->trace, call->call))
        return;
    for (const struct window_part *part = call->parts; part < call->parts + call->count; part++)
        if (part->is_locked && part->target == ID_NONE)
            ask_members(asking, call, part);
        else if (part->is_locked || (part->step == WINDOW_COMPLETE && part->target != ID_NONE))
            ask(asking, call, part, part->target);
}

typedef TABLE(uint64_t) kind_table;

/* Collective. An origin that lost its core also ends later, and clocks that disagree make a call seem alone.
 */
static void find_needy_kinds(struct sparse_sums *endings, kind_table *needy)
{
    static const int weights[ENDINGS] = {[ENDS_WITH_TARGET] = 2, [ENDS_LATER] = -1, [ENDS_ALONE] = -4};
    sums_gather(endings);
    for (struct sums_row row = {0}; is_root_process() && sums_next_row(endings, &row);) {
        int64_t balance = 0;
        for (const struct cell *cell = row.cells; cell != row.end; cell++)
            balance += weights[cell_column(cell)] * (int64_t)cell->count;
        if (balance > 0)
            TABLE_PUSH(needy, row.row);
    }
    TABLE_BROADCAST(needy);
}

static bool is_longer(const struct candidate *one, const struct candidate *other)
{
    return one->answer.outside != other->answer.outside
               ? one->answer.outside > other->answer.outside
               : one->answer.needed.location < other->answer.needed.location;
}

/* A call waited for the one of its targets that was outside MPI longest. */
static void book(struct asking *asking, const kind_table *needy)
{
    const struct candidate *candidates = asking->candidates.at;
    SORT(asking->candidates.at, asking->candidates.count, leading_u32, NULL);
    for (size_t i = 0; i < asking->candidates.count;) {
        const struct candidate *longest = NULL;
        for (const uint32_t call = candidates[i].call;
             i < asking->candidates.count && candidates[i].call == call; i++)
            if (CONTAINS(needy->at, needy->count, candidates[i].kind, leading_u64) &&
                (!longest || is_longer(&candidates[i], longest)))
                longest = &candidates[i];
        if (!longest)
            continue;
        struct match match = match_of(asking->trace, MATCH_PROGRESS, longest->call);
        match.partner = longest->answer.needed;
        match.outside = longest->answer.outside;
        replay_match(asking->replay, longest->origin, longest->call, &match, false);
    }
}

void replay_progress(struct replay *replay)
{
    struct asking asking = {.replay = replay, .trace = replay->trace};
    asking.exchange = (struct exchange){.record_size = sizeof(struct question),
                                        .answer_size = sizeof(struct answer),
                                        .receive = answer_question,
                                        .take_answer = take_answer,
                                        .context = &asking};
    exchange_open(&asking.exchange);
    visit_window_calls(replay->trace, ask_about_call, &asking);
    exchange_close(&asking.exchange);
    kind_table needy = {0};
    find_needy_kinds(&asking.endings, &needy);
    book(&asking, &needy);
    TABLE_FREE(&needy);
    TABLE_FREE(&asking.candidates);
    sums_free(&asking.endings);
    id_map_free(&asking.short_calls);
}
