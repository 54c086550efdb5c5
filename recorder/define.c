#include "recorder/define.h"

#include "common/files.h"
#include "common/journal/records.h"
#include "recorder/base/lock.h"
#include "recorder/recording.h"
#include "recorder/settings.h"
#include "recorder/space.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_BUFFER = 1 << 20, FIRST_BUFFER = 64 << 10, RECORDS_PER_MEMORY_CHECK = 1024 };

static struct lock lock;
static struct journal_file file;
static uint32_t next_id;

/* Remembers a number for each distinct definition: its id, or for a series, how many were made. */
struct memory {
    struct string_table keys;
    VECTOR(uint32_t) numbers;
};
static struct memory known;
/* The series, by the definition that they belong to. A free entry has no keys. */
static VECTOR(struct memory) series;
static VECTOR(uint32_t) free_series;
static struct id_map series_of;
static bool given_back;
/* A survey gives the definition of a freed communicator or window to the next of its series, so that their
 * number stays bounded. The members make and free them in the same order. Each is by id. */
static struct id_map pool_of, next_in_pool;
static struct id_map pool_ids; /* by a series' place, and the key's in that */
static VECTOR(uint32_t) pools; /* the id that was freed last, or ID_NONE */

static size_t largest_buffer(void)
{
    return MAX(MIN(space_buffer_size() / 4, MAX_BUFFER), MIN_JOURNAL_BUFFER);
}

struct rank_state *definitions_open(void)
{
    char path[PATH_MAX];
    if (!format_path(path, RANK_FILE, recording.journal, recording.rank))
        return NULL;
    return space_create_file(&file, path, ID_NONE, sizeof(struct rank_state),
                             MIN(largest_buffer(), FIRST_BUFFER), true);
}

static void memory_free(struct memory *memory)
{
    string_table_free(&memory->keys);
    free(memory->numbers.at);
    *memory = (struct memory){0};
}

void definitions_give_back(void)
{
    lock_take(&lock);
    if (!given_back) {
        journal_file_close(&file);
        memory_free(&known);
        for (size_t i = 0; i < series.count; i++)
            memory_free(&series.at[i]);
        free(series.at);
        free(free_series.at);
        id_map_free(&series_of);
        id_map_free(&pool_of);
        id_map_free(&next_in_pool);
        id_map_free(&pool_ids);
        free(pools.at);
    }
    given_back = true;
    lock_release(&lock);
}

static void append(const unsigned char *bytes, size_t size)
{
    while (size) {
        if (file.cursor == file.end)
            space_make_room(&file, largest_buffer());
        const size_t part = size < (size_t)(file.end - file.cursor) ? size : (size_t)(file.end - file.cursor);
        file.cursor = mempcpy(file.cursor, bytes, part);
        bytes += part;
        size -= part;
    }
}

/* The last field is the size of the bytes. */
static void append_record(enum rank_record_kind kind, const uint64_t *fields, size_t count, const void *bytes)
{
    static unsigned appended;
    if (++appended % RECORDS_PER_MEMORY_CHECK == 0)
        recording_check_memory();
    unsigned char record[MAX_RECORD_SIZE];
    append(record, encode_rank_record(record, kind, fields, count));
    append(bytes, fields[count - 1]);
    journal_file_commit(&file);
    if (file.cursor > file.due)
        journal_file_end_block(&file);
}

static uint32_t append_definition(const struct definition *definition, const void *bytes, size_t size)
{
    uint64_t fields[DEFINITION_FIELDS];
    definition_fields(definition, size, fields);
    append_record(RANK_DEFINITION, fields, DEFINITION_FIELDS, bytes);
    return journal_file_is_closed(&file) ? ID_NONE : next_id++;
}

/* The number starts as ID_NONE. NULL when memory ran out. */
static uint32_t *remembered(struct memory *memory, const struct definition *definition, const void *bytes,
                            size_t size)
{
    char *key = malloc(sizeof *definition + size);
    uint32_t index = ID_NONE;
    if (key && VECTOR_RESERVE(&memory->numbers, memory->numbers.count + 1)) {
        memcpy(key, definition, sizeof *definition);
        if (size)
            memcpy(key + sizeof *definition, bytes, size);
        index = string_table_add_bytes(&memory->keys, key, sizeof *definition + size);
    }
    free(key);
    if (index == ID_NONE) {
        recording_had_memory(false);
        return NULL;
    }
    if (index == memory->numbers.count)
        memory->numbers.at[memory->numbers.count++] = ID_NONE;
    return &memory->numbers.at[index];
}

uint32_t define(struct definition definition, const void *bytes, size_t size)
{
    lock_take(&lock);
    uint32_t *kept = given_back ? NULL : remembered(&known, &definition, bytes, size);
    if (kept && *kept == ID_NONE)
        *kept = append_definition(&definition, bytes, size);
    const uint32_t id = kept ? *kept : ID_NONE;
    lock_release(&lock);
    return id;
}

