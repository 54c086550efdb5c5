/* The periods of a run, its stages, and the findings that grow or move. */
#include "tests/unit/outcome.h"

#include "analyzer/findings/course.h"
#include "analyzer/report/render.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/escape.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PERIODS = 40, STEP = 100, STEPS = 200, BURSTS = 20, SEEDS = 40 };

/* A time step. The late rank needs all of it, and the others wait for `delay` in a barrier. */
struct step {
    int late, delay;
    const char *at;
};

typedef struct step step_plan(int step, int steps);

static unsigned seed;

static int chance(int below)
{
    return rand_r(&seed) % below;
}

static void write_run(int ranks, int steps, step_plan *plan)
{
    TRACE(ranks);
    for (int i = 0; i < steps; i++) {
        const struct step step = plan(i, steps);
        const int64_t end = (int64_t)(i + 1) * STEP;
        for (int rank = 0; rank < ranks; rank++) {
            on_rank(rank);
            CALL(Barrier, end - (rank == step.late ? 0 : step.delay), end,
                 .at = step.at ? step.at : "main:7/solve:42");
        }
    }
}

static void analyze_run(int ranks, int steps, step_plan *plan)
{
    write_run(ranks, steps, plan);
    ANALYZE();
}

static double sum_over_periods(const char *key)
{
    double sum = 0;
    for (int period = 0; period < PERIODS; period++)
        sum += number(phrase("course/periods/%d/%s", period, key).text);
    return sum;
}

/* Until the next call. */
static const char *rendered(void (*render)(FILE *, const struct saved_result *,
                                           const struct report_options *),
                            const char *section)
{
    static struct text_buffer out;
    free(out.text);
    text_buffer_open(&out);
    struct saved_result *result = result_read(json_incref(report), "report");
    render(out.stream, result, &(struct report_options){.section = section});
    result_free(result);
    return text_buffer_close(&out);
}

#define EXPECT_WORDS(text, words) ck_assert_msg(strstr(text, words), "no '%s' in %.1500s", words, text)
#define EXPECT_STAGES(count) \
    ck_assert_msg(json_array_size(field("course/stages")) == (count), "%s", compact("course/stages"))

static void expect_no_verdict(void)
{
    ck_assert_ptr_nonnull(field("findings/0"));
    ck_assert_msg(!strstr(rendered(render_text, NULL), "Course"), "%s", compact("findings/0/course"));
}

static void expect_nothing_told(void)
{
    EXPECT_STAGES(1);
    expect_no_verdict();
    ck_assert_ptr_null(strstr(rendered(render_text, NULL), "stage"));
}

#define PLAN(name, ...)                          \
    static struct step name(int step, int steps) \
    {                                            \
        (void)step, (void)steps;                 \
        return (struct step){__VA_ARGS__};       \
    }

PLAN(steady, .late = 1, .delay = 40)
PLAN(noisy, .late = 1, .delay = chance(80))
PLAN(late_by_chance, .late = chance(2), .delay = 20 + chance(60))
PLAN(late_in_turn, .late = step % 4, .delay = 40)
PLAN(growing, .late = 2, .delay = 80 * step / steps)
PLAN(growing_noisily, .late = 2, .delay = 50 * step / steps + chance(40))
PLAN(growing_late, .late = 2, .delay = (int)(80 * pow((double)step / steps, 4)))
PLAN(growing_slightly, .late = 2, .delay = 40 + 8 * step / steps)
PLAN(shrinking, .late = 2, .delay = 80 - 80 * step / steps)
PLAN(moving, .late = 4 * step / steps, .delay = 40)
PLAN(moving_far, .late = step < steps / 2 ? 17 : 250, .delay = 40)
PLAN(jumping, .late = 1, .delay = (step < steps / 4 ? 5 : 50) + chance(10))
PLAN(two_causes, .late = step < steps / 2 ? 0 : 3, .delay = step < steps / 2 ? 20 : 60,
     .at = step < steps / 2 ? "main:5/setup:9" : "main:7/solve:42")

static int checkpoint_every, checkpoint_length;
PLAN(checkpoints, .late = step % checkpoint_every < checkpoint_length ? 0 : 1,
     .delay = step % checkpoint_every < checkpoint_length ? 95 : 10)

TEST(a_steady_run_has_one_stage_and_even_periods)
{
    analyze_run(4, STEPS, steady);
    EXPECT_NUMBER("seconds/waiting", sum_over_periods("caused_seconds"));
    EXPECT_NUMBER("seconds/waiting", sum_over_periods("patterns/wait_at_barrier"));
    ck_assert_double_eq_tol(number("course/causes/0/late/20/1"), 5 * 3 * 0.040, 0.001);
    EXPECT_NUMBER("course/causes/0/late/20/0", 0);
    EXPECT_JSON("course/stages/0/ranks", "[1]");
    expect_nothing_told();
}

