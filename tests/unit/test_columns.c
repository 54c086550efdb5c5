/* Records come back from their columns as they were, and no content makes the reader leave its bounds. */
#include "common/journal/blocks.h"
#include "common/journal/columns.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

enum { RECORDS = 3000, CORRUPTIONS = 300 };

static uint64_t random_number(unsigned *seed, uint64_t previous)
{
    const uint64_t wide = id_pair((uint32_t)rand_r(seed), (uint32_t)rand_r(seed)) * 0x9e3779b97f4a7c15U;
    const uint64_t choices[] = {0, previous, previous + 1, UINT64_MAX, wide >> rand_r(seed) % 64};
    return choices[(size_t)rand_r(seed) % LENGTH_OF(choices)];
}

static byte_vector random_records(unsigned seed)
{
    byte_vector records = {0};
    uint64_t fields[MAX_RECORD_FIELDS] = {0};
    for (int i = 0; i < RECORDS; i++) {
        const size_t count = rand_r(&seed) % 50 ? (size_t)rand_r(&seed) % 3 : MAX_RECORD_FIELDS;
        for (size_t field = 0; field < count; field++)
            fields[field] = random_number(&seed, fields[field]);
        ck_assert(pad_records(&records));
        records.count = (size_t)(encode_record(records.at + records.count, EVENT_ENTER + rand_r(&seed) % 3,
                                               random_number(&seed, 0), fields, count) -
                                 records.at);
    }
    ck_assert(pad_records(&records));
    return records;
}

static struct column_reader columns_of(const byte_vector *records)
{
    byte_vector frame = {0};
    struct column_reader reader = {0};
    ck_assert(columns_encode(&frame, records->at, records->count));
    ck_assert(block_unpack(&(struct block){{.encoding = ENCODING_COLUMNS}, frame.at, frame.count},
                           &reader.content));
    free(frame.at);
    return reader;
}

static bool gives_back(struct column_reader *reader, const byte_vector *records)
{
    size_t at = 0;
    bool same = columns_start(reader);
    for (struct record record; same && reader->next < reader->end;) {
        unsigned char bytes[MAX_RECORD_SIZE];
        if (!columns_next(reader, &record))
            return false;
        const size_t size =
            (size_t)(encode_record(bytes, record.kind, record.time, record.fields, record.count) - bytes);
        same = size <= records->count - at && memcmp(bytes, records->at + at, size) == 0;
        at += size;
    }
    return same && at == records->count;
}

LOOP_TEST(any_records_come_back, 5)
{
    const byte_vector records = random_records((unsigned)iteration);
    struct column_reader reader = columns_of(&records);
    ck_assert(gives_back(&reader, &records));
    columns_free(&reader);
    free(records.at);
}

TEST(a_record_that_is_cut_is_not_encoded)
{
    const byte_vector records = random_records(1);
    byte_vector frame = {0};
    ck_assert(!columns_encode(&frame, records.at, 1));
    free(frame.at);
    free(records.at);
}

TEST(corrupt_content_is_read_within_its_bounds)
{
    unsigned seed = 1;
    const byte_vector records = random_records(seed);
    struct column_reader reader = columns_of(&records);
    const size_t size = reader.content.count;
    for (int round = 0; round < CORRUPTIONS; round++) {
        unsigned char *byte = &reader.content.at[(size_t)rand_r(&seed) % (round % 2 ? size : size / 20)];
        const unsigned char before = *byte;
        *byte = (unsigned char)rand_r(&seed);
        const size_t at = (size_t)(byte - reader.content.at);
        if (columns_start(&reader))
            for (struct record record; reader.next < reader.end && columns_next(&reader, &record);)
                continue;
        reader.content.at[at] = before;
    }
    ck_assert(gives_back(&reader, &records));
    columns_free(&reader);
    free(records.at);
}
