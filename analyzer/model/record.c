#include "analyzer/model/record.h"

#include "analyzer/model/json_writer.h"
#include "analyzer/support/allocate.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

const struct shape shape_number = {SHAPE_NUMBER, .size = sizeof(saved_number)};
const struct shape shape_signed = {SHAPE_SIGNED, .size = sizeof(saved_signed)};
const struct shape shape_index = {SHAPE_INDEX, .size = sizeof(saved_index)};
const struct shape shape_truth = {SHAPE_TRUTH, .size = sizeof(saved_truth)};
const struct shape shape_text = {SHAPE_TEXT, .size = sizeof(saved_text)};
DEFINE_LIST(numbers, number)
DEFINE_LIST(numbers_list, numbers)
DEFINE_LIST(texts, text)
DEFINE_NAMED(named_numbers, signed)

/* The layout of every list. */
struct __attribute__((may_alias)) any_list {
    char *at;
    size_t count, capacity;
};

static size_t item_size_of(const struct shape *list)
{
    return list->item->size + (list->kind == SHAPE_NAMED ? sizeof(saved_text) : 0);
}

/* Of a named item, the value; its name stands just before that. */
static void *item_at(const struct shape *shape, const struct any_list *list, size_t index)
{
    return list->at + (index + 1) * item_size_of(shape) - shape->item->size;
}

void list_reserve(struct pool *pool, void *list, size_t wanted, size_t item_size)
{
    struct any_list *own = list;
    if (wanted <= own->capacity)
        return;
    own->capacity = wanted > 2 * own->count ? wanted : 2 * own->count;
    char *items = pool_allocate(pool, own->capacity, item_size);
    if (own->count)
        memcpy(items, own->at, own->count * item_size);
    own->at = items;
}

void list_reorder(void *items, size_t item_size, ranking *order)
{
    ranking_sort(order);
    char *sorted = allocate(order->count, item_size);
    for (size_t i = 0; i < order->count; i++)
        memcpy(sorted + i * item_size, order->at[i].item, item_size);
    if (order->count)
        memcpy(items, sorted, order->count * item_size);
    free(sorted);
    TABLE_FREE(order);
}

static double *find_named(const saved_named_numbers *numbers, const char *name)
{
    for (size_t i = numbers->count; i--;)
        if (strcmp(numbers->at[i].name, name) == 0)
            return &numbers->at[i].value;
    return NULL;
}

double named_number(const saved_named_numbers *numbers, const char *name)
{
    const double *value = find_named(numbers, name);
    return value ? *value : 0;
}

void named_add(struct pool *pool, saved_named_numbers *numbers, const char *name, double amount)
{
    double *value = find_named(numbers, name);
    if (value)
        *value += amount;
    else
        APPEND(pool, numbers, (saved_named_signed){name, amount});
}

/* Only the first fault is false, so that the place is built along one way out. */
static bool fits(struct misfit *misfit, const json_t *json, bool holds, const char *wanted)
{
    if (!json || holds || misfit->wanted)
        return true;
    misfit->wanted = wanted;
    return false;
}

static bool fault_in(struct misfit *misfit, struct phrase step)
{
    misfit->place = phrase("%s%s", step.text, misfit->place.text);
    return false;
}

static bool read_items(const struct shape *shape, struct any_list *list, const json_t *json,
                       struct pool *pool, struct misfit *misfit)
{
    const bool named = shape->kind == SHAPE_NAMED;
    bool sound = named ? fits(misfit, json, json_is_object(json), "not an object")
                       : fits(misfit, json, json_is_array(json), "not a list");
    const size_t count = named ? json_object_size(json) : json_array_size(json);
    *list = (struct any_list){0};
    list_reserve(pool, list, count, item_size_of(shape));
    void *member = json_object_iter((json_t *)json);
    for (; list->count < count; list->count++) {
        void *item = item_at(shape, list, list->count);
        const json_t *source = named ? json_object_iter_value(member) : json_array_get(json, list->count);
        sound &= record_read(shape->item, item, source, pool, misfit) ||
                 fault_in(misfit, phrase("[%zu]", list->count));
        if (named) {
            ((saved_text *)item)[-1] = json_object_iter_key(member);
            member = json_object_iter_next((json_t *)json, member);
        }
    }
    return sound;
}

