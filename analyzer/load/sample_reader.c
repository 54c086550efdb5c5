#include "analyzer/load/sample_reader.h"

#include "analyzer/support/sort.h"
#include "common/min_max.h"

/* A profile's sum for years of a thread's time is still below this. */
#define LONGEST_SAMPLE ((tick)1 << 58)

void samples_start(struct trace *trace)
{
    const struct definitions *definitions = &trace->definitions;
    TABLE_EACH (rank, &definitions->ranks)
        trace->samples.rate =
            max_u64(trace->samples.rate, rank_number(definitions, rank, PROPERTY_SAMPLE_RATE));
    if (trace->samples.rate)
        functions_make(&trace->functions, &trace->definitions);
}

/* The outermost of the functions that are inlined there. */
static uint32_t callee_name(const struct definitions *definitions, uint32_t context)
{
    while (definitions->contexts.at[context].parent != ID_NONE)
        context = definitions->contexts.at[context].parent;
    return definitions->regions.at[definitions->contexts.at[context].region].name;
}

bool read_sample(struct timeline_builder *builder, const struct event *note)
{
    struct trace *trace = builder->trace;
    const uint32_t file = event_attribute(note, ATTRIBUTE_FILE),
                   callee = event_attribute(note, ATTRIBUTE_CALLEE);
    if (!trace->samples.rate || note->value > LONGEST_SAMPLE)
        return false;
    builder_reach(builder, note->time);
    const struct placed_sample sample = {
        .segment = (uint32_t)trace->times.count - 1,
        .context = event_attribute(note, ATTRIBUTE_CALLPATH),
        .subject = file != ID_NONE     ? file
                   : callee != ID_NONE ? callee_name(&trace->definitions, callee)
                                       : NO_TEXT,
        .reason = (uint8_t)(note->subject - NOTE_SAMPLE_WORK),
        .flags =
            event_has(note, ATTRIBUTE_SAMPLE_FLAGS) ? (uint8_t)note->attributes[ATTRIBUTE_SAMPLE_FLAGS] : 0,
        .probe = event_has(note, ATTRIBUTE_PROBE) ? (uint16_t)note->attributes[ATTRIBUTE_PROBE] : 0,
        .offset = note->time - earlier(note->time, *TABLE_LAST(&trace->times)),
        .ticks = note->value,
        .stretch = event_has(note, ATTRIBUTE_STRETCH) ? (uint32_t)note->attributes[ATTRIBUTE_STRETCH] : 0};
    if (sample.ticks)
        TABLE_PUSH(&trace->samples.all, sample);
    struct file_use use = {.sample = sample, .location = builder->location};
    for (size_t i = 0; i < IO_COUNTS; i++)
        use.counts[i] =
            event_has(note, ATTRIBUTE_BYTES_READ + i) ? note->attributes[ATTRIBUTE_BYTES_READ + i] : 0;
    if (sample.reason == REASON_IO)
        TABLE_PUSH(&trace->samples.files, use);
    return true;
}

static uint64_t place_of(const void *record, const void *trace)
{
    return sample_time(trace, record);
}

/* The run has become the time inside its polls, and then that between them. A stack shows the program's own
 * code. */
void unfold_samples(struct timeline_builder *builder, uint32_t call)
{
    struct trace *trace = builder->trace;
    if (trace->times.count != (size_t)call + 3)
        return;
    const tick *times = &trace->times.at[call];
    const tick inside = times[1] - times[0], between = times[2] - times[1];
    size_t first = trace->samples.all.count;
    for (; first && trace->samples.all.at[first - 1].segment == call; first--) {
        struct placed_sample *sample = &trace->samples.all.at[first - 1];
        if (sample->context != ID_NONE)
            sample->offset =
                inside + (tick)((double)sample->offset / (double)(inside + between + 1) * (double)between);
        if (sample->offset >= inside) {
            sample->segment++;
            sample->offset -= inside;
        }
    }
    if (first < trace->samples.all.count)
        SORT(trace->samples.all.at + first, trace->samples.all.count - first, place_of, trace);
}
