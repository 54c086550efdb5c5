#include "common/journal/survey_reader.h"

#include "common/files.h"
#include "common/journal/survey_layout.h"
#include "common/min_max.h"

#include <stdlib.h>

struct assembly {
    byte_vector *records;
    uint64_t time; /* of the last */
    bool had_memory;
};

static void append(struct assembly *assembly, enum event_kind kind, uint64_t time, const uint64_t *fields,
                   size_t count)
{
    unsigned char record[MAX_RECORD_SIZE];
    const uint64_t ticks = time > assembly->time ? time - assembly->time : 0;
    assembly->time += ticks;
    assembly->had_memory &= bytes_append(
        assembly->records, record, (size_t)(encode_record(record, kind, ticks, fields, count) - record));
}

static void append_measurement(struct assembly *assembly, uint64_t time, uint64_t mode)
{
    append(assembly, EVENT_MEASUREMENT, time, &mode, 1);
}

static void append_attribute(struct assembly *assembly, enum tarry_attribute attribute, uint64_t value)
{
    append(assembly, EVENT_ATTRIBUTE, 0, (const uint64_t[]){attribute, value}, 2);
}

static void append_note(struct assembly *assembly, enum tarry_note note, uint64_t value)
{
    append(assembly, EVENT_NOTE, 0, (const uint64_t[]){note, value}, 2);
}

static void append_totals(struct assembly *assembly, const struct survey_head *head)
{
    append_note(assembly, NOTE_SURVEY_CALLS, head->calls);
    for (uint64_t class = 0; class < SURVEY_CLASSES; class ++) {
        append_attribute(assembly, ATTRIBUTE_POSITION, class);
        append_note(assembly, NOTE_SURVEY_CLASS, head->class_ticks[class]);
    }
    for (uint64_t period = 0; period < SURVEY_PERIODS; period++) {
        append_attribute(assembly, ATTRIBUTE_POSITION, period);
        append_attribute(assembly, ATTRIBUTE_TAG, head->period_bits);
        append_note(assembly, NOTE_SURVEY_PERIOD, head->in_calls[period]);
    }
    /* The oldest place may be half overwritten. */
    for (uint64_t number = head->calls - min_u64(head->calls, LAST_CALLS - 1); number < head->calls;
         number++) {
        const struct last_call *call = &head->latest[number % LAST_CALLS];
        append_note(assembly, NOTE_LAST_CALL_ENTER, call->enter - head->origin);
        append_attribute(assembly, ATTRIBUTE_FUNCTION, call->region);
        append_note(assembly, NOTE_LAST_CALL_LEAVE, call->leave - head->origin);
    }
}

static int by_number(const void *one, const void *other)
{
    const uint64_t a = ((const struct block *)one)->header.buffered,
                   b = ((const struct block *)other)->header.buffered;
    return (a > b) - (a < b);
}

typedef VECTOR(struct block) block_vector;

/* Returns how many slots are damaged, or were being written. */
static uint64_t find_bursts(const struct survey_head *head, const byte_vector *survey, block_vector *bursts,
                            bool *had_memory)
{
    uint64_t unsound = 0;
    for (uint64_t slot = 0; slot < head->slot_count; slot++) {
        const uint64_t at = survey_slot_at(head, slot);
        struct block burst = {0};
        if (at + sizeof burst.header <= survey->count) {
            memcpy(&burst.header, survey->at + at, sizeof burst.header);
            burst.bytes = survey->at + at + sizeof burst.header;
            burst.size = burst.header.size - sizeof burst.header;
        }
        if (burst.header.size < sizeof burst.header || burst.header.size > survey->count - at ||
            block_checksum(&burst.header, burst.bytes) != burst.header.checksum)
            unsound++;
        else
            *had_memory &= VECTOR_PUSH(bursts, burst);
    }
    if (bursts->count)
        qsort(bursts->at, bursts->count, sizeof *bursts->at, by_number);
    return unsound;
}

/* A burst that the next one continued does not end with a pause of its own. */
static void append_bursts(struct assembly *assembly, const block_vector *bursts)
{
    for (size_t i = 0; i < bursts->count; i++) {
        const struct block *burst = &bursts->at[i];
        if (burst->header.buffered != (i ? burst[-1].header.buffered : 0) + 1)
            append_measurement(assembly, 0, OTF2_MEASUREMENT_OFF);
        append_measurement(assembly, burst->header.start_time, OTF2_MEASUREMENT_ON);
        assembly->had_memory &= bytes_append(assembly->records, burst->bytes, burst->size);
        assembly->time = burst->header.last_time;
    }
}

static bool read_whole(struct block_reader *blocks, byte_vector *survey, struct survey_head *head)
{
    const uint64_t size = blocks->head.buffer_size - min_u64(blocks->head.buffer_size, SURVEY_AT);
    if (size < sizeof *head || !VECTOR_RESERVE(survey, size))
        return false;
    survey->count = read_at(blocks->descriptor, survey->at, size, blocks->head.buffer_at + SURVEY_AT);
    if (survey->count < sizeof *head)
        return false;
    memcpy(head, survey->at, sizeof *head);
    return head->sample_count <= head->sample_capacity && head->sample_capacity <= size &&
           head->slot_size <= size && head->slot_size >= sizeof(struct block_header) &&
           head->slot_count <= size / head->slot_size && head->period_bits < 58 &&
           survey_slot_at(head, 0) <= survey->count;
}

bool survey_read(struct record_reader *reader, bool is_finished, sample_vector *samples)
{
    struct assembly assembly = {.records = &reader->window, .had_memory = true};
    struct block_reader *blocks = &reader->blocks;
    for (struct block block; blocks_next(blocks, &block);)
        assembly.had_memory &= block_unpack(&block, &reader->window);
    blocks->ended = true;
    byte_vector survey = {0};
    block_vector bursts = {0};
    struct survey_head head;
    blocks->damaged = blocks->damaged || !read_whole(blocks, &survey, &head);
    if (!blocks->damaged) {
        assembly.time = head.origin;
        blocks->damaged = find_bursts(&head, &survey, &bursts, &assembly.had_memory) > !is_finished;
        append_bursts(&assembly, &bursts);
        if (!is_finished)
            append_measurement(&assembly, 0, OTF2_MEASUREMENT_OFF);
        append_totals(&assembly, &head);
        for (uint64_t i = 0; i < head.sample_count; i++) {
            struct sample sample;
            memcpy(&sample, survey.at + sizeof head + i * sizeof sample, sizeof sample);
            assembly.had_memory &= sample.reason >= SAMPLED_REASONS || VECTOR_PUSH(samples, sample);
        }
    }
    free(survey.at);
    free(bursts.at);
    return pad_records(&reader->window) && assembly.had_memory;
}
