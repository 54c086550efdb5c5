/* Structs that are JSON objects too, with one checked reader and one writer.
 *
 * SCHEMA_NAME(FIELD, NEEDED, PART) lists the fields of `struct saved_NAME`, each as (type, key):
 *   FIELD   may be absent or null. It is written only after SET, ADD, PUT or SET_NULL.
 *   NEEDED  is always written, and the reader insists on it.
 *   PART    is another record, whose fields stand in this same object.
 * A type is one of those below, a record's NAME, or NAME_list. Beside each member stand `has_KEY` and
 * `null_KEY`. What is absent or null reads as 0, "" or an empty list. Records own nothing: their lists and
 * texts lie in a pool, or in the tree that was read. */
#pragma once

#include "analyzer/support/phrase.h"
#include "analyzer/support/pool.h"
#include "analyzer/support/ranking.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

enum shape_kind {
    SHAPE_NUMBER,
    SHAPE_SIGNED,
    SHAPE_INDEX,
    SHAPE_TRUTH,
    SHAPE_TEXT,
    SHAPE_LIST, /* from here on, they hold other values */
    SHAPE_NAMED,
    SHAPE_RECORD
};

struct shape_field {
    const struct shape *shape;
    const char *key;          /* NULL for a PART */
    size_t offset, has, null; /* of the member and its flags */
    bool needed;
};

/* Describes the type saved_NAME, and is called shape_NAME. */
struct shape {
    enum shape_kind kind;
    size_t size;
    const struct shape *item;                  /* of a list */
    const struct shape_field *(*fields)(void); /* of a record; the last has no shape */
    bool needs_nothing;                        /* NEEDED counts as FIELD */
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declarators
#define DECLARE_LIST(list, item)  \
    typedef struct saved_##list { \
        saved_##item *at;         \
        size_t count, capacity;   \
    } saved_##list;               \
    extern const struct shape shape_##list;
#define DEFINE_LIST(list, of) \
    const struct shape shape_##list = {SHAPE_LIST, sizeof(saved_##list), .item = &shape_##of};

