#include "analyzer/load/trace.h"
#include "analyzer/support/sort.h"

#define LONGEST_TOTAL ((tick)1 << 58)

bool read_survey_note(struct trace *trace, uint32_t rank, const struct event *note)
{
    struct survey_facts *survey = &trace->survey;
    if (note->subject == NOTE_SURVEY_CALLS &&
        (!survey->ranks.count || TABLE_LAST(&survey->ranks)->rank != rank))
        TABLE_PUSH(&survey->ranks, (struct rank_totals){.rank = rank, .calls = note->value});
    if (!survey->ranks.count || TABLE_LAST(&survey->ranks)->rank != rank || note->value > LONGEST_TOTAL)
        return false;
    struct rank_totals *totals = TABLE_LAST(&survey->ranks);
    const uint32_t position = event_attribute(note, ATTRIBUTE_POSITION),
                   bits = event_attribute(note, ATTRIBUTE_TAG),
                   region = event_attribute(note, ATTRIBUTE_FUNCTION);
    if (note->subject == NOTE_SURVEY_CLASS && position < SURVEY_CLASSES) {
        totals->class_ticks[position] = note->value;
    } else if (note->subject == NOTE_SURVEY_PERIOD && position < SURVEY_PERIODS && bits < 58) {
        totals->in_calls[position] = note->value;
        totals->period_bits = bits;
    } else if (note->subject == NOTE_LAST_CALL_ENTER) {
        TABLE_PUSH(&survey->recent_calls, (struct recent_call){rank, NO_TEXT, note->value, note->value});
    } else if (note->subject == NOTE_LAST_CALL_LEAVE && survey->recent_calls.count && region != ID_NONE) {
        TABLE_LAST(&survey->recent_calls)->function = trace->definitions.regions.at[region].name;
        TABLE_LAST(&survey->recent_calls)->leave = note->value;
    } else {
        return note->subject == NOTE_SURVEY_CALLS;
    }
    return true;
}

tick stretch_time(const struct survey_facts *survey, tick time)
{
    const size_t begun = COUNT_UP_TO(survey->bursts.at, survey->bursts.count, time, leading_u64, NULL);
    if (time >= survey->end || !begun)
        return time >= survey->end ? time : earlier(time, survey->bursts.at->new_from);
    const struct burst *burst = &survey->bursts.at[begun - 1];
    if (time >= burst->to)
        return burst->new_to;
    __extension__ const unsigned __int128 product =
        (unsigned __int128)(time - burst->from) * (burst->new_to - burst->new_from);
    return burst->new_from + (tick)(product / (burst->to - burst->from));
}

void survey_facts_free(struct survey_facts *survey)
{
    TABLE_FREE(&survey->ranks);
    TABLE_FREE(&survey->recent_calls);
    TABLE_FREE(&survey->bursts);
}
