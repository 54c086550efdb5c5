#include "analyzer/compare/scaling.h"

#include "analyzer/compare/function_match.h"
#include "analyzer/compare/site_match.h"
#include "analyzer/model/queries.h"
#include "analyzer/phrases/phrases.h"
#include "analyzer/report/call_tree.h"
#include "analyzer/support/mpi_names.h"
#include "common/diagnostics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NEGLIGIBLE_LOSS 1e-12

SCALING_RECORDS(DEFINE_RECORD)

/* A new set of the executables' names or else of the program's own functions. */
static struct string_table identity_of(const struct saved_result *run, bool by_name)
{
    struct string_table names = {0};
    EACH (name, &run->executables.names)
        if (by_name && **name)
            key_number(&names, basename(*name));
    EACH (site, &run->profile)
        EACH (function, &site->path) {
            const char *name = *function;
            if (!by_name && !is_mpi_name(name) && strcmp(name, "main") != 0 && *name != '(')
                key_number(&names, name);
        }
    return names;
}

static bool is_same_program(const struct saved_result *a, const struct saved_result *b)
{
    const bool by_name = *phrase_programs(a).text && *phrase_programs(b).text;
    struct string_table first = identity_of(a, by_name), second = identity_of(b, by_name);
    const size_t in_first = first.strings.count, in_second = second.strings.count;
    size_t shared = 0;
    EACH (name, &first.strings)
        shared += string_table_find_bytes(&second, name->bytes, name->length) != ID_NONE;
    string_table_free(&first);
    string_table_free(&second);
    return by_name ? shared == in_first && shared == in_second : shared || !in_first || !in_second;
}

bool scaling_check(const run_table *runs, bool any_program)
{
    TABLE_EACH (own, runs) {
        const bool is_last = own == TABLE_LAST(runs);
        const struct saved_result *run = own->result, *next = own[!is_last].result;
        const char *folder = own->folder;
        if (!run->profile.count || !(recorded_wall(run) > 0))
            say("%s has no profile of its time to compare; analyze that run again", folder);
        else if (!is_last && next->ranks == run->ranks)
            say("%s and %s both have %zu ranks: scaling needs different sizes, and 'tarry diff' compares "
                "equal ones",
                folder, own[1].folder, run->ranks);
        else if (!is_last && !any_program && !is_same_program(run, next))
            say("%s and %s are runs of different programs%s; --force compares them anyway", folder,
                own[1].folder,
                *phrase_programs(run).text && *phrase_programs(next).text
                    ? phrase(" (%s and %s)", phrase_programs(run).text, phrase_programs(next).text).text
                    : ", with no function in common");
        else
            continue;
        return false;
    }
    return true;
}

/* A run, and the factor that turns its seconds, summed over ranks, into their part of a loss. */
struct side {
    const struct saved_result *run;
    double weight;
};

struct pair {
    struct side sides[2]; /* the larger run, then the smaller */
};

static struct pair pair_of(const struct saved_result *large, const struct saved_result *small, bool weak)
{
    const double q = reported_ranks(large);
    const double p = reported_ranks(small);
    const double wall = recorded_wall(large);
    return (struct pair){{{large, 1 / (q * wall)}, {small, -1 / ((weak ? p : q) * wall)}}};
}

static double whole_loss(const struct pair *pair)
{
    double loss = 0;
    for (const struct side *side = pair->sides; side < pair->sides + 2; side++)
        loss += side->weight * recorded_wall(side->run) * reported_ranks(side->run);
    return loss;
}

struct losses {
    struct pool *pool;
    struct saved_scaling *scaling; /* until they are sorted, its `sites` are by node of the tree */
    struct call_tree tree;
    bool split; /* both runs are traces */
};

static saved_code code_of_node(const struct call_node *node)
{
    if (node->leaf)
        return code_of(node->site);
    saved_code code = {0};
    SET(&code, path, (struct saved_texts){.at = node->site->path.at, .count = node->depth});
    if (node->site->roles.count >= node->depth)
        SET(&code, roles, (struct saved_texts){.at = node->site->roles.at, .count = node->depth});
    SET_NULL(&code, source);
    SET(&code, kind, "region");
    return code;
}

/* It moves at the next call. */
static struct saved_site_loss *loss_site(struct losses *losses, const struct saved_site *site)
{
    struct saved_site_loss_list *sites = &losses->scaling->sites;
    const size_t node = call_tree_add(&losses->tree, site);
    while (sites->count <= node)
        APPEND(losses->pool, sites,
               (struct saved_site_loss){.code = code_of_node(&losses->tree.nodes.at[sites->count])});
    return &sites->at[node];
}

static void add_part(struct losses *losses, struct saved_site_loss *site, const char *part, double loss)
{
    named_add(losses->pool, PUT(site, split), part, loss);
    named_add(losses->pool, &losses->scaling->split, part, loss);
}

static void add_run(struct losses *losses, const struct side *side)
{
    EACH (activity, &side->run->profile) {
        struct saved_site_loss *site = loss_site(losses, activity);
        const double loss = side->weight * main_thread_seconds(activity);
        const char *in_mpi = losses->split ? "transfer" : "mpi";
        site->exclusive += loss;
        add_part(losses, site,
                 text_is(activity->kind, "mpi")           ? in_mpi
                 : text_is(activity->kind, "device_call") ? "device"
                                                          : "computation",
                 loss);
    }
    EACH (entry, &side->run->patterns)
        EACH (call, &entry->sites) {
            if (!losses->split || !pattern_is_waiting(entry))
                break;
            struct saved_site_loss *site = loss_site(losses, call);
            const double loss = side->weight * call->seconds;
            add_part(losses, site, entry->id, loss);
            add_part(losses, site, "transfer", -loss);
        }
}

