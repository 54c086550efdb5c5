/* Surveys: the moments of their bursts, and the estimates from them. */
#include "common/survey.h"
#include "recorder/survey/moments.h"
#include "tests/unit/outcome.h"

TEST(a_level_keeps_every_other_moment_of_the_one_below_at_irregular_times)
{
    unsigned at_level[2] = {0}, in_first_half = 0;
    for (uint64_t time = next_moment(0, 6); time < 64000; time = next_moment(time, 6)) {
        const unsigned level = highest_level(time - 1, time, 6);
        ck_assert_uint_eq(next_moment(time - 1, 7) == time, level >= 7);
        at_level[0]++;
        at_level[1] += level >= 7;
        in_first_half += time % 64 < 32;
    }
    ck_assert_uint_eq(at_level[0], 1000);
    ck_assert_uint_eq(at_level[1], 500);
    ck_assert(in_first_half > 430 && in_first_half < 570);
}

static void note_with_position(int64_t time, enum tarry_note note, uint32_t position, uint64_t value,
                               bool is_of_world)
{
    OTF2_AttributeList *attributes = OTF2_AttributeList_New();
    if (is_of_world) {
        OTF2_AttributeList_AddCommRef(attributes, ATTRIBUTE_COMM, 0);
    } else {
        OTF2_AttributeList_AddUint32(attributes, ATTRIBUTE_POSITION, position);
        OTF2_AttributeList_AddUint32(attributes, ATTRIBUTE_TAG, 40);
    }
    ck_assert_int_eq(
        OTF2_EvtWriter_ParameterUnsignedInt(event_writer(), attributes, ticks(time), note, value), 0);
    OTF2_AttributeList_Delete(attributes);
}

/* Ordinary steps take 8, of which rank 1 waits 2. After 1000 of them come 10 stalls of 200, which it waits
 * out. */
enum { STEPS = 1000, STEP = 8, WAIT = 2, STALLS = 10, STALL = 200, END = STEPS * STEP + STALLS * STALL };

static void write_step(int rank, int64_t step)
{
    const bool stalls = step >= STEPS;
    const int64_t end = stalls ? (int64_t)STEPS * STEP + (step - STEPS + 1) * STALL : (step + 1) * STEP;
    const int64_t enter = end - (rank == 0 ? 0 : stalls ? STALL : WAIT);
    note_with_position(enter, NOTE_SKIPPED_COLLECTIVES, 0, (uint64_t)step, true);
    CALL(Barrier, enter, end, .at = stalls ? "save:1" : "step:1");
}

static void write_totals(int rank)
{
    const uint64_t unit = ticks(1) - ticks(0), work = rank == 0 ? STEP : STEP - WAIT;
    const uint64_t waiting = rank == 0 ? 0 : unit * (STEPS * WAIT + STALLS * STALL);
    note_with_position(END, NOTE_SURVEY_CALLS, 0, STEPS + STALLS, false);
    note_with_position(END, NOTE_SURVEY_CLASS, survey_class(work * unit, false), STEPS * work * unit, false);
    note_with_position(END, NOTE_SURVEY_CLASS, survey_class(STALL * unit, rank == 1),
                       (uint64_t)STALLS * STALL * unit, false);
    if (rank == 1)
        note_with_position(END, NOTE_SURVEY_CLASS, survey_class(WAIT * unit, true),
                           (uint64_t)STEPS * WAIT * unit, false);
    note_with_position(END, NOTE_SURVEY_PERIOD, 0, waiting, false);
}

/* Rank 1's first burst is longer than rank 0's. The last burst is the last stall, or else the last steps. */
static void write_survey(bool has_stall)
{
    TRACE(2);
    for (int rank = 0; rank < 2; rank++) {
        on_rank(rank);
        set_property(PROPERTY_BUDGET, "262144");
        for (int64_t step = 0; step < 10 + 5 * rank; step++)
            write_step(rank, step);
        pause_at((10 + 5 * (int64_t)rank) * STEP);
        resume_at((int64_t)500 * STEP);
        for (int64_t step = 500; step < 510; step++)
            write_step(rank, step);
        pause_at((int64_t)510 * STEP);
        resume_at(has_stall ? END - STALL - rank : END);
        if (has_stall)
            write_step(rank, STEPS + STALLS - 1);
        write_totals(rank);
        CALL(Finalize, END, END);
    }
}

TEST(bursts_are_stretched_to_the_exact_totals)
{
    write_survey(true);
    ANALYZE();
    EXPECT_TEXT("run/mode", "survey");
    EXPECT_NUMBER("survey/bursts", 3);
    EXPECT_NUMBER("run/coverage", (20.0 * STEP + STALL) / END);
    EXPECT_MS("seconds/total", 2 * END);
    ck_assert_double_eq_tol(number("seconds/waiting"), 1e-3 * (STEPS * WAIT + STALLS * STALL), 0.01);
    ck_assert_double_eq_tol(number("patterns/wait_at_barrier/sites/save.c:1/seconds"), 1e-3 * STALLS * STALL,
                            0.01);
    ck_assert_double_eq_tol(number("patterns/wait_at_barrier/sites/step.c:1/instances"), STEPS, 0.2 * STEPS);
    ck_assert_double_eq_tol(number("causes/0/by_rank/0"), number("causes/0/seconds"), 1e-9);
    ck_assert_double_lt(number("survey/uncertainty"), 0.02);
    EXPECT_JSON("patterns/wait_at_barrier/worst", "[]");
}

TEST(the_first_stretch_of_a_burst_joins_those_that_end_with_the_same_call)
{
    TRACE(1);
    set_property(PROPERTY_BUDGET, "262144");
    for (int64_t start = 0; start < 1000; start += 500) {
        resume_at(start);
        for (int64_t step = start; step < start + 30; step += 10) {
            CALL(Barrier, step + 9, step + 9, .at = "main:5/halo:20");
            CALL(Allreduce, step + 10, step + 10, .at = "main:6/norm:30");
        }
        pause_at(start + 30);
    }
    resume_at(1000);
    CALL(Finalize, 1000, 1000);
    ANALYZE();
    EXPECT_JSON("profile/0/path", "['main']");
    EXPECT_TEXT("profile/0/before", "MPI_Barrier");
    ck_assert_double_gt(number("profile/0/seconds"), 0.74);
}

TEST(what_no_burst_has_is_named_and_widens_the_uncertainty)
{
    write_survey(false);
    ANALYZE();
    EXPECT_MS("survey/unseen_seconds", 2 * STALLS * STALL);
    EXPECT_WARNING("lengths that no burst has");
    ck_assert_double_ge(number("survey/uncertainty"),
                        1e-3 * (STEPS * WAIT + STALLS * STALL) - number("seconds/waiting"));
}
