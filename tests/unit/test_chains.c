/* Following single waits back, and choosing a typical one for each finding. */
#include "analyzer/chains/wait_causes.h"
#include "analyzer/pipeline/replayed.h"
#include "tests/builder/random_run.h"
#include "tests/unit/outcome.h"

#include <string.h>

/* Rank 0 works from `start` for so long, and then a message goes along all ranks. */
static void relay(int ranks, int64_t start, const char *function, int64_t length)
{
    on_rank(0);
    region(function, start, start + length);
    for (int rank = 0; rank < ranks; rank++) {
        const int64_t sent = start + length + rank;
        on_rank(rank);
        if (rank)
            CALL(Recv, start, sent, .peer = rank - 1, .at = "main:10");
        if (rank + 1 < ranks)
            CALL(Send, sent, sent + 1, .peer = rank + 1, .at = "main:12");
        CALL(Barrier, start + length + ranks, start + length + ranks + 1, .at = "main:14");
    }
}

static json_t *in_chain(const char *owner, const char *path)
{
    return field(phrase("chains/%.0f/%s", number(phrase("%s/chain", owner).text), path).text);
}

#define EXPECT_IN_CHAIN(owner, path, value) \
    ck_assert_double_eq_tol(json_number_value(in_chain(owner, path)), value, 1e-6)
#define LONGEST "patterns/late_sender/worst/0"

TEST(a_chain_leads_through_the_ranks_that_passed_the_wait_on)
{
    TRACE(4);
    relay(4, 0, "slow", 100);
    ANALYZE();
    ck_assert_uint_eq(json_array_size(in_chain(LONGEST, "hops")), 3);
    for (int hop = 0; hop < 3; hop++) {
        EXPECT_IN_CHAIN(LONGEST, phrase("hops/%d/rank", hop).text, 3 - hop);
        EXPECT_IN_CHAIN(LONGEST, phrase("hops/%d/late_rank", hop).text, 2 - hop);
    }
    EXPECT_IN_CHAIN(LONGEST, "hops/0/passed_on", 101.0 / 102);
    EXPECT_IN_CHAIN(LONGEST, "origin/seconds", 0.1);
    EXPECT_IN_CHAIN(LONGEST, "origin/share", 1);
    ck_assert_str_eq(json_string_value(in_chain(LONGEST, "origin/path/0")), "slow");
    /* The ranks between show their own waiting as such. */
    EXPECT_IN_CHAIN(LONGEST, "picture/tracks/1/rank", 1);
    bool waits = false;
    for (size_t i = 2; i < json_array_size(in_chain(LONGEST, "picture/tracks/1/slices")); i += 3) {
        const double label =
            json_number_value(in_chain(LONGEST, phrase("picture/tracks/1/slices/%zu", i).text));
        waits |= in_chain(LONGEST, phrase("picture/labels/%.0f/pattern", label).text) != NULL;
    }
    ck_assert(waits);
}

TEST(a_long_chain_keeps_its_two_ends)
{
    TRACE(40);
    relay(40, 0, "slow", 1000);
    ANALYZE();
    ck_assert_uint_eq(json_array_size(in_chain(LONGEST, "hops")), 8);
    EXPECT_IN_CHAIN(LONGEST, "hops/3/skipped", 31);
    EXPECT_IN_CHAIN(LONGEST, "hops/7/rank", 1);
    EXPECT_IN_CHAIN(LONGEST, "origin/seconds", 1);
}

TEST(each_finding_gets_its_own_wait_of_median_length)
{
    static const int64_t lengths[] = {20, 100, 101, 102, 103, 104, 300};
    TRACE(2);
    int64_t start = 0;
    for (size_t i = 0; i < LENGTH_OF(lengths); i++) {
        relay(2, start, "large", lengths[i]);
        relay(2, start + lengths[i] + 3, "small", 30);
        start += lengths[i] + 36;
    }
    ANALYZE();
    ck_assert_str_eq(json_string_value(in_chain("findings/0", "origin/path/0")), "large");
    EXPECT_IN_CHAIN("findings/0", "hops/0/seconds", 0.103);
    ck_assert_str_eq(json_string_value(in_chain("findings/1", "origin/path/0")), "small");
    EXPECT_IN_CHAIN("findings/1", "origin/finding", 1);
}

