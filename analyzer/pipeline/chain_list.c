#include "analyzer/pipeline/chain_list.h"

#include "analyzer/result/pictures.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/sort.h"
#include "common/min_max.h"

enum {
    SEGMENTS_PER_CHAIN = 1 << 15,
    HOPS_AT_EACH_END = 4,
    ALL_SLICES = 8000,
    FEWEST_SLICES = 16,
    MOST_SLICES = 300,
    LONGEST_PICTURE = 20, /* times the first wait, unless the chain's waits alone take longer */
    COMPARED_PLACES = 101,
    SEGMENTS_AROUND_PLACE = 8,
    MOST_STREAMS = 4,       /* in a picture */
    NO_WAIT = PATTERN_COUNT /* the pattern of a hop that stands for a place */
};

typedef TABLE(struct track_request) track_table;

static uint64_t length_of_piece(const void *piece, const void *context)
{
    (void)context;
    return ((const struct piece *)piece)->end - ((const struct piece *)piece)->begin;
}

static bool is_asked_for(const struct activities *activities, const struct chain_request *request,
                         const struct piece *piece)
{
    if (request->activity == ID_NONE)
        return piece->reason == request->reason;
    return piece->activity == request->activity ||
           (piece->kind == PIECE_CALL &&
            call_site_key(activities, piece->activity) == call_site_key(activities, request->activity));
}

static bool find_place(const struct graph *graph, const struct chain_request *request, tick from, tick to,
                       struct hop *hop)
{
    struct piece found[COMPARED_PLACES];
    size_t count = 0;
    struct piece_reader reader = read_pieces(graph, request->location, from, to);
    while (count < COMPARED_PLACES && next_piece(&reader, &found[count]))
        count += is_asked_for(&graph->trace->activities, request, &found[count]);
    if (!count)
        return false;
    SORT(found, count, length_of_piece, NULL);
    const struct piece piece = found[count / 2];
    const struct timeline *timeline = reader.timeline;
    const tick *times = graph->trace->times.at;
    const uint32_t segment = segment_at(graph->trace, request->location, piece.begin, timeline->first);
    hop->wait =
        (struct wait){.pattern = NO_WAIT,
                      .late_location = request->location,
                      .from = times[segment - min_u64(SEGMENTS_AROUND_PLACE, segment - timeline->first)],
                      .to = times[min_u64(segment + SEGMENTS_AROUND_PLACE, timeline->last)]};
    hop->since = piece.begin;
    hop->until = piece.end;
    hop->excess = piece.end - piece.begin;
    hop->parts[0] =
        (struct part){piece.activity, piece.context, piece.reason, piece.reason != NOT_SAMPLED, hop->excess};
    return true;
}

static void follow_requests(const struct result *parts, const chain_request_table *requests,
                            uint32_t most_hops, hop_table *hops)
{
    const struct graph *graph = parts->graph;
    hop_table starts = {0};
    for (uint32_t chain = 0; chain < requests->count; chain++) {
        const struct chain_request *request = &requests->at[chain];
        if (!is_owned(parts->trace, request->location))
            continue;
        const size_t wait = first_wait_after(graph, request->location, request->time);
        struct hop place = {.chain = chain, .location = request->location};
        if (!request->is_place && wait < span_of(graph, request->location)->end_wait &&
            graph->waits.at[wait].from <= request->time)
            TABLE_PUSH(&starts, first_hop(graph, chain, request->location, wait));
        if (request->is_place && (find_place(graph, request, request->time, parts->selection->end, &place) ||
                                  find_place(graph, request, parts->selection->begin, request->time, &place)))
            TABLE_PUSH(hops, place);
    }
    follow_chains(graph, &starts, (struct chain_limits){most_hops, SEGMENTS_PER_CHAIN}, hops);
    gather_hops(hops);
}

/* Where the finding explains most, or else at the first rank that did not mainly pass the wait on. */
static const struct hop *last_hop(const struct origins *origins, uint32_t finding, const struct hop *first,
                                  const struct hop *end)
{
    const struct hop *last = first;
    while (last + 1 < end && passes_on(last))
        last++;
    if (finding == ID_NONE || flaw_named(origins->saved->findings.at[finding].id) != NO_FLAW)
        return last;
    double most = 0;
    for (const struct hop *hop = first; hop < end; hop++) {
        const double share = explained_share(origins, finding, hop);
        last = share > most ? hop : last;
        most = share > most ? share : most;
    }
    return last;
}

static struct saved_hop hop_value(struct result *parts, const struct hop *hop)
{
    const struct trace *trace = parts->trace;
    struct saved_hop saved = {.wait.site = site_value(parts, hop->activity)};
    struct saved_instance *wait = &saved.wait;
    SET(&wait->site, seconds, seconds_value(parts, (double)(hop->wait.to - hop->wait.from)));
    SET(wait, time, moment_value(parts, hop->wait.from));
    SET(wait, rank, rank_of(trace, hop->location));
    SET(wait, late_time, moment_value(parts, hop->until));
    SET(wait, late_rank, rank_of(trace, hop->wait.late_location));
    SET(wait, late_site, site_value(parts, hop->late_activity));
    if (has_threads_or_streams(trace)) {
        SET(wait, thread, thread_number(trace, hop->location));
        SET(wait, late_thread, thread_number(trace, hop->wait.late_location));
    }
    SET(&saved, pattern, patterns[hop->wait.pattern]->id);
    SET(&saved, passed_on, share_of_hop(hop, (double)hop->waited));
    return saved;
}

