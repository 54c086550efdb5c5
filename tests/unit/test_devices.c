/* Dependences between threads and streams, and what they cost. */
#include "analyzer/pipeline/whatif.h"
#include "tests/builder/devices.h"
#include "tests/unit/outcome.h"

#define LAUNCH(time, ...) DEVICE_CALL(clEnqueueNDRangeKernel, time, (time) + 1, __VA_ARGS__)

static void finalize(int rank, int64_t time)
{
    on_rank(rank);
    CALL(Finalize, time, time + 1);
}

static double predicted(enum question_kind kind, const char *name, double amount)
{
    struct pool pool;
    struct saved_whatif answer;
    ck_assert(answer_questions(&(struct analysis_options){.trace = "trace"},
                               &(struct question){kind, name, amount}, 1, &pool, &answer));
    pool_free(&pool);
    ck_assert_double_eq_tol(answer.replayed_wall, answer.wall, 1e-9);
    return 1000 * answer.predicted.predicted_wall;
}

#define EXPECT_PREDICTED(milliseconds, ...) \
    ck_assert_double_eq_tol(predicted(__VA_ARGS__), milliseconds, 1e-3)

TEST(a_synchronization_waits_for_its_work_which_waits_for_its_launch)
{
    TRACE(1);
    region("prepare", 0, 10);
    LAUNCH(10, "main:7", 1);
    DEVICE_CALL(clFinish, 20, 53, .awaits = {1});
    finalize(0, 53);
    on_stream(0, 1);
    kernel("stencil", 12, 52, 1);
    EXPECT_WAITS({"wait_for_device", {32}});
    EXPECT_JSON("causes/0/path", "['main','stencil']");
    EXPECT_TEXT("causes/0/source", "main.c:7");
    EXPECT_TEXT("causes/0/reason", "device");
    EXPECT_MS("critical_path/sites/stencil/seconds", 40);
    EXPECT_MS("critical_path/sites/stream_idle/seconds", 2);
    EXPECT_MS("critical_path/sites/prepare/seconds", 10);
    EXPECT_MS("critical_path/seconds", 53);
    EXPECT_MS("seconds/device_calls", 34);
    EXPECT_MS("devices/blocking_seconds", 33);
    EXPECT_NUMBER("efficiency/offload", 19.0 / 53);
    EXPECT_ABSENT("seconds/thread_total");
    EXPECT_PREDICTED(43, ASK_REMOVE, "prepare", 0);
    EXPECT_PREDICTED(33, ASK_SPEED_UP, "stencil", 2);
    EXPECT_PREDICTED(21, ASK_REMOVE, "stencil", 0);
}

TEST(work_follows_the_work_before_it_and_idleness_is_no_waiting)
{
    TRACE(1);
    LAUNCH(0, "main:7", 1);
    LAUNCH(1, "main:8", 2);
    DEVICE_CALL(clFinish, 2, 31, .awaits = {2});
    region("between", 31, 40);
    LAUNCH(40, "main:9", 3);
    DEVICE_CALL(clFinish, 41, 50, .awaits = {3});
    finalize(0, 50);
    on_stream(0, 1);
    kernel("first", 1, 21, 1);
    kernel("second", 21, 31, 2);
    kernel("third", 41, 50, 3);
    EXPECT_WAITS({"wait_for_device", {29 + 9}}, {"device_idle", {10}});
    EXPECT_MS("seconds/waiting", 38);
    EXPECT_MS("causes/first/seconds", 19);
    EXPECT_MS("causes/second/seconds", 10);
    EXPECT_MS("devices/starved/between/seconds", 9);
    EXPECT_PREDICTED(40, ASK_SPEED_UP, "first", 2);
}

TEST(work_waits_for_another_stream)
{
    TRACE(1);
    LAUNCH(0, "main:7", 1);
    LAUNCH(1, "main:8", 2);
    DEVICE_CALL(clFinish, 2, 40, .awaits = {2});
    finalize(0, 40);
    on_stream(0, 1);
    kernel("producer", 0, 30, 1);
    on_stream(0, 2);
    await_work(30, 1);
    kernel("consumer", 30, 40, 2);
    EXPECT_WAITS({"wait_for_device", {38}});
    EXPECT_MS("causes/producer/seconds", 28);
    EXPECT_BY_RANK("causes/producer/host_by_rank", 28);
    EXPECT_MS("critical_path/sites/producer/seconds", 30);
    EXPECT_PREDICTED(20, ASK_SPEED_UP, "producer", 3);
}