/* A list that is written as an object, with the names for keys. */
#define DECLARE_NAMED(list, type)       \
    typedef struct saved_named_##type { \
        saved_text name;                \
        saved_##type value;             \
    } saved_named_##type;               \
    DECLARE_LIST(list, named_##type)
#define DEFINE_NAMED(list, type)                                                             \
    _Static_assert(offsetof(saved_named_##type, value) == sizeof(saved_text), "no padding"); \
    const struct shape shape_##list = {SHAPE_NAMED, sizeof(saved_##list), .item = &shape_##type};

#define RECORD_MEMBER(type, key) \
    saved_##type key;            \
    bool has_##key, null_##key;
#define RECORD_PART(type, member) saved_##type member;
#define DECLARE_RECORD(name)                                     \
    typedef struct saved_##name {                                \
        SCHEMA_##name(RECORD_MEMBER, RECORD_MEMBER, RECORD_PART) \
    } saved_##name;                                              \
    extern const struct shape shape_##name;                      \
    DECLARE_LIST(name##_list, name)

#define DESCRIBE(type, key, needed)                                                                         \
    {&shape_##type, #key, offsetof(record, key), offsetof(record, has_##key), offsetof(record, null_##key), \
     needed},
#define DESCRIBE_FIELD(type, key) DESCRIBE(type, key, false)
#define DESCRIBE_NEEDED(type, key) DESCRIBE(type, key, true)
#define DESCRIBE_PART(type, member) {&shape_##type, .offset = offsetof(record, member)},
/* The function is only there to give `record` a scope. */
#define DEFINE_RECORD(name)                                                                             \
    static const struct shape_field *fields_of_##name(void)                                             \
    {                                                                                                   \
        typedef saved_##name record;                                                                    \
        static const struct shape_field fields[] = {                                                    \
            SCHEMA_##name(DESCRIBE_FIELD, DESCRIBE_NEEDED, DESCRIBE_PART){0}};                          \
        return fields;                                                                                  \
    }                                                                                                   \
    const struct shape shape_##name = {SHAPE_RECORD, sizeof(saved_##name), .fields = fields_of_##name}; \
    DEFINE_LIST(name##_list, name)

/* Marks a field as present, and gives its address. */
#define PUT(record, key) ((record)->has_##key = true, &(record)->key)
#define SET(record, key, ...) (*PUT(record, key) = (__VA_ARGS__))
#define ADD(record, key, amount) (*PUT(record, key) += (amount))
#define SET_NULL(record, key) ((record)->null_##key = true)
#define SET_OR_NULL(record, key, is_known, value) \
    ((is_known) ? (void)SET(record, key, value) : (void)SET_NULL(record, key))
#define COPY(to, from, key) \
    ((to)->key = (from)->key, (to)->has_##key = (from)->has_##key, (to)->null_##key = (from)->null_##key)

/* A list's items move when it outgrows its room. What it leaves stays in the pool, so reserve long ones. */
#define RESERVE(pool, list, wanted) list_reserve(pool, list, wanted, sizeof *(list)->at)
#define APPEND(pool, list, ...)                                      \
    do {                                                             \
        __typeof__(*(list)) *appended_to = (list);                   \
        const __typeof__(*appended_to->at) appended = (__VA_ARGS__); \
        RESERVE(pool, appended_to, appended_to->count + 1);          \
        appended_to->at[appended_to->count++] = appended;            \
    } while (0)

/* Also declares ITEM_index. */
#define EACH(item, list)                                                         \
    for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0) \
        for (const __typeof__(*(list)->at) *item;                                \
             item##_index < (list)->count && (item = &(list)->at[item##_index]); item##_index++)

/* By `value`, an expression in `item`, largest first; ties keep their order. */
#define SORT_FALLING(item, list, value)                       \
    do {                                                      \
        ranking order = {0};                                  \
        EACH (item, list)                                     \
            ranking_add(&order, item, value);                 \
        list_reorder((list)->at, sizeof *(list)->at, &order); \
    } while (0)
// NOLINTEND(bugprone-macro-parentheses)

void list_reserve(struct pool *pool, void *list, size_t wanted, size_t item_size);
/* Frees `order`. */
void list_reorder(void *items, size_t item_size, ranking *order);

typedef double saved_number; /* 0 or more */
typedef double saved_signed;
typedef size_t saved_index; /* a rank or the like */
typedef bool saved_truth;
typedef const char *saved_text;
extern const struct shape shape_number, shape_signed, shape_index, shape_truth, shape_text;
DECLARE_LIST(numbers, number)
DECLARE_LIST(numbers_list, numbers)
DECLARE_LIST(texts, text)
DECLARE_NAMED(named_numbers, signed)

/* 0 beyond the end. */
static inline double number_at(const struct saved_numbers *numbers, size_t index)
{
    return index < numbers->count ? numbers->at[index] : 0;
}

/* 0 for a name that is not there. */
double named_number(const saved_named_numbers *numbers, const char *name);
void named_add(struct pool *pool, saved_named_numbers *numbers, const char *name, double amount);

struct misfit {
    const char *wanted;  /* such as "not a list" */
    struct phrase place; /* such as ".causes[3].path" */
};

/* Fills in all of `value` even after a fault, the first of which it describes in `misfit`. Unknown fields are
 * skipped. Texts point into `json`. */
bool record_read(const struct shape *shape, void *value, const json_t *json, struct pool *pool,
                 struct misfit *misfit);
/* A new tree. */
json_t *record_write(const struct shape *shape, const void *value);
/* What put_json makes of that tree, which for a million ranks would not fit into memory. */
void record_print(FILE *out, const struct shape *shape, const void *value);
/* Calls `visit` for every record in `value`, itself included. */
typedef void record_visitor(const struct shape *shape, void *record, void *context);
void record_walk(const struct shape *shape, void *value, record_visitor *visit, void *context);
/* Turns the texts that were never set from NULL into "". What was filled in needs this before it is used. */
void record_finish(const struct shape *shape, void *value);
