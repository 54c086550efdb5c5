#include "common/journal/seal.h"

#include "common/files.h"
#include "common/journal/block_reader.h"
#include "common/journal/journal.h"
#include "common/journal/records.h"
#include "common/journal/survey_layout.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct sealed_file {
    struct stream stream;
    char path[PATH_MAX], partial[PATH_MAX];
    int descriptor;
    uint64_t size, limit;
    byte_vector blocks; /* that are yet to be written */
    VECTOR(struct index_entry) index;
    int error; /* the first */
};

static void require(struct sealed_file *file, bool done, int error)
{
    if (!done && !file->error)
        file->error = error ? error : EIO;
}

static void write_blocks(struct sealed_file *file)
{
    struct block_header header;
    for (size_t at = 0; !file->error && at < file->blocks.count; at += header.size) {
        memcpy(&header, file->blocks.at + at, sizeof header);
        if (header.content == BLOCK_RECORDS)
            require(file,
                    VECTOR_PUSH(&file->index,
                                (struct index_entry){file->size + at, header.start_time, header.last_time}),
                    ENOMEM);
    }
    require(file, !file->limit || file->size + file->blocks.count <= file->limit, EDQUOT);
    if (!file->error && !write_at(file->descriptor, file->blocks.at, file->blocks.count, file->size))
        require(file, false, errno);
    file->size += file->blocks.count;
    file->blocks.count = 0;
}

static void add_block(struct sealed_file *file, enum block_content content, const void *bytes, size_t size)
{
    const struct block_header header = {
        .content = content, .encoding = ENCODING_ZSTD, .stream = file->stream};
    require(file, block_append(&file->blocks, header, bytes, size), ENOMEM);
    write_blocks(file);
}