/* Among few steps, chance now and then makes a real pattern, such as one rank late in all of the first half.
 */
TEST(noise_is_seldom_a_change)
{
    static const int steps[] = {3, 6, 12, 20, 40, 200};
    for (size_t i = 0; i < LENGTH_OF(steps); i++) {
        int told = 0;
        for (unsigned run = 0; run < SEEDS; run++) {
            seed = run;
            analyze_run(2, steps[i], run % 2 ? noisy : late_by_chance);
            told += field("course/stages/1") || field("findings/0/course");
            ck_assert_int_eq(rename("trace", phrase("trace%zu-%u", i, run).text), 0);
        }
        ck_assert_msg(told <= SEEDS / 20, "%d changes in runs of %d steps", told, steps[i]);
    }
}

TEST(a_noisy_run_says_nothing)
{
    analyze_run(4, STEPS, noisy);
    expect_nothing_told();
}

/* Each burst stands for two periods, with its own luck. */
static struct step in_bursts(int step, int steps)
{
    static struct step burst;
    if (step % (steps / BURSTS) == 0)
        burst = late_by_chance(step, steps);
    return burst;
}

TEST(a_burst_of_a_survey_is_one_observation)
{
    size_t as_trace = 0, as_survey = 0;
    for (unsigned run = 0; run < SEEDS; run++) {
        seed = run;
        analyze_run(2, STEPS, in_bursts);
        struct saved_result *result = result_read(json_incref(report), "report");
        as_trace += result->course.stages.count > 1;
        result->survey.bursts = BURSTS;
        as_survey += find_stages(result, result_pool(result)).count > 1;
        result_free(result);
        ck_assert_int_eq(rename("trace", phrase("trace%u", run).text), 0);
    }
    ck_assert_uint_le(as_survey, SEEDS / 20);
    ck_assert_uint_gt(as_trace, as_survey);
}

TEST(ranks_that_are_late_in_turn_are_no_move)
{
    analyze_run(4, STEPS, late_in_turn);
    expect_nothing_told();
}

TEST(periodic_events_make_no_stages)
{
    static const int cycles[][2] = {{10, 1}, {23, 2}, {40, 5}, {50, 15}, {67, 20}, {67, 33}};
    for (size_t i = 0; i < LENGTH_OF(cycles); i++) {
        checkpoint_every = cycles[i][0];
        checkpoint_length = cycles[i][1];
        analyze_run(4, STEPS, checkpoints);
        EXPECT_STAGES(1);
        EXPECT_ABSENT("findings/0/trend");
        ck_assert_int_eq(rename("trace", phrase("trace%zu", i).text), 0);
    }
}

TEST(a_growing_imbalance_is_one_stage_with_a_verdict)
{
    analyze_run(4, STEPS, growing);
    EXPECT_STAGES(1);
    EXPECT_TEXT("findings/0/trend", "grows");
    EXPECT_ABSENT("findings/0/moves");
    const char *text = rendered(render_text, NULL);
    EXPECT_WORDS(text, "It grows: this waiting takes 5.6% of the time in the first 4.00 s, and 53%");
    EXPECT_WORDS(text, "periodically, not once");
}

TEST(growth_shows_through_noise)
{
    analyze_run(4, PERIODS, growing_noisily);
    EXPECT_TEXT("findings/0/trend", "grows");
}

TEST(growth_need_not_be_straight)
{
    analyze_run(4, STEPS, growing_late);
    EXPECT_TEXT("findings/0/trend", "grows");
}

TEST(slight_growth_is_not_told)
{
    analyze_run(4, STEPS, growing_slightly);
    expect_nothing_told();
}

TEST(a_shrinking_imbalance_is_to_be_fixed_at_the_start)
{
    analyze_run(4, STEPS, shrinking);
    EXPECT_TEXT("findings/0/trend", "shrinks");
    EXPECT_WORDS(compact("findings/0/advice"), "at the start");
}