static bool read_fields(const struct shape *shape, char *record, const json_t *json, struct pool *pool,
                        struct misfit *misfit)
{
    bool sound = fits(misfit, json, json_is_object(json), "not an object");
    for (const struct shape_field *field = shape->fields(); field->shape; field++) {
        if (!field->key) {
            sound &= record_read(field->shape, record + field->offset, json, pool, misfit);
            continue;
        }
        const json_t *member = json_object_get(json, field->key);
        *(bool *)(record + field->null) = json_is_null(member);
        member = json_is_null(member) ? NULL : member;
        *(bool *)(record + field->has) = member != NULL;
        sound &= (record_read(field->shape, record + field->offset, member, pool, misfit) &&
                  fits(misfit, json, member || !field->needed || shape->needs_nothing, "missing")) ||
                 fault_in(misfit, phrase(".%s", field->key));
    }
    return sound;
}

bool record_read(const struct shape *shape, void *value, const json_t *json, struct pool *pool,
                 struct misfit *misfit)
{
    const double number = json_number_value(json);
    const bool is_index = json_is_number(json) && number >= 0 && number <= UINT32_MAX;
    switch (shape->kind) {
    case SHAPE_NUMBER:
        *(saved_number *)value = number;
        return fits(misfit, json, json_is_number(json) && number >= 0, "not a number of 0 or more");
    case SHAPE_SIGNED:
        *(saved_signed *)value = number;
        return fits(misfit, json, json_is_number(json), "not a number");
    case SHAPE_INDEX:
        *(saved_index *)value = is_index ? (size_t)number : 0;
        return fits(misfit, json, is_index, "not a number from 0 to 2^32");
    case SHAPE_TRUTH:
        *(saved_truth *)value = json_is_true(json);
        return fits(misfit, json, json_is_boolean(json), "not true or false");
    case SHAPE_TEXT:
        *(saved_text *)value = json_is_string(json) ? json_string_value(json) : "";
        return fits(misfit, json, json_is_string(json), "not a string");
    case SHAPE_RECORD:
        return read_fields(shape, value, json, pool, misfit);
    default:
        return read_items(shape, value, json, pool, misfit);
    }
}

/* Most numbers of a large result are 0, so they all share one node. */
static json_t *write_number(double number, json_t *zero)
{
    if (number == 0)
        return json_incref(zero);
    if (!isfinite(number))
        return json_null();
    return number == floor(number) && fabs(number) < 0x1p63 ? json_integer((json_int_t)number)
                                                            : json_real(number);
}

static bool is_written(const struct shape *shape, const struct shape_field *field, const char *record)
{
    return record[field->has] || (field->needed && !shape->needs_nothing);
}

static json_t *write_value(const struct shape *shape, const void *value, json_t *zero);

static void write_fields(const struct shape *shape, const char *record, json_t *object, json_t *zero)
{
    for (const struct shape_field *field = shape->fields(); field->shape; field++) {
        const void *member = record + field->offset;
        if (!field->key)
            write_fields(field->shape, member, object, zero);
        else if (is_written(shape, field, record))
            require_memory(
                !json_object_set_new_nocheck(object, field->key, write_value(field->shape, member, zero)));
        else if (record[field->null])
            require_memory(!json_object_set_new_nocheck(object, field->key, json_null()));
    }
}

static json_t *write_items(const struct shape *shape, const struct any_list *list, json_t *zero)
{
    json_t *json = shape->kind == SHAPE_NAMED ? json_object() : json_array();
    for (size_t i = 0; i < list->count; i++) {
        const void *item = item_at(shape, list, i);
        json_t *written = write_value(shape->item, item, zero);
        require_memory(!(shape->kind == SHAPE_NAMED
                             ? json_object_set_new_nocheck(json, ((const saved_text *)item)[-1], written)
                             : json_array_append_new(json, written)));
    }
    return json;
}