/* NULL when memory ran out. */
static struct memory *series_within(uint32_t owner)
{
    uint32_t index = id_map_get(&series_of, owner);
    if (index != ID_NONE)
        return &series.at[index];
    index = free_series.count ? free_series.at[--free_series.count] : (uint32_t)series.count;
    const bool added = (index < series.count || VECTOR_PUSH(&series, (struct memory){0})) &&
                       id_map_put(&series_of, owner, index);
    return recording_had_memory(added) ? &series.at[index] : NULL;
}

static uint32_t pool_for(const struct memory *memory, const uint32_t *latest)
{
    const uint64_t key = id_pair((uint32_t)(memory - series.at), (uint32_t)(latest - memory->numbers.at));
    if (id_map_get(&pool_ids, key) == ID_NONE)
        recording_had_memory(VECTOR_PUSH(&pools, ID_NONE) &&
                             id_map_put(&pool_ids, key, (uint32_t)pools.count - 1));
    return id_map_get(&pool_ids, key);
}

uint32_t define_next(struct definition definition, uint32_t owner)
{
    return define_next_for(definition, owner, NULL, 0);
}

uint32_t define_next_for(struct definition definition, uint32_t owner, const void *key, size_t size)
{
    lock_take(&lock);
    struct memory *memory = given_back ? NULL : series_within(owner);
    uint32_t *latest = memory ? remembered(memory, &definition, key, size) : NULL;
    const uint32_t pool = latest && settings.survey ? pool_for(memory, latest) : ID_NONE;
    uint32_t id = pool == ID_NONE ? ID_NONE : pools.at[pool];
    if (id != ID_NONE) {
        pools.at[pool] = id_map_take(&next_in_pool, id);
    } else if (latest) {
        definition.numbers[0] = ++*latest;
        id = append_definition(&definition, NULL, 0);
    }
    if (pool != ID_NONE && id != ID_NONE)
        recording_had_memory(id_map_put(&pool_of, id, pool));
    lock_release(&lock);
    return id;
}

void define_release(uint32_t id)
{
    lock_take(&lock);
    const uint32_t pool = id_map_take(&pool_of, id);
    if (pool != ID_NONE && recording_had_memory(id_map_put(&next_in_pool, id, pools.at[pool])))
        pools.at[pool] = id;
    lock_release(&lock);
    define_forget_series(id);
}

void define_forget_series(uint32_t owner)
{
    lock_take(&lock);
    const uint32_t index = owner == ID_NONE || settings.survey ? ID_NONE : id_map_take(&series_of, owner);
    if (index != ID_NONE) {
        memory_free(&series.at[index]);
        recording_had_memory(VECTOR_PUSH(&free_series, index));
    }
    lock_release(&lock);
}

uint32_t define_string(const char *text)
{
    return define((struct definition){.kind = DEFINE_STRING}, text, strnlen(text, MAX_STRING_SIZE));
}

uint32_t define_region(const char *name, unsigned role, unsigned paradigm)
{
    return define((struct definition){DEFINE_REGION, {define_string(name), ID_NONE}, {role, paradigm}}, NULL,
                  0);
}

uint32_t define_group(const int *members, size_t count)
{
    VECTOR(struct rank_run) runs = {0};
    for (size_t at = 0; at < count;) {
        struct rank_run run = {(uint32_t)members[at], 1, 1};
        if (at + 1 < count)
            run.stride = (uint32_t)(members[at + 1] - members[at]);
        while (at + run.count < count &&
               (uint32_t)members[at + run.count] == run.first + run.count * run.stride)
            run.count++;
        at += run.count;
        if (!recording_had_memory(VECTOR_PUSH(&runs, run)))
            break;
    }
    const uint32_t id =
        define((struct definition){.kind = DEFINE_GROUP}, runs.at, runs.count * sizeof *runs.at);
    free(runs.at);
    return id;
}

void define_property(unsigned property, const char *text)
{
    lock_take(&lock);
    append_record(RANK_PROPERTY, (const uint64_t[]){property, strlen(text)}, 2, text);
    lock_release(&lock);
}

void define_number(unsigned property, uint64_t number)
{
    char text[32];
    snprintf(text, sizeof text, "%" PRIu64, number);
    define_property(property, text);
}

void define_stack_record(const void *record, size_t size)
{
    lock_take(&lock);
    append_record(RANK_STACK, (const uint64_t[]){size}, 1, record);
    lock_release(&lock);
}

void define_samples(uint32_t thread, const void *bytes, size_t size)
{
    lock_take(&lock);
    append_record(RANK_SAMPLES, (const uint64_t[]){thread, size}, 2, bytes);
    lock_release(&lock);
}
