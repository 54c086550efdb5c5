#include "analyzer/report/call_tree.h"

#include "analyzer/model/queries.h"
#include "analyzer/support/allocate.h"

#include <stdlib.h>

/* `name` tells the node from its siblings. */
static size_t find_child(struct call_tree *tree, const char *name, struct call_node node)
{
    char *key = format_text("%zu %d %s", node.parent, node.leaf, name);
    size_t id = (size_t)json_integer_value(json_object_get(tree->index, key));
    if (!id) {
        id = tree->nodes.count;
        json_object_set_new_nocheck(tree->index, key, json_integer((json_int_t)id));
        TABLE_PUSH(&tree->nodes, node);
        struct call_node *parent = &tree->nodes.at[node.parent];
        *(parent->last_child ? &tree->nodes.at[parent->last_child].next_sibling : &parent->first_child) = id;
        parent->last_child = id;
    }
    free(key);
    return id;
}

void call_tree_start(struct call_tree *tree)
{
    *tree = (struct call_tree){.index = json_object()};
    TABLE_PUSH(&tree->nodes, (struct call_node){0});
}

size_t call_tree_add(struct call_tree *tree, const struct saved_site *site)
{
    const struct saved_texts *path = &site->path;
    const size_t length = path->count;
    const bool region = text_is(site->kind, "region") && length;
    const bool between = text_is(site->kind, "between");
    size_t node = 0;
    for (size_t depth = 1; depth + (region || between ? 0 : 1) <= length; depth++)
        node = find_child(tree, path->at[depth - 1],
                          (struct call_node){.parent = node, .depth = depth, .site = site});
    if (region)
        return node;
    char *name = format_text("%s\n%s\n%s\n%s\n%s", between ? "" : site_function(site, 0), site->source,
                             site->source_end, site->after, site->before);
    node = find_child(tree, name,
                      (struct call_node){.parent = node, .depth = length, .site = site, .leaf = true});
    free(name);
    return node;
}

const char *call_node_function(const struct call_node *node)
{
    return node->depth ? node->site->path.at[node->depth - 1] : "";
}

void call_tree_free(struct call_tree *tree)
{
    TABLE_FREE(&tree->nodes);
    json_decref(tree->index);
    tree->index = NULL;
}
