/* Chooses how deep in the call tree to put the blame: at the innermost function that holds an excess as a
 * whole. One that calls MPI is a time step or the like, and says nothing, so the search always goes on into
 * its callees. */
#include "analyzer/causes/weights.h"

/* Shares of a function's excess: what makes a callee large, what the large ones must hold for the search to
 * go on, and what may be left beside a single one. */
#define LARGE_CALLEE 0.2
#define HELD_BY_LARGE 0.5
#define SMALL_REST 0.15
/* A part is even when its excess per tick is below this share of another's. */
#define EVEN 0.5
#define NOTABLE_REST 0.1 /* of a function's time */

struct subtree {
    struct sides all, large; /* the second sums its large callees */
    uint32_t large_count;
    bool is_large, is_divided;
};

static void add(struct sides *sum, struct sides part)
{
    sum->late += part.late;
    sum->waiter += part.waiter;
}

static bool is_even_beside(struct sides part, struct sides other)
{
    return excess_of(part) * other.late < EVEN * excess_of(other) * part.late;
}

static bool is_held_by_callees(const struct subtree *tree)
{
    const struct sides rest = {tree->all.late - tree->large.late, tree->all.waiter - tree->large.waiter};
    const double excess = excess_of(tree->all);
    return tree->large_count && excess_of(tree->large) >= HELD_BY_LARGE * excess &&
           ((tree->large_count == 1 && excess_of(rest) < SMALL_REST * excess) ||
            (rest.late >= NOTABLE_REST * tree->all.late && is_even_beside(rest, tree->large)));
}

static void choose_for_reason(const struct functions *functions, const struct sides *own, uint32_t *chosen,
                              enum reason reason)
{
    const struct function_node *nodes = functions->nodes.at;
    TABLE(struct subtree) trees = {0};
    TABLE_ZEROS(&trees, functions->nodes.count);
    for (uint32_t node = (uint32_t)trees.count; --node;) {
        add(&trees.at[node].all, own[place_of(node, reason)]);
        add(&trees.at[nodes[node].parent].all, trees.at[node].all);
    }
    for (uint32_t node = 1; node < trees.count; node++) {
        struct subtree *tree = &trees.at[node], *caller = &trees.at[nodes[node].parent];
        const bool loses_name = functions->all.at[nodes[node].function].is_unnamed &&
                                !functions->all.at[nodes[nodes[node].parent].function].is_unnamed;
        tree->is_large = excess_of(caller->all) > 0 &&
                         excess_of(tree->all) >= LARGE_CALLEE * excess_of(caller->all) &&
                         !is_even_beside(tree->all, caller->all) && !loses_name;
        caller->large_count += tree->is_large;
        if (tree->is_large)
            add(&caller->large, tree->all);
    }
    trees.at[ROOT_NODE].is_divided = true;
    for (uint32_t node = 1; node < trees.count; node++) {
        const uint32_t parent = nodes[node].parent;
        const bool stands_alone =
            trees.at[parent].is_divided &&
            (trees.at[node].is_large || functions->all.at[nodes[parent].function].calls_mpi);
        chosen[place_of(node, reason)] = stands_alone ? node : chosen[place_of(parent, reason)];
        trees.at[node].is_divided = stands_alone && (functions->all.at[nodes[node].function].calls_mpi ||
                                                     is_held_by_callees(&trees.at[node]));
    }
    TABLE_FREE(&trees);
}

void choose_functions(const struct functions *functions, const struct sides *own, uint32_t *chosen)
{
    for (enum reason reason = 0; reason < SAMPLED_REASONS; reason++)
        choose_for_reason(functions, own, chosen, reason);
}