static void sample_every_10_ms(int64_t from, int64_t to, const char *path)
{
    for (int64_t time = from + 5; time < to; time += 10)
        NOTE(SAMPLE_WORK, time, .value = ticks(10) - ticks(0), .at = path);
}

TEST(the_origin_is_the_function_in_excess_and_not_the_hot_spot)
{
    TRACE(2);
    for (int rank = 0; rank < 2; rank++) {
        on_rank(rank);
        set_property(PROPERTY_SAMPLE_RATE, "100");
        sample_every_10_ms(0, 500, "main:3/hot:30");
        sample_every_10_ms(500, rank ? 600 : 0, "main:4/extra:40");
        CALL(Barrier, rank ? 600 : 500, 601, .at = "main:5");
    }
    ANALYZE();
    const char *longest = "patterns/wait_at_barrier/worst/0";
    ck_assert_str_eq(json_string_value(in_chain(longest, "origin/function/source")), "extra.c:40");
    EXPECT_IN_CHAIN(longest, "origin/seconds", 0.1);
    EXPECT_IN_CHAIN(longest, "origin/samples", 10);
}

TEST(the_hot_spot_is_no_cause_where_the_ranks_make_different_calls_after_it)
{
    TRACE(2);
    for (int rank = 0; rank < 2; rank++) {
        on_rank(rank);
        set_property(PROPERTY_SAMPLE_RATE, "100");
        CALL(Barrier, 0, 0, .at = "main:2");
        sample_every_10_ms(0, 500, "main:3/hot:30");
        sample_every_10_ms(500, rank ? 700 : 0, "main:4/extra:40");
        if (rank)
            CALL(Send, 700, 701, .peer = 0, .at = "main:6");
        else
            CALL(Recv, 500, 701, .peer = 1, .at = "main:8");
    }
    ANALYZE();
    EXPECT_TEXT("findings/0/function", "extra");
    EXPECT_MS("findings/0/seconds", 200);
    const char *longest = "patterns/late_sender/worst/0";
    ck_assert_str_eq(json_string_value(in_chain(longest, "origin/function/source")), "extra.c:40");
    EXPECT_IN_CHAIN(longest, "origin/seconds", 0.2);
}

/* The hops look back from single waits, and the causes go through all in one pass. */
LOOP_TEST(the_hops_of_all_waits_add_up_to_the_direct_costs, 30)
{
    write_random_run(&(struct random_run){.seed = (uint64_t)iteration, .steps = 200}, "trace");
    struct replayed run = {0};
    ck_assert(replay_trace(&run, &(struct analysis_options){.trace = "trace"}, NULL));
    hop_table starts = {0}, hops = {0};
    for (uint32_t location = 0; location < run.trace.end_location; location++)
        for (size_t i = span_of(&run.graph, location)->first_wait;
             i < span_of(&run.graph, location)->end_wait; i++)
            TABLE_PUSH(&starts, first_hop(&run.graph, 0, location, i));
    follow_chains(&run.graph, &starts, (struct chain_limits){1, UINT32_MAX}, &hops);
    ck_assert_uint_eq(hops.count, run.graph.waits.count);
    double of_hops = 0, of_causes = 0;
    TABLE_EACH (hop, &hops)
        of_hops += seconds_of(&run.trace, (double)(hop->wait.to - hop->wait.from)) *
                   share_of_hop(hop, (double)hop->excess);
    struct saved_result *result = diagnose(&run, NULL);
    EACH (cause, &result->causes)
        of_causes += strcmp(cause->kind, "other") != 0 ? cause->direct_seconds : 0;
    ck_assert_double_gt(of_causes, 0);
    ck_assert_double_eq_tol(of_hops, of_causes, 1e-6);
    result_free(result);
    TABLE_FREE(&hops);
    replayed_finish(&run);
}
