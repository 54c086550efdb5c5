#include "analyzer/compare/scaling.h"

#include "analyzer/compare/site_match.h"
#include "analyzer/model/queries.h"
#include "analyzer/report/call_tree.h"
#include "analyzer/report/phrase.h"
#include "analyzer/support/json_tree.h"
#include "common/diagnostics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NEGLIGIBLE_LOSS 1e-12

/* A new set of the executables' names or else of the program's own functions. */
static json_t *identity_of(const struct saved_result *run, bool by_name)
{
    json_t *names = json_object();
    EACH (name, &run->executables.names)
        if (by_name && **name)
            json_object_set_new(names, basename(*name), json_true());
    EACH (site, &run->profile)
        EACH (function, &site->path) {
            const char *name = *function;
            if (!by_name && strncmp(name, "MPI_", 4) != 0 && strcmp(name, "main") != 0 && *name != '(')
                json_object_set_new(names, name, json_true());
        }
    return names;
}

static bool is_same_program(const struct saved_result *a, const struct saved_result *b)
{
    const bool by_name = *phrase_programs(a).text && *phrase_programs(b).text;
    json_t *first = identity_of(a, by_name);
    json_t *second = identity_of(b, by_name);
    bool same = by_name ? json_equal(first, second) : !json_object_size(first) || !json_object_size(second);
    for (void *at = json_object_iter(first); at && !by_name; at = json_object_iter_next(first, at))
        same |= field(second, json_object_iter_key(at)) != NULL;
    json_decref(first);
    json_decref(second);
    return same;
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
    struct call_tree tree;
    json_t *sites; /* by node of the tree */
    bool split;    /* both runs are traces */
};

static json_t *new_site(const struct call_node *node)
{
    json_t *site = json_pack("{sfsf}", "inclusive", 0.0, "exclusive", 0.0);
    if (node->leaf) {
        copy_site(site, node->site);
        return site;
    }
    json_t *path = json_array();
    for (size_t i = 0; i < node->depth; i++)
        json_array_append(path, json_array_get(field(node->site->json, "path"), i));
    json_object_update_new(site, json_pack("{sosnss}", "path", path, "source", "kind", "region"));
    return site;
}

static json_t *loss_site(struct losses *losses, const struct saved_site *site)
{
    const size_t node = call_tree_add(&losses->tree, site);
    while (json_array_size(losses->sites) < losses->tree.nodes.count)
        json_array_append_new(losses->sites,
                              new_site(&losses->tree.nodes.at[json_array_size(losses->sites)]));
    return json_array_get(losses->sites, node);
}

static json_t *split_of(json_t *owner)
{
    if (!field(owner, "split"))
        json_object_set_new(owner, "split", json_object());
    return field(owner, "split");
}

static void add_part(json_t *scaling, json_t *site, const char *part, double loss)
{
    field_add(split_of(site), part, loss);
    field_add(split_of(scaling), part, loss);
}

static void add_run(json_t *scaling, struct losses *losses, const struct side *side)
{
    EACH (activity, &side->run->profile) {
        json_t *site = loss_site(losses, activity);
        const double loss = side->weight * main_thread_seconds(activity);
        const char *in_mpi = losses->split ? "transfer" : "mpi";
        field_add(site, "exclusive", loss);
        add_part(scaling, site, text_is(activity->kind, "mpi") ? in_mpi : "computation", loss);
    }
    EACH (entry, &side->run->patterns)
        EACH (call, &entry->sites) {
            if (!losses->split || !pattern_is_waiting(entry))
                break;
            json_t *site = loss_site(losses, call);
            const double loss = side->weight * call->seconds;
            add_part(scaling, site, entry->id, loss);
            add_part(scaling, site, "transfer", -loss);
        }
}

static void add_sites(json_t *scaling, const struct pair *pair, bool split)
{
    struct losses losses = {.sites = json_array(), .split = split};
    call_tree_start(&losses.tree);
    add_run(scaling, &losses, &pair->sides[0]);
    add_run(scaling, &losses, &pair->sides[1]);

    /* Ranks do not start and end together, so their activities need not fill the run. */
    const double rest = field_number(scaling, "loss") - list_sum(losses.sites, "exclusive");
    json_t *label = json_pack("{s[s]ss}", "path", "(other)", "kind", "other");
    allocation_list allocations = {0};
    const struct saved_site other = site_read(label, &allocations);
    if (fabs(rest) > NEGLIGIBLE_LOSS) {
        field_add(loss_site(&losses, &other), "exclusive", rest);
        add_part(scaling, loss_site(&losses, &other), "other", rest);
    }
    for (size_t node = json_array_size(losses.sites); node-- > 1;) {
        json_t *site = json_array_get(losses.sites, node);
        field_add(site, "inclusive", field_number(site, "exclusive"));
        field_add(json_array_get(losses.sites, losses.tree.nodes.at[node].parent), "inclusive",
                  field_number(site, "inclusive"));
    }
    json_array_remove(losses.sites, 0);
    list_sort(losses.sites, "exclusive");
    json_object_set_new(scaling, "sites", losses.sites);
    call_tree_free(&losses.tree);
    allocations_free(&allocations);
    json_decref(label);
}

/* Costs also hold the waiting between threads, which is no part of a rank's time. */
static double between_ranks(const struct saved_result *run)
{
    return thread_waiting(run) > 0 ? share_of(rank_waiting(run), run->seconds.waiting) : 1;
}

static json_t *cause_losses(const struct pair *pair)
{
    json_t *by_key = json_object();
    json_t *causes = json_array();
    for (const struct side *side = pair->sides; side < pair->sides + 2; side++)
        EACH (cause, &side->run->causes) {
            char *key = site_key(cause);
            if (!field(by_key, key)) {
                json_t *entry = json_pack(
                    "{so}", "ranks", json_string_nocheck(phrase_main_ranks(side->run, &cause->by_rank).text));
                copy_site(entry, cause);
                json_array_append(causes, entry);
                json_object_set_new(by_key, key, entry);
            }
            field_add(field(by_key, key), "loss", side->weight * between_ranks(side->run) * cause->seconds);
            free(key);
        }
    json_decref(by_key);
    list_sort(causes, "loss");
    return causes;
}

json_t *scaling_of(const run_table *runs, bool weak)
{
    const struct saved_result *smallest = TABLE_LAST(runs)->result;
    const struct pair pair = pair_of(runs->at[0].result, smallest, weak);
    json_t *scaling = json_pack("{siss}", "format", 1, "mode", weak ? "weak" : "strong");
    field_add(scaling, "loss", whole_loss(&pair));
    json_t *sizes = json_array();
    EACH (own, runs) {
        const struct saved_result *run = own->result;
        const struct pair step = pair_of(run, smallest, weak);
        json_t *size =
            json_pack("{sosIsfsb}", "folder", json_string_nocheck(own->folder), "ranks",
                      (json_int_t)run->ranks, "wall", run->seconds.wall, "complete", !is_incomplete(run));
        field_add(size, "loss", whole_loss(&step));
        field_add(size, "efficiency", 1 - whole_loss(&step));
        json_array_insert_new(sizes, 0, size);
    }
    json_object_set_new(scaling, "runs", sizes);
    const bool split = !result_is_profile(pair.sides[0].run) && !result_is_profile(smallest);
    add_sites(scaling, &pair, split);
    if (split)
        json_object_set_new(scaling, "causes", cause_losses(&pair));
    return scaling;
}
