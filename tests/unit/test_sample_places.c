/* Samples that are moved: off the short visits that they lengthened, and into a survey's bursts. */
#include "analyzer/pipeline/replayed.h"
#include "tests/unit/outcome.h"

/* In microseconds, a step takes both ranks 20, and a sample adds 25 to it. They are late in turn.
 */
TEST(a_rank_that_is_late_only_for_being_sampled_does_not_do_more_work)
{
    enum { STEPS = 4000, STEPS_PER_SAMPLE = 20, WORK = 20, JITTER = 6, SAMPLE_COST = 25 };
    TRACE(2, .unit_ns = 1000);
    for (int rank = 0; rank < 2; rank++) {
        on_rank(rank);
        set_property(PROPERTY_SAMPLE_RATE, "2500");
        int64_t start = 0;
        for (int step = 0; step < STEPS; step++) {
            const int sampled_rank = step % STEPS_PER_SAMPLE / (STEPS_PER_SAMPLE / 2);
            const int cost = step % (STEPS_PER_SAMPLE / 2) ? 0 : SAMPLE_COST;
            const int64_t end = start + WORK + cost + JITTER + 1;
            if (cost && rank == sampled_rank)
                NOTE(SAMPLE_WORK, start + 1, .value = (uint64_t)1000 * STEPS_PER_SAMPLE * WORK,
                     .at = "main:3/hot:30");
            CALL(Barrier,
                 start + WORK + (rank == sampled_rank ? cost : 0) + ((rank + step / 3) % 2 ? JITTER : 0), end,
                 .at = "main:5");
            start = end;
        }
    }
    ANALYZE();
    ck_assert_double_gt(number("causes/0/samples"), 50);
    EXPECT_TEXT("excess/0/name", "hot");
    ck_assert_double_gt(number("excess/0/waiter_share"), 0.5);
}

/* A step has a short stretch and then a long one, both in main. */
static void write_steps(int64_t from, int64_t to)
{
    for (int64_t start = from; start < to; start += 10) {
        CALL(Barrier, start + 2, start + 2, .at = "main");
        CALL(Allreduce, start + 10, start + 10, .at = "main");
    }
}

TEST(a_surveys_sample_goes_to_a_stretch_of_the_length_of_its_own)
{
    enum { SAMPLES = 60 };
    TRACE(1);
    on_rank(0);
    set_property(PROPERTY_BUDGET, "262144");
    set_property(PROPERTY_SAMPLE_RATE, "100");
    write_steps(0, 100);
    pause_at(100);
    static const int64_t stretches[] = {2, 8, 500};
    for (int64_t i = 0; i < SAMPLES; i++)
        NOTE(SAMPLE_WORK, 105 + 10 * i, .value = ticks(10) - ticks(0), .stretch = stretches[i % 3],
             .at = "main/work:1");
    resume_at(900);
    write_steps(900, 1000);
    CALL(Finalize, 1000, 1000);
    trace_end();
    struct replayed run = {0};
    ck_assert(replay_trace(&run, &(struct analysis_options){.trace = "trace"}, NULL));
    /* A long stretch stands for its like with its own samples. */
    ck_assert_uint_eq(run.trace.samples.all.count, 2 * SAMPLES / 3);
    TABLE_EACH (sample, &run.trace.samples.all)
        ck_assert_str_eq(text_of(&run.trace.definitions, activity_at(&run.trace, sample->segment)->before),
                         sample->stretch == ticks(2) - ticks(0) ? "MPI_Barrier" : "MPI_Allreduce");
    replayed_finish(&run);
}
