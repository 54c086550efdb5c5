#include "recorder/survey/survey.h"

#include "common/min_max.h"
#include "recorder/clock.h"
#include "recorder/define.h"
#include "recorder/module.h"
#include "recorder/pause.h"
#include "recorder/settings.h"
#include "recorder/survey/moments.h"
#include "recorder/survey/sample_store.h"
#include "recorder/survey/slots.h"

#include <stdlib.h>

#define STORE_SECONDS 0.2 /* a kill loses no more of a burst */

enum {
    CALLS_AFTER_BURST = 256,
    SHARES_AFTER_BURST = 8, /* one of a slot's is for those */
    FIRST_PERIOD_BITS = 20,
    STARTED_WORDS = 8,
};

struct survey {
    struct survey_totals totals;
    uint64_t next_look; /* ticks: for a moment, and to store the burst */
    uint64_t period_end;

    uint64_t origin;       /* nanoseconds of the monotonic clock */
    uint64_t looked_until; /* the run's milliseconds */
    uint64_t next_store;

    /* The burst's records are in `buffer`. */
    uint64_t burst_start;

    /* After a burst. */
    uint64_t last_awaited; /* the number of the last call whose message is */
    bool keeps_call, has_collective;
    uint64_t started[START_KINDS][STARTED_WORDS]; /* a bit for each channel that is no longer awaited */

    struct slots slots;
    struct journal_file file; /* the real one */
    struct journal_head file_head;
    struct stretch_log stretches;
    unsigned char buffer[];
};

static struct survey *survey_of(const struct thread *thread)
{
    return thread->of_module[SLOT_OF_survey];
}

static void store_burst(struct survey *survey, uint64_t now)
{
    const struct block_header header = {.stream = {recording.rank, 0},
                                        .start_time = survey->burst_start,
                                        .last_time = survey->totals.kept_time};
    slots_store(&survey->slots, header, survey->buffer, (size_t)(survey->totals.kept - survey->buffer));
    survey->next_store = now + (uint64_t)(STORE_SECONDS * recording.rate);
}

static void drop_records(struct survey *survey, struct thread *thread)
{
    thread->file.cursor = survey->totals.kept;
    thread->file.time = survey->totals.kept_time;
    thread->wants_flush = false;
    thread->spilled = survey->totals.has_overflowed = false;
}

/* The sink. One call, or one loop of polls, has more records than a slot holds. */
static void overflow(struct thread *thread)
{
    struct survey *survey = survey_of(thread);
    thread->file.cursor = survey->totals.kept;
    survey->totals.has_overflowed = true;
}

static bool fits(const struct survey *survey, const struct thread *thread, size_t spare)
{
    return !survey->totals.has_overflowed &&
           (size_t)(thread->file.cursor - survey->buffer) + spare <= slots_room(&survey->slots);
}

enum { PAUSE_SIZE = 2 + 2 * MAX_NUMBER_SIZE };

static void pause_records(struct survey *survey, struct thread *thread)
{
    RECORD(thread, EVENT_MEASUREMENT, 0, OTF2_MEASUREMENT_OFF);
    survey_keep_records(&survey->totals, thread);
    thread->recorded = false;
}

/* Whatever delays the thread in a burst stands for a hundred such delays in the estimate, and a store to the
 * file can take a page fault. So the slot is not touched yet. */
static void begin_burst(struct survey *survey, struct thread *thread, uint64_t time)
{
    const bool resumes = survey->slots.bursts && !survey->totals.in_burst;
    slots_open(&survey->slots);
    thread->file.cursor = survey->buffer;
    survey->burst_start = thread->file.time = max_u64(time, survey->totals.kept_time);
    survey_keep_records(&survey->totals, thread);
    survey->totals.has_overflowed = false;
    survey->next_store = time + (uint64_t)(STORE_SECONDS * recording.rate);
    pauses.resumes++;
    survey->totals.in_burst = true;
    survey->totals.awaits_starts = thread->only_counts = false;
    thread->recorded = true;
    if (resumes)
        CALL_MODULES(resume, thread);
}

static void end_burst(struct survey *survey, struct thread *thread)
{
    pause_records(survey, thread);
    store_burst(survey, survey->totals.kept_time);
    survey->totals.in_burst = false;
    survey->totals.awaits_starts = true;
    survey->last_awaited = survey->totals.head->calls + CALLS_AFTER_BURST;
    survey->has_collective = false;
    memset(survey->started, 0, sizeof survey->started);
}

/* Ticks drift from host to host, and the monotonic clock hardly does where NTP steers it. Returns one more
 * than the highest level of the moments since the last look, or 0. */