TEST(a_call_that_awaits_two_streams_needs_both)
{
    TRACE(1);
    LAUNCH(0, "main:7", 1);
    LAUNCH(1, "main:8", 2);
    DEVICE_CALL(clWaitForEvents, 2, 40, .awaits = {1, 2});
    finalize(0, 40);
    on_stream(0, 1);
    kernel("short", 0, 30, 1);
    on_stream(0, 2);
    kernel("long", 1, 40, 2);
    EXPECT_WAITS({"wait_for_device", {38}});
    EXPECT_ABSENT("causes/short");
    EXPECT_NUMBER("efficiency/device", 1);
    EXPECT_PREDICTED(30, ASK_REMOVE, "long", 0);
}

TEST(a_thread_waits_for_what_another_launched)
{
    TRACE(1);
    DEVICE_CALL(clWaitForEvents, 0, 40, .awaits = {1});
    finalize(0, 40);
    on_thread(0, 1);
    region("assemble", 0, 30);
    LAUNCH(30, "worker:3", 1);
    on_stream(0, 1);
    kernel("solve", 30, 40, 1);
    EXPECT_WAITS({"wait_for_device", {40}});
    EXPECT_MS("causes/assemble/seconds", 30);
    EXPECT_MS("causes/solve/seconds", 10);
    EXPECT_MS("seconds/thread_total", 40 + 31);
}

TEST(a_blocking_copy_waits_for_the_kernel_before_it_and_for_itself)
{
    TRACE(1);
    LAUNCH(0, "main:7", 1);
    DEVICE_CALL(clEnqueueReadBuffer, 1, 51, "main:8", 2, {2});
    finalize(0, 51);
    on_stream(0, 1);
    kernel("stencil", 0, 20, 1);
    copy_to_host(1 << 20, 20, 50, 2);
    EXPECT_WAITS({"wait_for_device", {49}});
    EXPECT_MS("causes/copy/seconds", 30);
    EXPECT_MS("devices/work/copy/blocking_seconds", 30);
    EXPECT_NUMBER("devices/work/copy/bytes", 1 << 20);
    EXPECT_MS("devices/blocking_seconds", 50);
    EXPECT_NUMBER("counts/rma_operations", 0);
    EXPECT_TEXT("findings/0/id", "blocking_copy");
    EXPECT_TEXT("findings/0/source", "main.c:8");
    EXPECT_MS("findings/0/predicted_wall", 21);
    EXPECT_NUMBER("efficiency/device_communication", 0.4);
    EXPECT_NUMBER("efficiency/device_orchestration", 50.0 / 51);
}

/* Both ranks wait 100 ms for a kernel. Then rank 1 takes 20 ms longer, in a second kernel or on its host. */
static void write_late_rank(bool on_device)
{
    TRACE(2);
    for (int rank = 0; rank < 2; rank++) {
        const int64_t end = 110 + (on_device ? 20 * rank : 0);
        on_stream(rank, 1);
        kernel("large", 0, 100, 1);
        kernel("stencil", 100, end, 2);
        on_rank(rank);
        LAUNCH(0, "main:7", 1);
        LAUNCH(1, "main:9/solve:88", 2);
        DEVICE_CALL(clFinish, 2, end, .awaits = {2});
        region("pack", end, 110 + 20 * rank);
        CALL(Allreduce, 110 + 20 * rank, 130);
        finalize(rank, 130);
    }
    EXPECT_WAITS({"wait_for_device", {108, on_device ? 128 : 108}}, {"wait_at_nxn", {20}});
    EXPECT_BY_RANK("causes/large/by_rank", 98, 98);
}

TEST(the_kernel_that_takes_longer_is_blamed_and_not_the_longest)
{
    write_late_rank(true);
    EXPECT_BY_RANK("causes/stencil/by_rank", 10, 30 + 20);
    EXPECT_BY_RANK("causes/stencil/host_by_rank", 10, 30);
    EXPECT_TEXT("findings/0/text",
                "Kernel stencil on the device of rank 1, launched at solve.c:88, holds up other "
                "ranks: 20.0 ms of waiting (7.8%).");
    EXPECT_MS("findings/0/predicted_wall", 120);
    EXPECT_TEXT("findings/1/id", "awaited_kernel");
    EXPECT_TEXT("findings/1/function", "large");
    EXPECT_JSON("chains/0/origin/path", "['main','solve','stencil']");
    EXPECT_MS("chains/0/origin/seconds", 20);
    EXPECT_NUMBER("chains/0/picture/tracks/0/stream", 0);
    EXPECT_NUMBER("efficiency/device_load_balance", 120.0 / 130);
    EXPECT_PREDICTED(120, ASK_BALANCE, "solve", 0);
}

