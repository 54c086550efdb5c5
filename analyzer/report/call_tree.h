/* The tree that a set of sites forms. Functions and instrumented regions are its branches. An MPI call is a
 * leaf per source line, and so is the computation between two calls. */
#pragma once

#include "analyzer/model/result.h"
#include "analyzer/support/table.h"

#include <stdbool.h>

struct call_node {
    size_t parent, first_child, last_child, next_sibling; /* 0 for none; the root is nobody's child */
    size_t depth;                                         /* how much of the path leads here */
    const struct saved_site *site;                        /* borrowed: the first that reached this node */
    bool leaf; /* stands for `site` itself, not for a function on its path */
};

/* Node 0 is the root, and a parent comes before its children. */
struct call_tree {
    TABLE(struct call_node) nodes;
    json_t *index;
};

void call_tree_start(struct call_tree *tree);
/* The site's node, which is made if it is new. */
size_t call_tree_add(struct call_tree *tree, const struct saved_site *site);
/* The function of a branch, or of an MPI call. */
const char *call_node_function(const struct call_node *node);
void call_tree_free(struct call_tree *tree);
