#include "analyzer/view/viewer.h"

#include "analyzer/pipeline/chain_list.h"
#include "analyzer/pipeline/typical_waits.h"
#include "analyzer/report/page_chains.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/progress.h"
#include "analyzer/support/sort.h"
#include "common/min_max.h"

enum { MOST_HOPS = 1 << 16 };

/* A counting sort, since a sender's flows alternate between its receivers. */
static void group_by_receiver(const struct trace *trace, flow_table *flows)
{
    TABLE(size_t) places = {0};
    flow_table sorted = {0};
    TABLE_ZEROS(&places, trace->timelines.count + 1);
    TABLE_ZEROS(&sorted, flows->count);
    TABLE_EACH (flow, flows)
        places.at[flow->receiver - trace->first_location + 1]++;
    for (size_t i = 1; i < places.count; i++)
        places.at[i] += places.at[i - 1];
    TABLE_EACH (flow, flows)
        sorted.at[places.at[flow->receiver - trace->first_location]++] = *flow;
    TABLE_FREE(&places);
    TABLE_FREE(flows);
    *flows = sorted;
}

static uint64_t start_of_stretch(const void *stretch, const void *context)
{
    (void)context;
    return ((const struct path_stretch *)stretch)->from;
}

static void make_index(struct viewer *viewer)
{
    const struct trace *trace = &viewer->run.trace;
    path_table *path = &viewer->diagnosis.path;
    flow_table *flows = &viewer->flows;
    progress_phase("indexing the timeline");
    struct selection all = {0};
    selection_make(&all, trace, NULL, 0, 0);
    TABLE_RESERVE(path, 1);
    gather_flows(flows, &viewer->run.graph, &all);
    selection_free(&all);
    group_by_receiver(trace, flows);
    SORT(path->at, path->count, leading_u32, NULL);
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        size_t first = COUNT_BELOW(flows->at, flows->count, location, leading_u32, NULL);
        SORT(flows->at + first, COUNT_UP_TO(flows->at, flows->count, location, leading_u32, NULL) - first,
             time_of_receipt, NULL);
        first = COUNT_BELOW(path->at, path->count, location, leading_u32, NULL);
        SORT(path->at + first, COUNT_UP_TO(path->at, path->count, location, leading_u32, NULL) - first,
             start_of_stretch, NULL);
    }
    tile_index_make(&viewer->index, &viewer->run.graph, path, trace->wall_begin, trace->wall_end);
}

/* The result of a survey comes from bursts that were stretched over the run. The timeline shows them as they
 * were, which loses the critical path. */
static bool replay_bursts(struct viewer *viewer, struct analysis_options options)
{
    replayed_finish(&viewer->run);
    viewer->run = (struct replayed){0};
    viewer->diagnosis.path.count = 0;
    options.shows_bursts = true;
    if (!replay_trace(&viewer->run, &options, "a timeline"))
        return false;
    struct result parts = result_of(&viewer->run);
    parts.saved = viewer->result;
    parts.pool = viewer->result ? result_pool(viewer->result) : NULL;
    parts.cause_activities = viewer->diagnosis.cause_activities;
    add_chains(&parts, viewer->result);
    return true;
}

bool viewer_open(struct viewer *viewer, const struct analysis_options *options)
{
    if (!replay_trace(&viewer->run, options, "a timeline"))
        return false;
    viewer->result = diagnose(&viewer->run, &viewer->diagnosis);
    if (viewer->run.survey.factors.count && !replay_bursts(viewer, *options))
        return false;
    origins_start(&viewer->origins, &viewer->run.trace, viewer->result, &viewer->diagnosis.cause_activities);
    make_index(viewer);
    progress_phase(NULL);
    /* From here on they share their cores with a node's other users, and perhaps with the browser. */
    processes_wait(WAIT_GENTLY);
    return true;
}

struct sighted_wait {
    tick rank; /* its length, and more if it has the wanted pattern; 0 for none */
    tick from;
    uint32_t location;
};

static void keep_longer(void *kept, const void *other)
{
    if (((const struct sighted_wait *)other)->rank > ((struct sighted_wait *)kept)->rank)
        *(struct sighted_wait *)kept = *(const struct sighted_wait *)other;
}

static json_t *answer_chain(struct viewer *viewer, struct result *parts, const struct question *question)
{
    const struct graph *graph = parts->graph;
    struct sighted_wait longest = {0};
    for (uint32_t location = (uint32_t)max_u64(question->first, parts->trace->first_location);
         location < min_u64(question->end, parts->trace->end_location); location++)
        for (size_t i = first_wait_after(graph, location, question->from);
             i < span_of(graph, location)->end_wait && graph->waits.at[i].from <= question->to; i++) {
            const struct wait *wait = &graph->waits.at[i];
            if (counts_as_waiting(wait))
                keep_longer(&longest,
                            &(struct sighted_wait){(wait->to - wait->from) |
                                                       (tick)(wait->pattern == question->pattern) << 63,
                                                   wait->from, location});
        }
    all_combine(&longest, sizeof longest, keep_longer);
    if (!longest.rank)
        return json_null();
    chain_request_table requests = {0};
    TABLE_PUSH(&requests, (struct chain_request){longest.location, ID_NONE, .time = longest.from});
    const struct saved_chain_list chains = chain_list(parts, &viewer->origins, &requests, MOST_HOPS);
    TABLE_FREE(&requests);
    if (!chains.count)
        return NULL;
    struct quotes quotes = quotes_new();
    json_t *chain = page_chain(viewer->result, chains.at, &quotes);
    return json_pack("{soso}", "chain", chain, "quotes", quotes_finish(&quotes));
}

static json_t *answer(struct viewer *viewer, const struct question *question)
{
    struct result parts = result_of(&viewer->run);
    parts.saved = result_new();
    parts.pool = result_pool(parts.saved);
    start_names(&parts);
    json_t *tree;
    if (question->kind == ASK_CHAIN) {
        tree = answer_chain(viewer, &parts, question);
    } else {
        struct saved_picture picture = draw_picture(viewer, &parts, question);
        tree = record_write(&shape_picture, &picture);
    }
    free_names(&parts);
    result_free(parts.saved);
    return tree;
}

json_t *viewer_ask(struct viewer *viewer, struct question question)
{
    broadcast_from_root(&question, sizeof question);
    return answer(viewer, &question);
}

void viewer_close(struct viewer *viewer, bool is_open)
{
    for (struct question question = {ASK_NOTHING_MORE, .first = 0}; is_open;) {
        broadcast_from_root(&question, sizeof question);
        is_open = question.kind != ASK_NOTHING_MORE;
        if (is_open)
            json_decref(answer(viewer, &question));
    }
    tile_index_free(&viewer->index);
    origins_free(&viewer->origins);
    result_free(viewer->result);
    TABLE_FREE(&viewer->flows);
    TABLE_FREE(&viewer->diagnosis.path);
    TABLE_FREE(&viewer->diagnosis.cause_activities);
    replayed_finish(&viewer->run);
}
