#include "analyzer/model/result.h"

#include "analyzer/support/allocate.h"
#include "analyzer/support/phrase.h"
#include "common/diagnostics.h"

#include <stdint.h>
#include <stdlib.h>

enum { REPORT_FORMAT = 1 };

/* Each reader below takes NULL for an absent value, always fills in all of `out`, and is false after a fault.
 */
struct reading {
    allocation_list *allocations;
    bool needs_nothing;  /* in the object at hand */
    const char *wanted;  /* at the first fault */
    struct phrase place; /* of that, built from the inside out */
};

static bool fits(struct reading *reading, const json_t *json, bool holds, const char *wanted)
{
    if (!json || holds || reading->wanted)
        return true;
    reading->wanted = wanted;
    return false;
}

static bool read_time(struct reading *reading, const json_t *json, double *out)
{
    *out = json_number_value(json);
    return fits(reading, json, json_is_number(json), "not a number");
}

static bool read_number(struct reading *reading, const json_t *json, double *out)
{
    *out = json_number_value(json);
    return fits(reading, json, json_is_number(json) && *out >= 0, "not a number of 0 or more");
}

static bool read_index(struct reading *reading, const json_t *json, size_t *out)
{
    const double number = json_number_value(json);
    const bool holds = json_is_number(json) && number >= 0 && number <= UINT32_MAX;
    *out = holds ? (size_t)number : 0;
    return fits(reading, json, holds, "not a number from 0 to 2^32");
}

static bool read_truth(struct reading *reading, const json_t *json, bool *out)
{
    *out = json_is_true(json);
    return fits(reading, json, json_is_boolean(json), "not true or false");
}

static bool read_text(struct reading *reading, const json_t *json, saved_text *out)
{
    *out = json_is_string(json) ? json_string_value(json) : "";
    return fits(reading, json, json_is_string(json), "not a string");
}

static bool read_named_numbers(struct reading *reading, const json_t *json, saved_named_numbers *out)
{
    bool holds = json_is_object(json);
    for (void *at = json_object_iter((json_t *)json); at; at = json_object_iter_next((json_t *)json, at))
        holds &= json_is_number(json_object_iter_value(at));
    *out = json;
    return fits(reading, json, holds, "not an object of numbers");
}

static void *new_items(struct reading *reading, size_t count, size_t size)
{
    if (count)
        TABLE_PUSH(reading->allocations, allocate(count, size));
    return count ? *TABLE_LAST(reading->allocations) : NULL;
}

static bool fault_in_item(struct reading *reading, size_t index)
{
    reading->place = phrase("[%zu]%s", index, reading->place.text);
    return false;
}

static bool fault_in_field(struct reading *reading, const char *key)
{
    reading->place = phrase(".%s%s", key, reading->place.text);
    return false;
}

static const json_t *member_of(const json_t *object, const char *key)
{
    const json_t *member = json_object_get(object, key);
    return json_is_null(member) ? NULL : member;
}

static bool read_code(struct reading *reading, const json_t *json, struct saved_site *out);

#define LIST_READER(list, item)                                                                          \
    static __attribute__((unused)) bool read_##list(struct reading *reading, const json_t *json,         \
                                                    saved_##list *out)                                   \
    {                                                                                                    \
        bool sound = fits(reading, json, json_is_array(json), "not a list");                             \
        out->count = json_array_size(json);                                                              \
        out->at = new_items(reading, out->count, sizeof(saved_##item));                                  \
        for (size_t i = 0; i < out->count; i++)                                                          \
            sound &=                                                                                     \
                read_##item(reading, json_array_get(json, i), &out->at[i]) || fault_in_item(reading, i); \
        return sound;                                                                                    \
    }

#define READ_FIELD(type, key)        \
    member = member_of(json, #key);  \
    out->has_##key = member != NULL; \
    sound &= read_##type(reading, member, &out->key) || fault_in_field(reading, #key);
#define READ_NEEDED(type, key) \
    READ_FIELD(type, key)      \
    sound &=                   \
        fits(reading, json, member || reading->needs_nothing, "missing") || fault_in_field(reading, #key);
#define OBJECT_READER(name)                                                                                  \
    static bool read_##name(struct reading *reading, const json_t *json, saved_##name *out)                  \
    {                                                                                                        \
        const json_t *member;                                                                                \
        bool sound = fits(reading, json, json_is_object(json), "not an object");                             \
        out->json = json;                                                                                    \
        SCHEMA_##name(READ_FIELD, READ_NEEDED, sound &= read_code(reading, json, &out->site);) return sound; \
    }                                                                                                        \
    LIST_READER(name##_list, name)

LIST_READER(numbers, number)
LIST_READER(numbers_list, numbers)
LIST_READER(texts, text)
SAVED_OBJECTS(OBJECT_READER)

static bool read_code(struct reading *reading, const json_t *json, struct saved_site *out)
{
    reading->needs_nothing = true;
    const bool sound = read_site(reading, json, out);
    reading->needs_nothing = false;
    return sound;
}

struct saved_site site_read(const json_t *tree, allocation_list *allocations)
{
    struct saved_site site;
    read_code(&(struct reading){.allocations = allocations}, tree, &site);
    return site;
}

void allocations_free(allocation_list *allocations)
{
    TABLE_EACH (allocation, allocations)
        free(*allocation);
    TABLE_FREE(allocations);
}

struct owned_result {
    struct saved_result result;
    allocation_list allocations;
};

struct saved_result *result_read(json_t *tree, const char *file)
{
    struct owned_result *owned = allocate(1, sizeof *owned);
    struct reading reading = {.allocations = &owned->allocations};
    const bool sound = read_result(&reading, tree, &owned->result);
    const double format = json_number_value(json_object_get(tree, "format"));
    if (!file)
        return &owned->result;
    if (format > REPORT_FORMAT)
        say("%s has format %g, which needs a newer Tarry", file, format);
    else if (format != REPORT_FORMAT || !owned->result.ranks || owned->result.ranks > INT32_MAX)
        say("%s is not a result of 'tarry analyze': it lacks the format or the ranks", file);
    else if (!sound)
        say("%s is damaged: %s is %s; 'tarry analyze' writes a new one", file, reading.place.text + 1,
            reading.wanted);
    else
        return &owned->result;
    result_free(&owned->result);
    return NULL;
}

void result_free(struct saved_result *result)
{
    if (!result)
        return;
    allocations_free(&((struct owned_result *)result)->allocations);
    json_decref((json_t *)result->json);
    free(result);
}
