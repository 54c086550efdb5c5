#include "recorder/define.h"

#include "common/journal/files.h"
#include "common/journal/records.h"
#include "recorder/journal_file.h"
#include "recorder/recording.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { BUFFER_MOST = 1 << 20 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct journal_file file;
static uint32_t next_id;

/* Remembers a number for each distinct definition: its id, or for a series, how many were made. */
struct memory {
    struct string_table keys;
    VECTOR(uint32_t) numbers;
};
static struct memory known, series;

struct rank_state *definitions_open(void)
{
    char path[PATH_MAX];
    if (!format_path(path, RANK_FILE, recording.journal, recording.rank))
        return NULL;
    return journal_file_create(&file, path, sizeof(struct rank_state),
                               recording.buffer_size / 4 < BUFFER_MOST ? recording.buffer_size / 4
                                                                       : BUFFER_MOST);
}

static void append(const unsigned char *bytes, size_t size)
{
    while (size) {
        if (file.cursor == file.end) {
            recording_spend(file.end - file.buffer);
            if (!journal_file_spill(&file))
                recording_fail(file.path, errno);
        }
        const size_t part = size < (size_t)(file.end - file.cursor) ? size : (size_t)(file.end - file.cursor);
        file.cursor = mempcpy(file.cursor, bytes, part);
        bytes += part;
        size -= part;
    }
}

/* The last field is the size of the bytes. */
static void append_record(enum rank_record_kind kind, const uint64_t *fields, size_t count, const void *bytes)
{
    unsigned char record[RECORD_SIZE_MOST];
    const unsigned char *end = encode_record(record, kind, 0, fields, count);
    record[1] |= RECORD_HAS_BYTES;
    append(record, (size_t)(end - record));
    append(bytes, fields[count - 1]);
    journal_file_commit(&file);
}

static uint32_t append_definition(const struct definition *definition, const void *bytes, size_t size)
{
    uint64_t fields[2 + 2 * DEFINITION_PARTS] = {definition->kind};
    for (size_t i = 0; i < DEFINITION_PARTS; i++) {
        fields[1 + i] = definition->references[i];
        fields[1 + DEFINITION_PARTS + i] = definition->numbers[i];
    }
    fields[1 + 2 * DEFINITION_PARTS] = size;
    append_record(RANK_DEFINITION, fields, sizeof fields / sizeof *fields, bytes);
    return next_id++;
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
    pthread_mutex_lock(&lock);
    uint32_t *kept = remembered(&known, &definition, bytes, size);
    if (kept && *kept == ID_NONE)
        *kept = append_definition(&definition, bytes, size);
    const uint32_t id = kept ? *kept : ID_NONE;
    pthread_mutex_unlock(&lock);
    return id;
}

uint32_t define_next(struct definition definition)
{
    pthread_mutex_lock(&lock);
    uint32_t *latest = remembered(&series, &definition, NULL, 0);
    if (latest)
        definition.numbers[0] = ++*latest;
    const uint32_t id = append_definition(&definition, NULL, 0);
    pthread_mutex_unlock(&lock);
    return id;
}

uint32_t define_string(const char *text)
{
    return define((struct definition){.kind = DEFINE_STRING}, text, strnlen(text, STRING_SIZE_MOST));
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
    pthread_mutex_lock(&lock);
    append_record(RANK_PROPERTY, (const uint64_t[]){property, strlen(text)}, 2, text);
    pthread_mutex_unlock(&lock);
}

void define_stack_record(const void *record, size_t size)
{
    pthread_mutex_lock(&lock);
    append_record(RANK_STACK, (const uint64_t[]){size}, 1, record);
    pthread_mutex_unlock(&lock);
}