TEST(equal_waiting_for_devices_takes_no_blame_from_the_host)
{
    write_late_rank(false);
    EXPECT_BY_RANK("causes/pack/by_rank", 0, 20);
    EXPECT_TEXT("findings/0/id", "uneven_ranks");
}

/* In each step the device works for 10 ms, and then the host for 8. */
static void write_turns(bool in_mpi)
{
    TRACE(1);
    for (int64_t step = 0, time = 0; step < 5; step++, time += 18) {
        on_stream(0, 1);
        kernel("stencil", time, time + 10, (uint64_t)step + 1);
        on_rank(0);
        LAUNCH(time, "main:7", (uint64_t)step + 1);
        DEVICE_CALL(clFinish, time + 1, time + 10, .awaits = {(uint64_t)step + 1});
        if (in_mpi)
            CALL(Allreduce, time + 10, time + 18);
        else
            region("reduce", time + 10, time + 18);
    }
    finalize(0, 90);
    ANALYZE();
    EXPECT_MS("findings/0/seconds", 32);
    EXPECT_MS("findings/0/gain_seconds", 32);
}

TEST(a_device_is_starved_by_its_host)
{
    write_turns(false);
    EXPECT_TEXT("findings/0/id", "device_starved_by_host");
    EXPECT_TEXT("findings/0/function", "reduce");
}

TEST(a_device_is_starved_by_mpi)
{
    write_turns(true);
    EXPECT_TEXT("findings/0/id", "device_starved_by_mpi");
}

TEST(many_tiny_kernels_are_one_finding)
{
    TRACE(1, .unit_ns = 1000);
    for (int64_t step = 0; step < 200; step++) {
        on_stream(0, 1);
        kernel(step % 2 ? "scale" : "add", 10 * step + 5, 10 * step + 7, (uint64_t)step + 1);
        on_rank(0);
        DEVICE_CALL(clEnqueueNDRangeKernel, 10 * step, 10 * step + (step % 2 ? 9 : 10),
                    step % 2 ? "main:8" : "main:7", (uint64_t)step + 1);
    }
    finalize(0, 2000);
    ANALYZE();
    EXPECT_JSON("findings/0/id", "'tiny_kernels'");
    EXPECT_TEXT("findings/0/source", "main.c:7");
    EXPECT_MS("findings/0/gain_seconds", 1.9);
    EXPECT_ABSENT("findings/1");
}

TEST(launches_of_another_tool_pair_with_kernels_in_order)
{
    TRACE(1, .foreign = true);
    for (int i = 0; i < 2; i++) {
        enter_region(i ? "late" : "early", i);
        DEVICE_CALL(cuLaunchKernel, i, i + 1);
        leave_region(i ? "late" : "early", i + 1);
    }
    DEVICE_CALL(cuStreamSynchronize, 2, 30);
    finalize(0, 30);
    on_stream(0, 1);
    kernel("one", 3, 10, 0);
    kernel("two", 10, 31, 0); /* the clocks differ a little */
    EXPECT_WAITS({"wait_for_device", {28}});
    EXPECT_JSON("causes/one/path", "['early','one']");
    EXPECT_JSON("causes/two/path", "['late','two']");
}

TEST(a_launch_without_a_kernel_does_not_shift_the_others)
{
    TRACE(1, .foreign = true);
    DEVICE_CALL(cuLaunchKernel, 0, 1);
    enter_region("solve", 10);
    DEVICE_CALL(cuLaunchKernel, 10, 11);
    DEVICE_CALL(cuCtxSynchronize, 11, 20);
    leave_region("solve", 20);
    on_stream(0, 1);
    kernel("stencil", 11, 20, 0);
    ANALYZE();
    EXPECT_JSON("causes/0/path", "['solve','stencil']");
}

