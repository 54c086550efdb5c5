#include "analyzer/report/call_tree.h"

#include "analyzer/model/fields.h"
#include "analyzer/support/allocate.h"

#include <stdlib.h>

/* `name` tells the node from its siblings. */
static size_t find_child(struct call_tree *tree, const char *name, struct call_node node)
{
    char *key = format_text("%zu %d %s", node.parent, node.leaf, name);
    size_t id = count_of(field(tree->index, key));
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

size_t call_tree_add(struct call_tree *tree, const json_t *site)
{
    const json_t *path = field(site, "path");
    const size_t length = json_array_size(path);
    const bool region = field_is(site, "kind", "region") && length;
    const bool between = field_is(site, "kind", "between");
    size_t node = 0;
    for (size_t depth = 1; depth + (region || between ? 0 : 1) <= length; depth++)
        node = find_child(tree, value_text(json_array_get(path, depth - 1)),
                          (struct call_node){.parent = node, .depth = depth, .site = site});
    if (region)
        return node;
    char *name =
        format_text("%s\n%s\n%s\n%s\n%s", between ? "" : site_function(site, 0), field_text(site, "source"),
                    field_text(site, "source_end"), field_text(site, "after"), field_text(site, "before"));
    node = find_child(tree, name,
                      (struct call_node){.parent = node, .depth = length, .site = site, .leaf = true});
    free(name);
    return node;
}

const char *call_node_function(const struct call_node *node)
{
    return node->depth ? value_text(json_array_get(field(node->site, "path"), node->depth - 1)) : "";
}

void call_tree_free(struct call_tree *tree)
{
    TABLE_FREE(&tree->nodes);
    json_decref(tree->index);
    tree->index = NULL;
}
