/* A result as structs: `struct saved_NAME` for each object of schema.h, with a member for each field and a
 * `has_` flag beside it. What is absent reads as 0, "" or an empty list. Texts belong to the tree that was
 * read. */
#pragma once

#include "analyzer/model/schema.h"
#include "analyzer/support/table.h"

#include <jansson.h>
#include <stdbool.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declarators
#define SAVED_LIST(list, item) \
    typedef struct list {      \
        item *at;              \
        size_t count;          \
    } list;

typedef double saved_number, saved_time;
typedef size_t saved_index;
typedef bool saved_truth;
typedef const char *saved_text;
typedef const json_t *saved_named_numbers; /* see named_number */
typedef struct saved_site saved_code;
SAVED_LIST(saved_numbers, double)
SAVED_LIST(saved_numbers_list, saved_numbers)
SAVED_LIST(saved_texts, saved_text)

#define SAVED_MEMBER(type, key) \
    saved_##type key;           \
    bool has_##key;
/* `json` is the object that it was read from. */
#define SAVED_STRUCT(name)                                                 \
    typedef struct saved_##name {                                          \
        const json_t *json;                                                \
        SCHEMA_##name(SAVED_MEMBER, SAVED_MEMBER, struct saved_site site;) \
    } saved_##name;                                                        \
    SAVED_LIST(saved_##name##_list, saved_##name)
SAVED_OBJECTS(SAVED_STRUCT) // NOLINT(clang-analyzer-optin.performance.Padding)

/* Also declares ITEM_index. */
#define EACH(item, list)                                                         \
    for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0) \
        for (const __typeof__(*(list)->at) *item;                                \
             item##_index < (list)->count && (item = &(list)->at[item##_index]); item##_index++)
// NOLINTEND(bugprone-macro-parentheses)

/* Takes over the tree. NULL after saying which field of `file` is wrong; unknown fields are allowed. A tree
 * that was just made has no `file`, and is never refused. */
struct saved_result *result_read(json_t *tree, const char *file);
/* Takes NULL too. */
void result_free(struct saved_result *result);

/* What lists were allocated in. All zeros is empty. */
typedef TABLE(void *) allocation_list;
/* For a site in another tree; what is wrong in it reads as absent. It lasts until allocations_free. */
struct saved_site site_read(const json_t *tree, allocation_list *allocations);
void allocations_free(allocation_list *allocations);

static inline double named_number(saved_named_numbers numbers, const char *name)
{
    return json_number_value(json_object_get(numbers, name));
}

/* 0 beyond the end. */
static inline double number_at(const struct saved_numbers *numbers, size_t index)
{
    return index < numbers->count ? numbers->at[index] : 0;
}
