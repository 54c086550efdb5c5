/* Loops that read a word of rank 0 until it changes. */
#include "tests/unit/outcome.h"

enum { FLAG = 7 };

/* Rank 1 reads from 10 to 50, in calls that follow each other at once. */
static void spin(const char *function, uint64_t step)
{
    on_rank(1);
    CALL(Win_lock_all, 1, 1);
    for (int64_t time = 10; time < 50; time += 2) {
        const uint64_t read = write_call(&(struct call){
            .name = function, time, time + 1, .at = "await:5", .displacement = FLAG + step * (uint64_t)time});
        CALL(Win_flush, time + 1, time + 2, .at = "await:6", .requests = {read});
    }
    CALL(Win_unlock_all, 60, 60);
}

static void write_at(int64_t time, uint64_t displacement)
{
    on_rank(2);
    CALL(Win_lock_all, 1, 1);
    CALL(Put, time, time, .displacement = displacement);
    CALL(Win_unlock_all, time, time);
}

LOOP_TEST(a_spin_waits_for_the_write_that_ends_it, 2)
{
    TRACE(3);
    spin(iteration ? "MPI_Compare_and_swap" : "MPI_Get", 0);
    write_at(47, FLAG);
    EXPECT_WAITS({"wait_in_polling", {0, 37}});
    EXPECT_BY_RANK("patterns/wait_in_polling/by_late_rank", 0, 0, 37);
    EXPECT_BY_RANK("causes/0/by_rank", 0, 0, 37);
    EXPECT_TEXT("flaws/0/id", iteration ? "spin_lock" : "remote_spin");
    EXPECT_TEXT("flaws/0/sites/0/source", "await.c:5");
    EXPECT_NUMBER("flaws/0/operations", 20);
    EXPECT_BY_RANK("flaws/0/by_target", 37);
    EXPECT_NUMBER("windows/0/operations", 21);
    ck_assert_ptr_nonnull(strstr(compact("mpi_functions"), iteration ? "MPI_Compare_and_swap" : "MPI_Get"));
    EXPECT_MS("seconds/replayed_wall", number("seconds/wall") * 1000);
}

TEST(a_store_that_the_target_synchronizes_ends_a_spin)
{
    TRACE(3);
    CALL(Win_sync, 20, 20);
    CALL(Win_sync, 48, 48);
    spin("MPI_Get", 0);
    EXPECT_WAITS({"wait_in_polling", {0, 38}});
    EXPECT_BY_RANK("patterns/wait_in_polling/by_late_rank", 38);
}

LOOP_TEST(a_spin_that_no_write_explains_is_named_but_is_no_waiting, 3)
{
    TRACE(3);
    spin("MPI_Get", 0);
    write_at(iteration == 0 ? 5 : iteration == 1 ? 55 : 47, iteration == 2 ? FLAG + 1 : FLAG);
    EXPECT_NO_WAITS();
    EXPECT_MS("flaws/remote_spin/seconds", 40);
    ck_assert_ptr_nonnull(strstr(compact("findings/remote_spin/evidence"), "does not show who changed"));
}

LOOP_TEST(reads_of_different_words_and_additions_are_no_spin, 2)
{
    TRACE(3);
    spin(iteration ? "MPI_Fetch_and_op" : "MPI_Get", !iteration);
    write_at(47, FLAG);
    EXPECT_NO_WAITS();
    EXPECT_ABSENT("flaws/remote_spin");
}