TEST(a_call_of_another_tool_awaits_only_the_stream_that_it_names)
{
    TRACE(1, .foreign = true);
    DEVICE_CALL(cuLaunchKernel, 0, 1, .stream = 1);
    DEVICE_CALL(cuLaunchKernel, 1, 2, .stream = 2);
    DEVICE_CALL(cuStreamSynchronize, 2, 25, .stream = 2);
    DEVICE_CALL(cuEventSynchronize, 25, 26);
    DEVICE_CALL(cuCtxSynchronize, 30, 60);
    on_stream(0, 1);
    kernel("slow", 3, 60, 0);
    on_stream(0, 2);
    kernel("quick", 2, 20, 0);
    EXPECT_WAITS({"wait_for_device", {18 + 30}});
    EXPECT_MS("causes/quick/seconds", 18);
    EXPECT_MS("devices/blocking_seconds", 23 + 1 + 30);
}

TEST(only_a_copy_that_blocks_is_awaited)
{
    TRACE(1, .foreign = true);
    DEVICE_CALL(cuMemcpyDtoHAsync_v2, 0, 2);
    DEVICE_CALL(cuMemcpyDtoH_v2, 5, 21);
    on_stream(0, 1);
    copy_to_host(8, 1, 10, 0);
    copy_to_host(8, 10, 20, 0);
    EXPECT_WAITS({"wait_for_device", {15}});
    EXPECT_MS("devices/blocking_seconds", 16);
}

TEST(device_calls_inside_mpi_are_part_of_that_call)
{
    TRACE(1, .foreign = true);
    enter_region("MPI_Buffer_detach", 0);
    DEVICE_CALL(cuMemcpyDtoH_v2, 1, 9);
    leave_region("MPI_Buffer_detach", 10);
    on_stream(0, 1);
    copy_to_host(8, 2, 8, 0);
    EXPECT_NO_WAITS();
    EXPECT_MS("seconds/mpi", 10);
    EXPECT_MS("devices/work/copy/seconds", 6);
}

TEST(calls_without_streams_are_said_to_be_unexplained)
{
    TRACE(1, .foreign = true);
    DEVICE_CALL(cuStreamSynchronize, 10, 30);
    finalize(0, 30);
    EXPECT_NO_WAITS();
    EXPECT_WARNING("no kernels or copies");
    EXPECT_NUMBER("efficiency/offload", 1.0 / 3);
    EXPECT_ABSENT("efficiency/device");
}

TEST(streams_without_calls_are_said_to_hide_waiting)
{
    TRACE(1, .foreign = true);
    on_stream(0, 1);
    kernel("stencil", 10, 30, 0);
    EXPECT_NO_WAITS();
    EXPECT_WARNING("counts as computing");
    EXPECT_ABSENT("efficiency/offload");
}

TEST(a_stream_is_not_idle_across_a_pause)
{
    TRACE(1);
    LAUNCH(0, "main:7", 1);
    pause_at(10);
    resume_at(50);
    LAUNCH(60, "main:7", 9);
    DEVICE_CALL(clFinish, 61, 70, .awaits = {9, 8});
    on_stream(0, 1);
    kernel("stencil", 1, 5, 1);
    kernel("stencil", 60, 70, 9);
    EXPECT_WAITS({"wait_for_device", {9}});
    EXPECT_MS("devices/idle_seconds", 0);
}

TEST(work_that_awaits_in_a_circle_ends_no_analysis)
{
    TRACE(1);
    LAUNCH(0, "main:7", 1);
    LAUNCH(1, "main:8", 2);
    DEVICE_CALL(clFinish, 2, 30, .awaits = {1});
    CALL(Barrier, 30, 31);
    for (int stream = 1; stream <= 2; stream++) {
        on_stream(0, stream);
        await_work(20, (uint64_t)(3 - stream));
        kernel("stencil", 20, 30, (uint64_t)stream);
    }
    EXPECT_WAITS({"wait_for_device", {28}});
}

TEST(a_rank_that_is_stuck_on_its_device_is_shown_there)
{
    TRACE(1);
    CALL(Barrier, 5, 6);
    enter_region("clFinish", 10);
    NOTE(OUTSIDE_MPI, 90);
    leave_region("clFinish", 90);
    stop_at(90, "unfinished");
    analyze_damaged();
    EXPECT_JSON("stuck/0/path", "['clFinish']");
    EXPECT_TEXT("stuck/0/kind", "device_call");
}
