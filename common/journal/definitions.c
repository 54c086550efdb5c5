#include "common/journal/definitions.h"

#include <stdlib.h>
#include <string.h>

enum { OPTIONAL = 0x80 };

static const struct {
    uint8_t count, kinds[DEFINITION_PARTS];
    uint8_t first_otf2_id; /* 1 where the archive has a fixed definition 0 */
} shapes[DEFINITION_KIND_COUNT] = {
    [DEFINE_REGION] = {2, {DEFINE_STRING, DEFINE_STRING | OPTIONAL}, 0},
    [DEFINE_GROUP] = {0, {0}, 1},
    [DEFINE_COMM] = {4, {DEFINE_STRING, DEFINE_GROUP, DEFINE_GROUP | OPTIONAL, DEFINE_COMM | OPTIONAL}, 0},
    [DEFINE_WINDOW] = {2, {DEFINE_STRING, DEFINE_COMM}, 0},
    [DEFINE_IO_FILE] = {1, {DEFINE_STRING}, 0},
    [DEFINE_IO_HANDLE] = {3, {DEFINE_STRING, DEFINE_IO_FILE, DEFINE_COMM | OPTIONAL}, 0},
    [DEFINE_SOURCE] = {1, {DEFINE_STRING}, 0},
    [DEFINE_CONTEXT] = {4,
                        {DEFINE_REGION, DEFINE_SOURCE | OPTIONAL, DEFINE_CONTEXT | OPTIONAL,
                         DEFINE_STRING | OPTIONAL},
                        0},
    [DEFINE_HOST] = {1, {DEFINE_STRING}, 1},
    [DEFINE_RANK] = {2, {DEFINE_STRING, DEFINE_HOST}, 0},
    [DEFINE_LOCATION] = {2, {DEFINE_STRING, DEFINE_STREAM | OPTIONAL}, 0},
    [DEFINE_STREAM] = {1, {DEFINE_STRING}, 0},
    [DEFINE_COUNTER] = {2, {DEFINE_STRING, DEFINE_STRING}, 0},
    [DEFINE_PROPERTY] = {2, {DEFINE_STRING, DEFINE_STRING}, 0},
};

typedef VECTOR(uint32_t) id_list;

static bool settle_references(const struct definition_table *table, struct definition *definition)
{
    for (size_t i = 0; i < DEFINITION_PARTS; i++) {
        const uint32_t id = definition->references[i];
        const unsigned wanted = shapes[definition->kind].kinds[i];
        if (i >= shapes[definition->kind].count)
            definition->references[i] = ID_NONE;
        else if (id == ID_NONE && (wanted & OPTIONAL))
            continue;
        else if (id >= definitions_count(table) || definitions_get(table, id)->kind != (wanted & ~OPTIONAL))
            return false;
    }
    return true;
}

uint32_t definitions_add(struct definition_table *table, struct definition definition, const void *bytes,
                         size_t size)
{
    if (definition.kind >= DEFINITION_KIND_COUNT || !settle_references(table, &definition))
        return ID_NONE;
    uint32_t id = ID_NONE;
    char *entry = malloc(sizeof definition + size);
    if (entry) {
        memcpy(entry, &definition, sizeof definition);
        if (size)
            memcpy(entry + sizeof definition, bytes, size);
        id = string_table_add_bytes(&table->entries, entry, sizeof definition + size);
    }
    free(entry);
    table->out_of_memory |= id == ID_NONE;
    return id;
}

uint32_t definitions_add_string(struct definition_table *table, const char *text)
{
    return definitions_add(table, (struct definition){.kind = DEFINE_STRING}, text,
                           strnlen(text, MAX_STRING_SIZE));
}

static byte_vector serialized(struct definition_table *table)
{
    byte_vector message = {0};
    for (size_t id = 0; id < definitions_count(table) && !table->out_of_memory; id++) {
        const struct table_string *entry = &table->entries.strings.at[id];
        table->out_of_memory = !bytes_append(&message, &entry->length, sizeof entry->length) ||
                               !bytes_append(&message, entry->bytes, entry->length);
    }
    message.count = table->out_of_memory ? 0 : message.count;
    return message;
}

