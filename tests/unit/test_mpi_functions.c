/* `mpi_functions`, from traces with exact times. */
#include "tests/unit/outcome.h"

#include "analyzer/support/phrase.h"

static void write_receives(void)
{
    TRACE(2);
    on_rank(0);
    CALL(Recv, 10, 30, .peer = 1, .at = "main:7/solve:42");
    CALL(Recv, 40, 70, .peer = 1, .at = "main:8/solve:50");
    CALL(Recv, 80, 85, .peer = 1, .at = "main:9/output:3");
    on_rank(1);
    CALL(Send, 25, 26, .peer = 0, .at = "main:20");
    CALL(Send, 60, 61, .peer = 0, .at = "main:20");
    CALL(Send, 70, 71, .peer = 0, .at = "main:20");
}

TEST(call_paths_add_up_by_function_and_caller)
{
    write_receives();
    ANALYZE();
    EXPECT_TEXT("mpi_functions/0/name", "MPI_Recv");
    EXPECT_MS("mpi_functions/0/seconds", 55);
    EXPECT_MS("mpi_functions/0/waiting_seconds", 35);
    EXPECT_NUMBER("mpi_functions/0/calls", 3);
    EXPECT_NUMBER("mpi_functions/0/call_paths", 3);
    EXPECT_TEXT("mpi_functions/0/callers/0/name", "solve");
    EXPECT_TEXT("mpi_functions/0/callers/0/source", "solve.c:50");
    EXPECT_MS("mpi_functions/0/callers/0/seconds", 50);
    EXPECT_MS("mpi_functions/0/callers/1/seconds", 5);
    EXPECT_TEXT("mpi_functions/1/name", "MPI_Send");
    EXPECT_NUMBER("mpi_functions/1/calls", 3);
    EXPECT_NUMBER("mpi_functions/1/call_paths", 1);
}

TEST(only_the_selected_ranks_count)
{
    write_receives();
    ANALYZE_WITH(.ranks = "1");
    EXPECT_TEXT("mpi_functions/0/name", "MPI_Send");
    EXPECT_MS("mpi_functions/0/seconds", 3);
    EXPECT_ABSENT("mpi_functions/1");
}

TEST(only_the_window_counts)
{
    write_receives();
    ANALYZE_WITH(.window_start = 0.050, .window_length = 0.025);
    EXPECT_MS("mpi_functions/0/seconds", 20);
    EXPECT_MS("mpi_functions/0/waiting_seconds", 10);
    EXPECT_NUMBER("mpi_functions/0/calls", 1);
    EXPECT_NUMBER("mpi_functions/0/call_paths", 1);
}

TEST(call_paths_that_the_profile_leaves_out_count_too)
{
    enum { PATHS = 20100 };
    TRACE(1);
    on_rank(0);
    for (int64_t i = 0; i < PATHS; i++)
        CALL(Barrier, 3 * i + 2, 3 * i + 3, .at = phrase("main:%d", (int)i + 1).text);
    ANALYZE();
    ck_assert_uint_lt(json_array_size(field("profile")), PATHS);
    EXPECT_NUMBER("mpi_functions/0/call_paths", PATHS);
    EXPECT_MS("mpi_functions/0/seconds", PATHS);
}