static void add_sites(struct pool *pool, struct saved_scaling *scaling, const struct pair *pair, bool split)
{
    struct losses losses = {.pool = pool, .scaling = scaling, .split = split};
    struct saved_site_loss_list *sites = &scaling->sites;
    call_tree_start(&losses.tree);
    APPEND(pool, sites, (struct saved_site_loss){0});
    add_run(&losses, &pair->sides[0]);
    add_run(&losses, &pair->sides[1]);

    /* Ranks do not start and end together, so their activities need not fill the run. */
    double placed = 0;
    EACH (site, sites)
        placed += site->exclusive;
    const double rest = scaling->loss - placed;
    struct saved_site other = {0};
    APPEND(pool, PUT(&other, path), "(other)");
    SET(&other, kind, "other");
    record_finish(&shape_site, &other);
    if (fabs(rest) > NEGLIGIBLE_LOSS) {
        struct saved_site_loss *site = loss_site(&losses, &other);
        site->exclusive += rest;
        add_part(&losses, site, "other", rest);
    }
    for (size_t node = sites->count; node-- > 1;) {
        sites->at[node].inclusive += sites->at[node].exclusive;
        sites->at[losses.tree.nodes.at[node].parent].inclusive += sites->at[node].inclusive;
    }
    /* The root is no site. */
    *sites = (struct saved_site_loss_list){.at = sites->at + 1, .count = sites->count - 1};
    SORT_FALLING(site, sites, site->exclusive);
    call_tree_free(&losses.tree);
}

/* Costs also hold the waiting between threads, which is no part of a rank's time. */
static double between_ranks(const struct saved_result *run)
{
    return thread_waiting(run) > 0 ? share_of(rank_waiting(run), run->seconds.waiting) : 1;
}

static struct saved_cause_loss_list cause_losses(struct pool *pool, const struct pair *pair)
{
    struct string_table keys = {0};
    struct saved_cause_loss_list causes = {0};
    for (const struct side *side = pair->sides; side < pair->sides + 2; side++)
        EACH (cause, &side->run->causes) {
            char *key = site_key(cause);
            const size_t number = key_number(&keys, key);
            free(key);
            while (number >= causes.count)
                APPEND(pool, &causes,
                       (struct saved_cause_loss){
                           .ranks = pool_text(pool, phrase_main_ranks(side->run, &cause->by_rank).text),
                           .code = code_of(cause)});
            causes.at[number].loss += side->weight * between_ranks(side->run) * cause->seconds;
        }
    string_table_free(&keys);
    SORT_FALLING(cause, &causes, cause->loss);
    return causes;
}

static struct saved_function_loss_list function_losses(struct pool *pool, const struct pair *pair)
{
    const struct side *large = &pair->sides[0], *small = &pair->sides[1];
    /* Samples are of all threads, so a loss is a share of all threads' time. */
    const double threads = large->weight * all_thread_seconds(large->run);
    function_gaps gaps = find_function_gaps(pool, (const struct saved_result *[]){small->run, large->run},
                                            (double[]){small->weight / threads, large->weight / threads});
    struct saved_function_loss_list functions = {0};
    TABLE_EACH (gap, &gaps) {
        struct saved_function_loss function = {.name = gap->name,
                                               .loss = gap->gap,
                                               .noise = gap->noise,
                                               .small_seconds = gap->seconds[0],
                                               .large_seconds = gap->seconds[1]};
        SET_OR_NULL(&function, source, *gap->source, gap->source);
        APPEND(pool, &functions, function);
    }
    TABLE_FREE(&gaps);
    SORT_FALLING(function, &functions, function->loss);
    return functions;
}

struct saved_scaling scaling_of(struct pool *pool, const run_table *runs, bool weak)
{
    const struct saved_result *smallest = TABLE_LAST(runs)->result;
    const struct pair pair = pair_of(runs->at[0].result, smallest, weak);
    struct saved_scaling scaling = {.format = 1, .mode = weak ? "weak" : "strong", .loss = whole_loss(&pair)};
    for (size_t i = runs->count; i--;) {
        const struct saved_result *run = runs->at[i].result;
        const struct pair step = pair_of(run, smallest, weak);
        APPEND(pool, &scaling.runs,
               (struct saved_scaled_run){.folder = runs->at[i].folder,
                                         .ranks = (double)run->ranks,
                                         .wall = run->seconds.wall,
                                         .complete = !is_incomplete(run),
                                         .loss = whole_loss(&step),
                                         .efficiency = 1 - whole_loss(&step)});
    }
    const bool split = !result_is_profile(pair.sides[0].run) && !result_is_profile(smallest);
    add_sites(pool, &scaling, &pair, split);
    if (split)
        SET(&scaling, causes, cause_losses(pool, &pair));
    if (pair.sides[0].run->functions.count && smallest->functions.count)
        SET(&scaling, functions, function_losses(pool, &pair));
    record_finish(&shape_scaling, &scaling);
    return scaling;
}