static json_t *write_value(const struct shape *shape, const void *value, json_t *zero)
{
    switch (shape->kind) {
    case SHAPE_NUMBER:
    case SHAPE_SIGNED:
        return write_number(*(const double *)value, zero);
    case SHAPE_INDEX:
        return write_number((double)*(const saved_index *)value, zero);
    case SHAPE_TRUTH:
        return json_boolean(*(const saved_truth *)value);
    case SHAPE_TEXT:
        return json_string_nocheck(*(const saved_text *)value);
    case SHAPE_RECORD: {
        json_t *object = json_object();
        write_fields(shape, value, object, zero);
        return object;
    }
    default:
        return write_items(shape, value, zero);
    }
}

json_t *record_write(const struct shape *shape, const void *value)
{
    json_t *zero = json_integer(0);
    json_t *tree = write_value(shape, value, zero);
    json_decref(zero);
    require_memory(tree != NULL);
    return tree;
}

static void print_value(FILE *out, const struct shape *shape, const void *value, const char *comma);

/* Returns what precedes the next field. */
static const char *print_fields(FILE *out, const struct shape *shape, const char *record, const char *before,
                                const char *comma)
{
    for (const struct shape_field *field = shape->fields(); field->shape; field++) {
        if (!field->key) {
            before = print_fields(out, field->shape, record + field->offset, before, comma);
        } else if (is_written(shape, field, record) || record[field->null]) {
            fprintf(out, "%s\"%s\":", before, field->key);
            before = comma;
            if (is_written(shape, field, record))
                print_value(out, field->shape, record + field->offset, ",");
            else
                fputs("null", out);
        }
    }
    return before;
}

static void print_items(FILE *out, const struct shape *shape, const struct any_list *list)
{
    const bool named = shape->kind == SHAPE_NAMED;
    putc_unlocked(named ? '{' : '[', out);
    for (size_t i = 0; i < list->count; i++) {
        const void *item = item_at(shape, list, i);
        if (i)
            putc_unlocked(',', out);
        if (named) {
            put_json_string(out, ((const saved_text *)item)[-1]);
            putc_unlocked(':', out);
        }
        print_value(out, shape->item, item, ",");
    }
    putc_unlocked(named ? '}' : ']', out);
}

static void print_value(FILE *out, const struct shape *shape, const void *value, const char *comma)
{
    if (shape->kind == SHAPE_NUMBER || shape->kind == SHAPE_SIGNED) {
        put_json_number(out, *(const double *)value);
    } else if (shape->kind == SHAPE_INDEX) {
        put_json_number(out, (double)*(const saved_index *)value);
    } else if (shape->kind == SHAPE_TRUTH) {
        fputs(*(const saved_truth *)value ? "true" : "false", out);
    } else if (shape->kind == SHAPE_TEXT) {
        put_json_string(out, *(const saved_text *)value);
    } else if (shape->kind == SHAPE_RECORD) {
        putc_unlocked('{', out);
        print_fields(out, shape, value, "", comma);
        putc_unlocked('}', out);
    } else {
        print_items(out, shape, value);
    }
}

void record_print(FILE *out, const struct shape *shape, const void *value)
{
    print_value(out, shape, value, ",\n");
    putc_unlocked('\n', out);
}

void record_walk(const struct shape *shape, void *value, record_visitor *visit, void *context)
{
    if (shape->kind == SHAPE_RECORD) {
        visit(shape, value, context);
        for (const struct shape_field *field = shape->fields(); field->shape; field++)
            record_walk(field->shape, (char *)value + field->offset, visit, context);
    } else if (shape->item && shape->item->kind >= SHAPE_LIST) {
        const struct any_list *list = value;
        for (size_t i = 0; i < list->count; i++)
            record_walk(shape->item, item_at(shape, list, i), visit, context);
    }
}

static void finish_texts(const struct shape *shape, void *record, void *context)
{
    (void)context;
    for (const struct shape_field *field = shape->fields(); field->shape; field++) {
        void *member = (char *)record + field->offset;
        if (field->shape->kind == SHAPE_TEXT && !*(saved_text *)member)
            *(saved_text *)member = "";
    }
}

void record_finish(const struct shape *shape, void *value)
{
    record_walk(shape, value, finish_texts, NULL);
}