static unsigned look_at_clock(struct survey *survey, uint64_t now)
{
    const uint64_t nanoseconds = nanoseconds_of(CLOCK_MONOTONIC) - survey->origin;
    const uint64_t before = survey->looked_until, until = survey->looked_until = nanoseconds / 1000000;
    const unsigned level = (unsigned)min_u64(survey->slots.level, TOP_LEVEL);
    const double seconds = (double)(next_moment(until, level) * 1000000 - nanoseconds) * 1e-9;
    survey->next_look =
        now + (uint64_t)(0.99 * (seconds < STORE_SECONDS ? seconds : STORE_SECONDS) * recording.rate);
    return next_moment(before, level) <= until ? highest_level(before, until, level) + 1 : 0;
}

/* The stretch before a call is known, unless polls in it were dropped. */
static uint64_t known_since(const struct thread *thread, uint64_t last_leave)
{
    const struct poll_run *polls = &thread->state->polls;
    return polls->site_count ? polls->first : max_u64(last_leave, thread->last_unrecorded);
}

static void choose_burst(struct survey *survey, struct thread *thread, uint64_t last_leave, uint64_t leave,
                         uint64_t longest, enum surveyed_call kind)
{
    struct slots *slots = &survey->slots;
    const unsigned worth = leave >= survey->next_look ? look_at_clock(survey, leave) : 0;
    const bool is_stall = longest >= slots->least_stall;
    if (worth || is_stall || kind == CALL_OF_FINALIZE) {
        const bool is_half_full = !fits(survey, thread, slots_room(slots) / 2);
        if (!survey->totals.in_burst) {
            begin_burst(survey, thread, known_since(thread, last_leave));
        } else if (is_half_full && slots->were_full && thread->file.cursor == survey->totals.kept) {
            store_burst(survey, leave);
            begin_burst(survey, thread, survey->totals.kept_time);
        }
    }
    if (worth)
        slots_note_moment(slots, worth - 1);
    if (is_stall)
        slots_note_stall(slots, longest);
    if (leave >= survey->next_store && survey->totals.kept != survey->buffer + slots->stored)
        store_burst(survey, leave);
}

static void add_to_periods(struct survey *survey, uint64_t enter, uint64_t leave)
{
    struct survey_head *head = survey->totals.head;
    while ((leave - head->origin) >> head->period_bits >= SURVEY_PERIODS) {
        for (size_t i = 0; i < SURVEY_PERIODS; i++)
            head->in_calls[i] =
                i < SURVEY_PERIODS / 2 ? head->in_calls[2 * i] + head->in_calls[2 * i + 1] : 0;
        head->period_bits++;
    }
    for (uint64_t period = (enter - head->origin) >> head->period_bits;; period++) {
        survey->totals.in_period = &head->in_calls[period];
        survey->period_end = head->origin + ((period + 1) << head->period_bits);
        *survey->totals.in_period += min_u64(leave, survey->period_end) - enter;
        if (leave < survey->period_end)
            return;
        enter = survey->period_end;
    }
}

/* After a burst, that holds for some calls; and beyond those for the first collective, if they had none. */
static bool may_be_awaited(struct survey *survey, enum surveyed_call kind)
{
    struct survey_totals *totals = &survey->totals;
    if (totals->head->calls <= survey->last_awaited)
        return true;
    totals->awaits_starts = !survey->has_collective;
    return totals->awaits_starts && kind == CALL_OF_COLLECTIVE;
}

void survey_take_call(struct thread *thread, uint64_t enter, uint64_t leave, enum surveyed_call kind)
{
    struct survey *survey = survey_of(thread);
    struct survey_head *head = survey->totals.head;
    if (UNLIKELY(pauses.for_good))
        return;
    const uint64_t last_leave = head->end;
    enter = max_u64(enter, last_leave);
    leave = max_u64(leave, enter);
    if (leave < survey->period_end)
        *survey->totals.in_period += leave - enter;
    else
        add_to_periods(survey, enter, leave);
    survey_list_call(thread, &survey->totals, enter, leave);

    const uint64_t longest = max_u64(enter - last_leave, leave - enter);
    if (UNLIKELY(leave >= survey->next_look || longest >= survey->slots.least_stall ||
                 kind == CALL_OF_FINALIZE))
        choose_burst(survey, thread, last_leave, leave, longest, kind);
    survey->totals.least_stall = survey->slots.least_stall;
    survey->totals.quiet_until = min_u64(survey->next_look, survey->period_end);
    thread->only_counts = clock_is_tsc && !survey->totals.in_burst &&
                          (!survey->totals.awaits_starts || head->calls > survey->last_awaited);
    if (!survey->totals.awaits_starts || !may_be_awaited(survey, kind))
        return;
    survey->has_collective |= kind == CALL_OF_COLLECTIVE;
    survey->keeps_call = false;
    thread_end_polls(thread);
    thread->recorded = true;
    RECORD(thread, EVENT_MEASUREMENT, enter, OTF2_MEASUREMENT_ON);
}

