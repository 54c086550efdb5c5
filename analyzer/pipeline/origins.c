#include "analyzer/pipeline/origins.h"

#include "analyzer/model/queries.h"
#include "analyzer/result/pictures.h"

#include <math.h>

#define UNSEEN_WEIGHT 0.6

void origins_start(struct origins *origins, const struct trace *trace, const struct saved_result *saved,
                   const id_table *cause_activities)
{
    *origins = (struct origins){.trace = trace, .saved = saved};
    if (!saved)
        return;
    for (uint32_t cause = 0; cause < cause_activities->count; cause++)
        require_memory(id_map_put(&origins->causes, cause_activities->at[cause], cause));
    EACH (finding, &saved->findings)
        EACH (cause, &finding->causes)
            require_memory(id_map_put(&origins->shares,
                                      id_pair((uint32_t)finding_index, cause_activities->at[(size_t)*cause]),
                                      (uint32_t)cause_index));
}

void origins_free(struct origins *origins)
{
    id_map_free(&origins->causes);
    id_map_free(&origins->shares);
}

static int by_value(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

/* The context's frame in the function, or ID_NONE. One that calls MPI does not answer for its callees. */
static uint32_t frame_in(const struct trace *trace, uint32_t context, const char *name)
{
    const struct functions *functions = &trace->functions;
    const uint32_t innermost = node_of_context(functions, context);
    for (uint32_t node; (node = node_of_context(functions, context)) != ROOT_NODE;
         context = trace->definitions.contexts.at[context].parent) {
        const struct function *function = &functions->all.at[functions->nodes.at[node].function];
        if (text_is(text_of(&trace->definitions, function->name), name) &&
            (node == innermost || !function->calls_mpi))
            return functions->of_context.at[context].context;
    }
    return ID_NONE;
}

/* The parts of a hop that belong to a finding, as one. */
struct match_of_finding {
    struct part part;
    double weighted_ticks;
};

static struct match_of_finding match_finding(const struct origins *origins, size_t index,
                                             const struct hop *hop)
{
    const struct saved_finding *finding = &origins->saved->findings.at[index];
    const double rank = rank_of(origins->trace, hop->wait.late_location);
    const bool needs_samples =
        *finding->function || !(text_is(finding->reason, "work") || text_is(finding->reason, "unknown"));
    struct match_of_finding match = {{.context = ID_NONE, .reason = NOT_SAMPLED}, 0};
    if (!finding->ranks.count ||
        !bsearch(&rank, finding->ranks.at, finding->ranks.count, sizeof rank, by_value))
        return match;
    for (const struct part *part = hop->parts; part < hop->parts + HOP_PARTS && part->ticks; part++) {
        const uint32_t place = id_map_get(&origins->shares, id_pair((uint32_t)index, part->activity));
        if (place == ID_NONE)
            continue;
        const uint32_t frame =
            *finding->function ? frame_in(origins->trace, part->context, finding->function) : part->context;
        const bool is_seen = needs_samples && part->samples &&
                             text_is(reason_names[part->reason], finding->reason) &&
                             (!*finding->function || frame != ID_NONE);
        if (needs_samples && !is_seen && part->samples)
            continue;
        if (!match.part.ticks)
            match.part.activity = part->activity;
        if (is_seen && !match.part.samples)
            match.part = (struct part){part->activity, frame, part->reason, 0, match.part.ticks};
        match.part.ticks += part->ticks;
        match.part.samples += is_seen ? part->samples : 0;
        match.weighted_ticks += (double)part->ticks * (is_seen ? 1 : finding->cause_shares.at[place]) *
                                (part->samples ? 1 : UNSEEN_WEIGHT);
    }
    return match;
}

double explained_share(const struct origins *origins, size_t finding, const struct hop *hop)
{
    const enum flaw flaw = flaw_named(origins->saved->findings.at[finding].id);
    if (flaw != NO_FLAW)
        return !hop->number && hop->wait.flaw == flaw;
    return hop->weight * share_of_hop(hop, match_finding(origins, finding, hop).weighted_ticks);
}

/* The finding that has most of the hop's excess, or ID_NONE. */
static uint32_t main_finding(const struct origins *origins, const struct hop *hop)
{
    uint32_t best = ID_NONE;
    double most = 0;
    for (uint32_t finding = 0; finding < origins->saved->findings.count; finding++) {
        const struct match_of_finding match = match_finding(origins, finding, hop);
        if (2 * match.part.ticks > hop->excess && match.weighted_ticks > most) {
            most = match.weighted_ticks;
            best = finding;
        }
    }
    return best;
}

static void set_seen_function(struct result *parts, struct saved_origin *origin, const struct part *part)
{
    SET(&origin->site, reason, reason_names[part->reason]);
    SET(&origin->site, samples, part->samples);
    if (part->context == ID_NONE)
        return;
    struct saved_site *function = PUT(origin, function);
    SET(function, path, node_path(parts, node_of_context(&parts->trace->functions, part->context)));
    SET(function, source, context_source(parts, part->context));
    if (*function->source)
        SET(function, file, name_value(parts, parts->trace->definitions.contexts.at[part->context].file));
}

static void set_likely_function(const struct saved_result *saved, struct saved_origin *origin,
                                const char *reason, const char *name)
{
    const struct saved_excess *entry = excess_entry_of(saved, reason, name);
    if (!entry)
        return;
    SET(&origin->site, reason, entry->reason);
    if (!*name)
        return;
    struct saved_site *function = PUT(origin, function);
    SET(function, path, entry->path);
    SET(function, source, entry->source);
    SET(function, file, entry->file);
}

struct saved_origin origin_value(const struct origins *origins, struct result *parts, const struct hop *hop,
                                 uint32_t finding)
{
    const struct saved_result *saved = origins->saved;
    if (finding == ID_NONE || !match_finding(origins, finding, hop).part.ticks)
        finding = main_finding(origins, hop);
    const struct part part = finding == ID_NONE ? main_part(hop) : match_finding(origins, finding, hop).part;
    struct saved_origin origin = {.site = activity_value(parts, part.activity)};
    SET(&origin.site, seconds, seconds_value(parts, (double)part.ticks));
    SET(&origin, rank, rank_of(parts->trace, hop->wait.late_location));
    if (has_threads_or_streams(parts->trace))
        SET(&origin, thread, thread_number(parts->trace, hop->wait.late_location));
    SET(&origin, begin, moment_value(parts, hop->since));
    SET(&origin, end, moment_value(parts, hop->until));
    SET(&origin, share, share_of_hop(hop, (double)part.ticks));
    if (finding != ID_NONE)
        SET(&origin, finding, finding);

    const uint32_t index = id_map_get(&origins->causes, part.activity);
    const struct saved_site *cause = index == ID_NONE ? NULL : &saved->causes.at[index];
    if (part.samples)
        set_seen_function(parts, &origin, &part);
    else if (finding != ID_NONE)
        set_likely_function(saved, &origin, saved->findings.at[finding].reason,
                            saved->findings.at[finding].function);
    else if (cause && cause->functions.count && 2 * cause->functions.at->seconds > cause->seconds)
        set_likely_function(saved, &origin, cause->functions.at->reason, cause->functions.at->name);
    return origin;
}