static void request_track(track_table *tracks, size_t first, uint32_t location)
{
    for (size_t i = first; i < tracks->count; i++)
        if (tracks->at[i].location == location)
            return;
    TABLE_PUSH(tracks, (struct track_request){.location = location});
}

/* Where the origin is device work that a thread waited for. */
static void request_streams(const struct trace *trace, track_table *tracks, size_t first,
                            const struct hop *hop)
{
    const struct rank *rank = &trace->definitions.ranks.at[rank_of(trace, hop->wait.late_location)];
    if (is_stream(trace, hop->wait.late_location) ||
        !is_on_stream(&trace->activities.all.at[hop->parts[0].activity]))
        return;
    for (uint32_t stream = rank->first_stream;
         stream < min_u64(rank->end_location, rank->first_stream + MOST_STREAMS); stream++)
        request_track(tracks, first, stream);
}

/* The tracks run from the origin to the first wait. */
static void describe_hops(struct result *parts, struct saved_chain *chain, const struct hop *first,
                          const struct hop *last, track_table *tracks)
{
    const size_t first_track = tracks->count;
    const tick length = first->wait.to - first->wait.from;
    tick from = later(last->since, last->until - earlier(last->until, LONGEST_PICTURE * length)), to = 0;
    for (const struct hop *hop = last + 1; hop-- > first;) {
        if (last - hop >= HOPS_AT_EACH_END && hop - first >= HOPS_AT_EACH_END)
            continue;
        from = earlier(from, hop->wait.from);
        to = later(to, hop->wait.to);
        if (hop == last)
            request_streams(parts->trace, tracks, first_track, hop);
        request_track(tracks, first_track, hop->wait.late_location);
        request_track(tracks, first_track, hop->location);
    }
    for (const struct hop *hop = first; hop <= last && hop->wait.pattern != NO_WAIT; hop++)
        if (last - hop < HOPS_AT_EACH_END || hop - first < HOPS_AT_EACH_END)
            APPEND(parts->pool, PUT(chain, hops), hop_value(parts, hop));
        else
            ADD(TABLE_LAST(&chain->hops), skipped, 1);
    const tick margin = (to - from) / 16 + 1;
    for (size_t i = first_track; i < tracks->count; i++) {
        tracks->at[i].from = from - earlier(from, margin);
        tracks->at[i].to = to + margin;
    }
}

static void add_pictures(struct result *parts, struct saved_chain_list *chains, track_table *tracks,
                         const id_table *track_ends)
{
    TABLE_EACH (track, tracks)
        track->slices = (uint32_t)min_u64(max_u64(ALL_SLICES / tracks->count, FEWEST_SLICES), MOST_SLICES);
    TABLE_BROADCAST(tracks);
    piece_table slices = {0};
    TABLE_RESERVE(&slices, 1);
    gather_slices(parts->graph, tracks->at, tracks->count, &slices);
    const struct piece *next = slices.at;
    for (uint32_t chain = 0, track = 0; chain < track_ends->count; chain++) {
        if (track == track_ends->at[chain])
            continue;
        struct picture_maker maker = start_picture(parts, PUT(&chains->at[chain], picture),
                                                   tracks->at[track].from, tracks->at[track].to);
        for (; track < track_ends->at[chain]; track++) {
            add_track(&maker, tracks->at[track].location, tracks->at[track].location + 1);
            next = add_slices(&maker, track, next, slices.at + slices.count);
        }
        id_map_free(&maker.labels);
    }
    TABLE_FREE(&slices);
}

struct saved_chain_list chain_list(struct result *parts, const struct origins *origins,
                                   chain_request_table *requests, uint32_t most_hops)
{
    hop_table hops = {0};
    TABLE_BROADCAST(requests);
    follow_requests(parts, requests, most_hops, &hops);
    struct saved_chain_list chains = {0};
    track_table tracks = {0};
    id_table track_ends = {0};
    for (size_t index = 0, first = 0, end = 0; is_root_process() && index < requests->count;
         index++, first = end) {
        struct saved_chain chain = {0};
        while (end < hops.count && hops.at[end].chain == index)
            end++;
        if (first < end) {
            const uint32_t finding = requests->at[index].finding;
            const struct hop *last = last_hop(origins, finding, hops.at + first, hops.at + end);
            describe_hops(parts, &chain, hops.at + first, last, &tracks);
            if (last->excess && (last->number + 1 < most_hops || !passes_on(last)))
                SET(&chain, origin, origin_value(origins, parts, last, finding));
        }
        APPEND(parts->pool, &chains, chain);
        TABLE_PUSH(&track_ends, (uint32_t)tracks.count);
    }
    add_pictures(parts, &chains, &tracks, &track_ends);
    record_finish(&shape_chain_list, &chains);
    TABLE_FREE(&hops);
    TABLE_FREE(&tracks);
    TABLE_FREE(&track_ends);
    return chains;
}