TEST(a_moving_imbalance_names_the_ranks_of_each_stage)
{
    analyze_run(4, STEPS, moving);
    EXPECT_STAGES(4);
    for (int stage = 0; stage < 4; stage++) {
        EXPECT_NUMBER(phrase("course/stages/%d/first_period", stage).text, stage * 10);
        EXPECT_JSON(phrase("course/stages/%d/ranks", stage).text, phrase("[%d]", stage).text);
    }
    EXPECT_JSON("findings/0/moves", "true");
    ck_assert_ptr_null(strstr(rendered(render_text, NULL), "stages"));
    EXPECT_ABSENT("findings/0/trend");
    EXPECT_WORDS(compact("findings/0/course"), "rank 0 from 0 to 4.00 s, and on rank 3 from 16.0 to 20.0 s");
    EXPECT_WORDS(compact("findings/0/advice"), "periodically, not once");
}

TEST(many_ranks_share_groups_and_keep_their_names)
{
    analyze_run(300, PERIODS, moving_far);
    EXPECT_NUMBER("course/ranks_per_group", 3);
    ck_assert_uint_eq(json_array_size(field("course/causes/0/late/0")), 100);
    EXPECT_STAGES(2);
    EXPECT_JSON("course/stages/0/ranks", "[17]");
    EXPECT_JSON("course/stages/1/ranks", "[250]");
}

TEST(a_jump_is_a_new_stage_and_no_growth)
{
    analyze_run(4, STEPS, jumping);
    EXPECT_STAGES(2);
    EXPECT_NUMBER("course/stages/1/first_period", 10);
    expect_no_verdict();
}

TEST(two_stages_have_their_own_causes)
{
    analyze_run(4, STEPS, two_causes);
    EXPECT_STAGES(2);
    EXPECT_NUMBER("course/stages/1/start", 10.005);
    expect_no_verdict();
    const char *text = rendered(render_text, NULL);
    EXPECT_WORDS(text, "The run had 2 stages");
    EXPECT_WORDS(text, "15%         0%  computation in setup");
    EXPECT_WORDS(text, "45%         0%  computation in solve");
    EXPECT_JSON("course/stages/0/ranks", "[0]");
    EXPECT_JSON("course/stages/1/ranks", "[3]");
    EXPECT_WORDS(rendered(render_text, "course"), "cause 1 on rank 3; wait_at_barrier");
    EXPECT_WORDS(rendered(render_csv, "course"), "\n20,1,10.005,0.50025,total,,,,,2.001\n");
}

TEST(a_cause_counts_where_it_arose_with_what_was_passed_on)
{
    TRACE(3);
    CALL(Send, 100, 100, .peer = 1);
    on_rank(1);
    CALL(Recv, 0, 100, .peer = 0);
    CALL(Send, 100, 100, .peer = 2);
    on_rank(2);
    CALL(Recv, 0, 100, .peer = 1);
    CALL(Comm_rank, 390, 390);
    ANALYZE();
    EXPECT_BY_RANK("course/causes/0/late/9", 20);
    EXPECT_MS("course/causes/0/by_period/10", 0);
    EXPECT_MS("course/periods/9/patterns/late_sender", 20);
    EXPECT_MS("course/periods/9/stretch_seconds", 100);
}

TEST(a_selection_is_cut_into_periods_of_its_own)
{
    write_run(4, STEPS, two_causes);
    ANALYZE_WITH(.ranks = "1-2", .window_start = 12, .window_length = 4);
    EXPECT_NUMBER("course/periods/0/start", 12);
    EXPECT_MS("course/periods/7/seconds/waiting", 2 * 60);
    EXPECT_BY_RANK("course/causes/0/late/7", 0, 0, 0, 2 * 60);
    expect_nothing_told();
}

TEST(a_pause_is_no_stage)
{
    TRACE(2);
    for (int rank = 0; rank < 2; rank++) {
        on_rank(rank);
        for (int64_t end = STEP; end <= (int64_t)STEPS * STEP; end += STEP) {
            if (end <= 5000 || end > 12000)
                CALL(Barrier, end - (rank ? 0 : 40), end);
            if (end == 5000)
                pause_at(end);
            if (end == 12000)
                resume_at(end);
        }
    }
    ck_assert(try_analysis((struct analysis_options){0}));
    EXPECT_NUMBER("course/periods/15/seconds/total", 0);
    EXPECT_NUMBER("course/periods/15/caused_seconds", 0);
    expect_nothing_told();
    EXPECT_WORDS(rendered(render_text, "course"), "not recorded");
}

TEST(a_report_without_a_course_still_renders)
{
    analyze_run(4, STEPS, growing);
    json_object_del(report, "course");
    json_object_del(report, "findings");
    EXPECT_WORDS(rendered(render_text, NULL), "Move some of this work");
    EXPECT_WORDS(rendered(render_text, "course"), "nothing under 'course'");
}