static void send_table(struct definition_table *table, uint32_t to)
{
    const byte_vector message = serialized(table);
    send_sized(to, message.at, message.count);
    free(message.at);
}

/* Fills `ids` with our id for each of the message's. */
static void merge(struct definition_table *table, const unsigned char *message, size_t size, id_list *ids)
{
    for (size_t at = 0, length; at < size && !table->out_of_memory; at += sizeof length + length) {
        struct definition definition;
        memcpy(&length, message + at, sizeof length);
        memcpy(&definition, message + at + sizeof length, sizeof definition);
        for (size_t i = 0; i < DEFINITION_PARTS; i++)
            if (definition.references[i] < ids->count)
                definition.references[i] = ids->at[definition.references[i]];
        const uint32_t id = definitions_add(
            table, definition, message + at + sizeof length + sizeof definition, length - sizeof definition);
        table->out_of_memory |= !VECTOR_PUSH(ids, id);
    }
}

static void receive_table(struct definition_table *table, uint32_t from, id_list *ids)
{
    size_t size;
    unsigned char *message = receive_sized(from, &size);
    table->out_of_memory |= !message;
    merge(table, message, size, ids);
    free(message);
}

static void number_all(struct definition_table *table)
{
    uint32_t counts[DEFINITION_KIND_COUNT] = {0};
    for (uint32_t id = 0; id < definitions_count(table); id++) {
        const uint32_t kind = definitions_get(table, id)->kind;
        table->out_of_memory |= !VECTOR_PUSH(&table->otf2_ids, shapes[kind].first_otf2_id + counts[kind]++);
    }
}

static void receive_numbers(struct definition_table *table, uint32_t from)
{
    size_t size;
    free(table->otf2_ids.at);
    table->otf2_ids.at = receive_sized(from, &size);
    table->otf2_ids.count = table->otf2_ids.capacity = size / sizeof(uint32_t);
    table->out_of_memory |= table->otf2_ids.count != definitions_count(table);
}

bool definitions_unify(struct definition_table *table)
{
    uint32_t children[MAX_TREE_CHILDREN];
    id_list ids[MAX_TREE_CHILDREN] = {0};
    size_t count = tree_children(process_index(), process_count(), children);
    for (size_t i = 0; i < count; i++)
        receive_table(table, children[i], &ids[i]);

    table->otf2_ids.count = 0;
    if (is_root_process()) {
        number_all(table);
    } else {
        send_table(table, tree_parent(process_index()));
        receive_numbers(table, tree_parent(process_index()));
    }

    while (count--) {
        const size_t known = table->out_of_memory ? 0 : ids[count].count;
        for (size_t i = 0; i < known; i++)
            ids[count].at[i] = table->otf2_ids.at[ids[count].at[i]];
        send_sized(children[count], ids[count].at, known * sizeof(uint32_t));
        free(ids[count].at);
    }
    return !table->out_of_memory;
}

bool definitions_copy_to_all(struct definition_table *table, struct definition_table *copy)
{
    byte_vector message = is_root_process() ? serialized(table) : (byte_vector){0};
    broadcast_from_root(&message.count, sizeof message.count);
    id_list ids = {0};
    copy->out_of_memory =
        all_reduce_one(REDUCE_OR, table->out_of_memory || !VECTOR_RESERVE(&message, message.count + 1));
    if (!copy->out_of_memory) {
        broadcast_from_root(message.at, message.count);
        merge(copy, message.at, message.count, &ids);
        number_all(copy);
    }
    free(ids.at);
    free(message.at);
    return !all_reduce_one(REDUCE_OR, copy->out_of_memory);
}

void definitions_free(struct definition_table *table)
{
    string_table_free(&table->entries);
    free(table->otf2_ids.at);
    *table = (struct definition_table){0};
}
