/* The figures of windows, and the flaws that they show. */
#include "tests/unit/outcome.h"

static void create(uint32_t window, const char *at, int64_t time)
{
    CALL(Win_allocate, time, time + 1, .window = window, .at = at);
}

static void two_windows_from_one_place(const char *name)
{
    TRACE(3);
    const uint32_t second = define_window(0);
    for (int rank = 0; rank < 3; rank++) {
        on_rank(rank);
        create(0, "main:3/make:9", 0);
        create(second, "main:4/setup:2/make:9", 1);
    }
    if (name)
        CALL(Win_set_name, 2, 2, .window = second, .window_name = name);
    CALL(Win_lock_all, 10, 10);
    CALL(Put, 10, 11, .peer = 0, .bytes = 4096);
    const uint64_t put = CALL(Put, 11, 12, .peer = 0, .bytes = 4096), get = CALL(Get, 12, 15, .peer = 1);
    CALL(Win_flush_all, 15, 19, .requests = {put, get});
    CALL(Win_unlock_all, 20, 20);
    CALL(Win_lock, 20, 20, .window = second, .peer = 1);
    CALL(Get, 20, 21, .window = second, .peer = 1);
    CALL(Win_unlock, 21, 22, .window = second, .peer = 1);
}

TEST(windows_are_summed_by_their_place_function_and_target)
{
    two_windows_from_one_place(NULL);
    ANALYZE();
    EXPECT_ABSENT("windows/1");
    EXPECT_TEXT("windows/0/site/source", "make.c:9");
    EXPECT_NUMBER("windows/0/windows", 2);
    EXPECT_NUMBER("windows/0/operations", 4);
    EXPECT_NUMBER("windows/0/bytes", 2 * 4096 + 2 * 8);
    EXPECT_MS("windows/0/seconds", 6 + 9 + 2);
    EXPECT_NUMBER("windows/0/flushes", 1);
    EXPECT_NUMBER("windows/0/epochs", 2);
    EXPECT_JSON("windows/0/by_size", "[0,0,0,2,0,0,0,0,0,0,0,0,2]");
    EXPECT_NUMBER("windows/0/targets/0/rank", 1);
    EXPECT_NUMBER("windows/0/targets/0/operations", 2);
    EXPECT_MS("windows/0/targets/0/seconds", 3 + 2 + 2);
    EXPECT_MS("windows/0/targets/1/seconds", 2 + 2);
    EXPECT_TEXT("windows/0/functions/2/function", "MPI_Win_flush_all");
    EXPECT_NUMBER("windows/0/functions/2/completed", 3);
}

TEST(a_name_sets_a_window_apart)
{
    two_windows_from_one_place("<b>halo");
    ANALYZE();
    EXPECT_ABSENT("windows/0/name");
    EXPECT_TEXT("windows/1/name", "<b>halo");
    EXPECT_NUMBER("windows/1/operations", 1);
}

TEST(only_selected_ranks_count)
{
    two_windows_from_one_place(NULL);
    ANALYZE_WITH(.ranks = "0");
    EXPECT_NUMBER("windows/0/operations", 0);
    EXPECT_MS("windows/0/seconds", 2);
}

/* Ranks 1 and 2 each hold the lock of rank 0 for 40. */
static void queue(const char *holder_does, const char *rival_does, uint64_t rivals_word)
{
    TRACE(3);
    for (int rank = 1; rank < 3; rank++) {
        const int64_t granted = rank == 1 ? 1 : 42;
        on_rank(rank);
        CALL(Win_lock, rank, granted, .at = rank == 1 ? "holder:3" : "rival:4");
        write_call(&(struct call){.name = rank == 1 ? holder_does : rival_does,
                                  granted,
                                  granted,
                                  .displacement = rank == 1 ? 1 : rivals_word});
        CALL(Win_unlock, granted + 40, granted + 40);
        CALL(Finalize, granted + 40, 90);
    }
    on_rank(0);
    CALL(Finalize, 1, 90);
    ANALYZE();
    EXPECT_MS("flaws/0/waiting_seconds", 39);
    EXPECT_ABSENT("flaws/1");
    EXPECT_TEXT("findings/0/id", json_string_value(field("flaws/0/id")));
    ck_assert_double_ge(number("findings/0/gain_seconds"), 0.039 - 1e-9);
}

TEST(readers_that_exclude_each_other_are_told_the_holders_line)
{
    queue("MPI_Get", "MPI_Get", 1);
    EXPECT_TEXT("findings/0/id", "exclusive_read");
    EXPECT_TEXT("findings/0/source", "holder.c:3");
}

