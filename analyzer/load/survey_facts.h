/* What a survey holds besides its bursts, and the map from their times to those of the whole run. */
#pragma once

#include "analyzer/support/table.h"
#include "common/events.h"
#include "common/survey.h"
#include "patterns/match.h"

/* One owned rank's exact totals. */
struct rank_totals {
    uint32_t rank, period_bits;
    uint64_t calls;
    tick class_ticks[SURVEY_CLASSES], in_calls[SURVEY_PERIODS];
};

/* Times count from the rank's Leave of MPI_Init. */
struct recent_call {
    uint32_t rank, function; /* the second is a string */
    tick enter, leave;
};

/* The recorded time from `from` to `to` stands for that from `new_from` to `new_to`. */
struct burst {
    tick from, to, new_from, new_to;
};

struct survey_facts {
    bool is_survey;                  /* the same in every process */
    TABLE(struct rank_totals) ranks; /* ascending */
    TABLE(struct recent_call) recent_calls;
    TABLE(struct burst) bursts; /* the same in every process, and empty until they are weighed */
    tick end;                   /* of the time that they stand for */
};

struct trace;

/* False for one that makes no sense. */
bool read_survey_note(struct trace *trace, uint32_t rank, const struct event *note);
void survey_facts_free(struct survey_facts *survey);

static inline bool is_survey_note(const struct event *note)
{
    return note->subject >= NOTE_SURVEY_CALLS && note->subject <= NOTE_LAST_CALL_LEAVE;
}

/* The time that a recorded one stands for. What lies between two bursts has no length. */
tick stretch_time(const struct survey_facts *survey, tick time);

static inline tick time_in_run(const struct survey_facts *survey, tick time)
{
    return survey->bursts.count ? stretch_time(survey, time) : time;
}