/* The file's stream and path are set. */
static void begin_file(struct sealed_file *file, const void *state, size_t state_size)
{
    format_path(file->partial, "%s.partial", file->path);
    file->descriptor = open(file->partial, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    require(file, file->descriptor >= 0, errno);
    file->size = sizeof(struct sealed_head);
    add_block(file, BLOCK_STATE, state, state_size);
}

static bool end_file(struct sealed_file *file, struct failure *failure)
{
    struct sealed_head head = {.version = JOURNAL_VERSION, .index_at = file->size};
    memcpy(head.magic, SEALED_MAGIC, sizeof head.magic);
    add_block(file, BLOCK_INDEX, file->index.at, file->index.count * sizeof *file->index.at);
    if (!file->error && !write_at(file->descriptor, &head, sizeof head, 0))
        require(file, false, errno);
    if (file->descriptor >= 0 &&
        (close(file->descriptor) != 0 || (!file->error && rename(file->partial, file->path) != 0)))
        require(file, false, errno);
    free(file->blocks.at);
    free(file->index.at);
    if (!file->error)
        return true;
    unlink(file->partial);
    return failed(failure, "%s: %s", file->path,
                  file->error == EBADMSG ? "its records are damaged" : strerror(file->error));
}

static void add_records(struct sealed_file *file, struct block_reader *reader)
{
    struct block_joiner joiner = {0};
    for (struct block block; !file->error && blocks_next(reader, &block); write_blocks(file))
        if (block.header.encoding == ENCODING_PLAIN)
            require(file, joiner_add(&joiner, &block, &file->blocks), ENOMEM);
        else
            require(file,
                    joiner_finish(&joiner, &file->blocks) &&
                        bytes_append(&file->blocks, block.bytes - sizeof block.header, block.header.size),
                    ENOMEM);
    require(file, joiner_finish(&joiner, &file->blocks), ENOMEM);
    write_blocks(file);
    require(file, !reader->damaged, EBADMSG);
}

static bool seal_thread(const struct traced_rank *rank, uint32_t thread, struct thread_state *state,
                        struct failure *failure)
{
    struct block_reader reader;
    struct sealed_file file = {.stream = {rank->rank, thread}};
    rank_thread_path(rank, thread, file.path);
    require(&file,
            blocks_open(&reader, file.path, file.stream, state, sizeof *state) &&
                (!state->totals || blocks_find_totals(&reader)),
            EBADMSG);
    begin_file(&file, state, sizeof *state);
    if (reader.totals.count)
        add_block(&file, BLOCK_TOTALS, reader.totals.at, reader.totals.count);
    add_records(&file, &reader);
    blocks_close(&reader);
    return end_file(&file, failure);
}

/* A survey has no room for a copy of itself, so it only gives up the slots that it never used. */
static bool shorten_survey(const struct traced_rank *rank, const struct thread_state *state,
                           struct failure *failure)
{
    char path[PATH_MAX];
    struct survey_head head;
    rank_thread_path(rank, 0, path);
    const uint64_t at = state->head.buffer_at + SURVEY_AT;
    const int descriptor = open(path, O_RDWR | O_CLOEXEC);
    const bool done = descriptor >= 0 && read_at(descriptor, &head, sizeof head, at) == sizeof head &&
                      ftruncate(descriptor, (off_t)(at + survey_slot_at(&head, head.slot_count))) == 0;
    if (!done)
        failed(failure, "%s: %s", path, strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    return done;
}

static bool append_record(byte_vector *records, enum rank_record_kind kind, const uint64_t *fields,
                          size_t count, const void *bytes)
{
    unsigned char record[MAX_RECORD_SIZE];
    const size_t size = encode_rank_record(record, kind, fields, count);
    return bytes_append(records, record, size) && bytes_append(records, bytes, fields[count - 1]);
}

static bool append_property(byte_vector *records, const struct definition_table *table, uint32_t property,
                            uint32_t string)
{
    size_t size;
    const char *text = definitions_bytes(table, string, &size);
    return append_record(records, RANK_PROPERTY, (const uint64_t[]){property, size}, 2, text);
}

/* The rank's table has the names of its call paths in place of their addresses. */
static bool list_definitions(const struct traced_rank *rank, byte_vector *records)
{
    bool done = true;
    for (uint32_t id = 0; done && id < definitions_count(rank->table); id++) {
        size_t size;
        uint64_t fields[DEFINITION_FIELDS];
        const void *bytes = definitions_bytes(rank->table, id, &size);
        definition_fields(definitions_get(rank->table, id), size, fields);
        done = append_record(records, RANK_DEFINITION, fields, DEFINITION_FIELDS, bytes);
    }
    for (size_t i = 0; done && i < rank->ids.count; i++)
        done = append_record(records, RANK_ID, (const uint64_t[]){rank->ids.at[i], 0}, 2, NULL);
    for (size_t i = 0; done && i < rank->properties.count; i++)
        done = append_property(records, rank->table, rank->properties.at[i].id, rank->properties.at[i].value);
    return done &&
           (rank->host == ID_NONE || append_property(records, rank->table, PROPERTY_HOST, rank->host));
}

static void add_samples(struct sealed_file *file, const struct traced_rank *rank)
{
    enum { BLOCK_SIZE = 1 << 20 };
    byte_vector records = {0};
    for (size_t i = 0; i < rank->sample_lists.count; i++) {
        const struct stored_samples *list = &rank->sample_lists.at[i];
        require(file,
                append_record(&records, RANK_SAMPLES, (const uint64_t[]){list->thread, list->size}, 2,
                              rank->sample_bytes.at + list->offset),
                ENOMEM);
        if (records.count >= BLOCK_SIZE || i + 1 == rank->sample_lists.count) {
            add_block(file, BLOCK_RECORDS, records.at, records.count);
            records.count = 0;
        }
    }
    free(records.at);
}

static bool seal_definitions(const struct traced_rank *rank, uint64_t limit, struct failure *failure)
{
    struct sealed_file file = {.stream = {rank->rank, ID_NONE}, .limit = limit};
    byte_vector records = {0};
    format_path(file.path, RANK_FILE, rank->folder, rank->rank);
    begin_file(&file, &rank->state, sizeof rank->state);
    require(&file, list_definitions(rank, &records), ENOMEM);
    add_block(&file, BLOCK_RECORDS, records.at, records.count);
    free(records.at);
    add_samples(&file, rank);
    return end_file(&file, failure);
}

bool journal_seal_rank(const struct journal_files *files, uint32_t rank, uint64_t room_for_names,
                       struct failure *failure)
{
    struct journal journal = {0};
    journal_load_alone(&journal, files, rank, rank + 1);
    struct thread_state *state = malloc(sizeof *state);
    const struct held_signal was_held = hold_file_size_signal();
    bool done = state && !journal.table.out_of_memory;
    if (!done)
        failed(failure, "out of memory");
    else if (!journal.ranks->folder || journal.ranks->damaged)
        done = failed(failure, "the definitions of rank %u are damaged", rank);
    for (uint32_t thread = 0; done && thread < journal.ranks->state.threads; thread++)
        done = rank_read_thread_state(journal.ranks, thread, state) && state->has_survey
                   ? shorten_survey(journal.ranks, state, failure)
                   : seal_thread(journal.ranks, thread, state, failure);
    done = done && seal_definitions(journal.ranks, room_for_names, failure);
    release_file_size_signal(was_held);
    free(state);
    journal_free(&journal);
    return done;
}