LOOP_TEST(a_shared_lock_would_not_help_against_a_writer, 2)
{
    queue(iteration ? "MPI_Get" : "MPI_Put", iteration ? "MPI_Put" : "MPI_Get", 1);
    EXPECT_TEXT("findings/0/id", "hot_target");
    EXPECT_JSON("findings/0/ranks", "[0]");
}

LOOP_TEST(a_counter_is_one_word_that_several_ranks_update, 2)
{
    queue("MPI_Fetch_and_op", "MPI_Fetch_and_op", iteration ? 2 : 1);
    EXPECT_TEXT("findings/0/id", iteration ? "hot_target" : "shared_counter");
}

/* The origin has nothing to do afterwards, so the target's work sets the time either way. */
LOOP_TEST(missing_progress_replaces_the_cause_only_where_progress_would_help, 2)
{
    TRACE(2);
    region("work", 0, 100);
    CALL(Barrier, 100, iteration ? 101 : 200);
    on_rank(1);
    CALL(Win_lock, 1, 1);
    CALL(Get, 1, 1);
    CALL(Win_unlock, 1, 100 + 1);
    if (!iteration)
        region("work", 101, 200);
    CALL(Barrier, iteration ? 101 : 200, iteration ? 101 : 200);
    ANALYZE();
    EXPECT_TEXT("findings/0/id", iteration ? "uneven_ranks" : "no_progress");
    EXPECT_MS("findings/no_progress/gain_seconds", iteration ? 1 : 99);
    if (!iteration)
        EXPECT_ABSENT("findings/uneven_ranks");
}

enum { ONE_SITE, TWO_SITES, LARGE, BARRIERS_BETWEEN, SERIES };

LOOP_TEST(only_a_series_of_small_operations_could_share_a_flush, SERIES)
{
    TRACE(1);
    CALL(Win_lock_all, 0, 0);
    for (int64_t time = 0; time < 50; time += 5) {
        const uint64_t put = CALL(Put, time, time + 1, .bytes = iteration == LARGE ? 1 << 16 : 8,
                                  .at = iteration == TWO_SITES && time % 10 ? "flag:1" : "data:1");
        CALL(Win_flush, time + 1, time + 5, .requests = {put});
        if (iteration == BARRIERS_BETWEEN)
            CALL(Barrier, time + 5, time + 5);
    }
    CALL(Win_unlock_all, 50, 50);
    ANALYZE();
    if (iteration == ONE_SITE)
        EXPECT_MS("findings/flush_each_operation/gain_seconds", 9 * 4);
    else
        EXPECT_ABSENT("flaws");
}

LOOP_TEST(tiny_operations_count_from_the_ninth_at_one_target, 2)
{
    TRACE(2);
    CALL(Win_lock_all, 0, 0);
    for (int64_t time = 0; time < 16; time++)
        CALL(Put, time, time + 1, .peer = iteration ? (int)time % 2 : 1);
    CALL(Win_unlock_all, 16, 26);
    ANALYZE();
    if (iteration)
        EXPECT_ABSENT("flaws");
    else
        EXPECT_MS("flaws/tiny_operations/seconds", 8 + 5);
}

/* Ranks 0 and 1 are slow first, and then 2 and 3. Pairs that cross those groups gain nothing. */
LOOP_TEST(fences_are_replayed_between_partners_only, 2)
{
    TRACE(4);
    for (int rank = 0; rank < 4; rank++) {
        on_rank(rank);
        CALL(Win_fence, 0, 1);
        for (int64_t step = 0; step < 2; step++) {
            CALL(Put, 1 + 41 * step, 1 + 41 * step, .peer = rank ^ (iteration ? 2 : 1));
            CALL(Win_fence, 1 + 41 * step + (rank / 2 == step ? 40 : 10), 42 + 41 * step);
        }
    }
    ANALYZE();
    EXPECT_JSON("flaws/needless_fence/partners", iteration ? "[[2],[3],[0],[1]]" : "[[1],[0],[3],[2]]");
    EXPECT_MS("findings/needless_fence/gain_seconds", iteration ? 0 : 30);
    EXPECT_MS("seconds/replayed_wall", number("seconds/wall") * 1000);
}

TEST(fences_between_ranks_that_all_exchange_data_are_needed)
{
    TRACE(3);
    for (int rank = 0; rank < 3; rank++) {
        on_rank(rank);
        CALL(Win_fence, 0, 1);
        for (int target = 0; target < 3; target++)
            CALL(Put, 1, 1, .peer = target);
        CALL(Win_fence, rank ? 10 : 40, 41);
    }
    EXPECT_WAITS({"wait_at_fence", {0, 30, 30}});
    EXPECT_ABSENT("flaws");
}