void survey_note_start(struct thread *thread, enum start_kind kind, uint64_t channel)
{
    struct survey *survey = survey_of(thread);
    const unsigned bit = (unsigned)(channel >> 16) % (64 * STARTED_WORDS);
    uint64_t *word = &survey->started[kind][bit / 64];
    survey->keeps_call |= !(*word >> bit % 64 & 1);
    *word |= UINT64_C(1) << bit % 64;
}

/* Until the slots are full, nothing is left out. */
static void end_call_in_burst(struct survey *survey, struct thread *thread)
{
    const bool has_room = fits(survey, thread, PAUSE_SIZE);
    if (has_room)
        survey_keep_records(&survey->totals, thread);
    else
        drop_records(survey, thread);
    if (has_room && thread->file.cursor <= survey->totals.burst_limit)
        return;
    if (has_room && survey->slots.bursts < survey->slots.capacity) {
        store_burst(survey, survey->totals.kept_time);
        begin_burst(survey, thread, clock_now()); /* after the store, should the burst before it be dropped */
    } else {
        end_burst(survey, thread);
    }
}

static void end_call_after_burst(struct survey *survey, struct thread *thread)
{
    const bool has_room = fits(survey, thread, PAUSE_SIZE);
    if (survey->keeps_call && has_room) {
        pause_records(survey, thread);
        store_burst(survey, survey->totals.kept_time);
    }
    thread->recorded = false;
    thread->last_unrecorded = survey->totals.head->end;
    survey->totals.awaits_starts = has_room;
}

void survey_end_call(struct thread *thread)
{
    struct survey *survey = survey_of(thread);
    if (thread->recorded && survey->totals.in_burst)
        end_call_in_burst(survey, thread);
    else if (thread->recorded)
        end_call_after_burst(survey, thread);
    if (thread->file.cursor != survey->totals.kept || survey->totals.has_overflowed)
        drop_records(survey, thread);
}

static void warn_of_other_thread(void)
{
    static atomic_flag is_noted = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&is_noted))
        define_property(PROPERTY_WARNING,
                        "other_threads: a survey has only the calls of the thread that started MPI, "
                        "and others made some too; their waiting is missing");
}

/* The thread's last call was MPI_Init. */
static void begin_survey(struct thread *thread, uint64_t time)
{
    if (settings.survey && thread->index)
        warn_of_other_thread();
    if (!settings.survey || journal_file_is_closed(&thread->file))
        return;
    const size_t size = journal_file_buffer_size(&thread->file) - SURVEY_AT;
    const size_t buffer_size = size / MAX_SLOTS + 4 * (size_t)ROOM_BETWEEN_CALLS; /* a slot, and to spare */
    struct survey *survey = calloc(1, sizeof *survey + buffer_size);
    if (!survey) {
        recording_had_memory(false);
        return;
    }
    survey->file = thread->file;
    survey->totals.head = (struct survey_head *)(thread->file.buffer + SURVEY_AT);
    slots_start(&survey->slots, survey->totals.head, size, (uint64_t)(SHORTEST_STALL * recording.rate));
    survey->totals.head->origin = survey->totals.head->end = time;
    survey->totals.head->period_bits = FIRST_PERIOD_BITS;
    survey->origin = nanoseconds_of(CLOCK_MONOTONIC);
    PUBLISH(thread->state->has_survey, true);
    define_number(PROPERTY_BUDGET, settings.budget);
    const size_t room = slots_room(&survey->slots);
    survey->totals.burst_limit = survey->buffer + room - room / SHARES_AFTER_BURST;
    survey->totals.stretches = &survey->stretches;
    sample_store_use(survey->totals.head, &survey->stretches);

    thread->file.buffer = survey->buffer;
    thread->file.end = survey->buffer + buffer_size;
    thread->file.due = thread->file.end - ROOM_BETWEEN_CALLS;
    thread->file.head = &survey->file_head;
    thread->sink = overflow;
    thread->of_module[SLOT_OF_survey] = survey;
    begin_burst(survey, thread, time);
}

static void end_survey(struct thread *thread)
{
    struct survey *survey = survey_of(thread);
    if (!survey)
        return;
    store_burst(survey, 0);
    sample_store_use(NULL, NULL);
    thread->file = survey->file;
    thread->of_module[SLOT_OF_survey] = NULL;
    thread->only_counts = false;
    free(survey);
}

const struct recorder_module survey_module = {.begin_thread = begin_survey, .give_back = end_survey};
