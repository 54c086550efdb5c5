/* Waiting between OpenMP threads, and its causes. Unless it says otherwise, a team is the whole run. */
#include "tests/builder/openmp.h"
#include "tests/unit/outcome.h"

static void join(int thread, uint32_t size)
{
    on_thread(0, thread);
    ENTER_TEAM(0, 1, size, (uint32_t)thread, "main:5");
}

/* The team's last barrier, which ends the run. */
static void finish(int64_t arrival, int64_t end, uint64_t barrier)
{
    team_barrier(arrival, end, barrier);
    leave_team(end);
}

static void finalize(int rank, int64_t time)
{
    on_rank(rank);
    CALL(Finalize, time, time + 1);
}

TEST(a_barrier_waits_for_the_last_thread)
{
    TRACE(1);
    for (int thread = 0; thread < 3; thread++) {
        join(thread, 3);
        finish(10 + 20 * thread, 52, 0);
    }
    finalize(0, 52);
    EXPECT_WAITS({"omp_wait_at_barrier", {40 + 20}});
    EXPECT_MS("threads/0/patterns/omp_wait_at_barrier", 40);
    EXPECT_JSON("threads/2", "{'rank':0,'thread':2,'patterns':{}}");
    EXPECT_MS("seconds/thread_total", 3 * 52);
    EXPECT_MS("seconds/thread_waiting", 60);
    EXPECT_MS("seconds/mpi", 0);
    EXPECT_JSON("causes/0/path", "['main','omp parallel']");
    EXPECT_MS("causes/0/direct_thread_seconds", 60);
    EXPECT_MS("causes/0/predicted_wall", 30 + 2);
    EXPECT_MS("critical_path/sites/0/seconds", 50);
    EXPECT_MS("critical_path/sites/0/imbalance_seconds", 20);
}

TEST(only_the_work_since_the_last_barrier_is_compared)
{
    TRACE(1);
    for (int thread = 0; thread < 3; thread++) {
        join(thread, 3);
        region("first", 0, thread == 2 ? 100 : 10 + 40 * thread);
        team_barrier(thread == 2 ? 100 : 10 + 40 * thread, 100, 0);
        region("second", 100, thread == 1 ? 130 : 110);
        finish(thread == 1 ? 130 : 110, 130, 1);
    }
    finalize(0, 130);
    ANALYZE();
    EXPECT_MS("causes/first/seconds", 90 + 50);
    EXPECT_MS("causes/second/seconds", 20 + 20);
}

TEST(tasks_that_run_in_a_barrier_are_not_waiting)
{
    TRACE(1);
    join(0, 2);
    create_task(20, 7, 1);
    finish(25, 61, 0);
    join(1, 2);
    team_barrier(5, 21, 0);
    run_task(21, 60, 7, "work:9");
    finish(60, 61, 0);
    finalize(0, 61);
    EXPECT_WAITS({"omp_wait_at_barrier", {15 + 35}});
    EXPECT_MS("threads/1/patterns/omp_wait_at_barrier", 15);
    EXPECT_TEXT("causes/0/source", "work.c:9");
}

TEST(lock_waiting_goes_to_each_holders_release)
{
    TRACE(1);
    join(0, 3);
    acquire_lock(1, 1, 4, 1);
    release_lock(40, 4, 1, "main:5/slow:3");
    finish(60, 60, 0);
    join(1, 3);
    acquire_lock(20, 41, 4, 2);
    release_lock(45, 4, 2, "main:5/quick:8");
    acquire_lock(46, 48, 5, 1);
    finish(60, 60, 0);
    join(2, 3);
    acquire_lock(10, 46, 4, 3);
    release_lock(47, 4, 3, "main:5/quick:8");
    acquire_lock(50, 52, 4, 4);
    finish(60, 60, 0);
    finalize(0, 60);
    EXPECT_WAITS({"omp_lock_contention", {20 + 35}});
    EXPECT_MS("causes/slow.c:3/seconds", 20 + 30);
    EXPECT_MS("causes/quick.c:8/seconds", 5);
    EXPECT_TEXT("causes/0/kind", "openmp");
}

LOOP_TEST(a_taskwait_waits_for_its_own_children_and_a_taskgroup_for_any, 2)
{
    TRACE(1);
    join(0, 3);
    create_task(0, 7, 1);
    wait_for_tasks(iteration ? "omp end taskgroup" : "omp taskwait", 10, 45, 1);
    finish(50, 50, 0);
    join(1, 3);
    create_task(0, 8, 7);
    run_task(0, 40, 7, "child:2");
    finish(50, 50, 0);
    join(2, 3);
    run_task(0, 44, 8, "grandchild:2");
    finish(50, 50, 0);
    finalize(0, 50);
    EXPECT_WAITS({"omp_wait_at_taskwait", {iteration ? 34 : 30}});
    EXPECT_TEXT("causes/0/source", iteration ? "grandchild.c:2" : "child.c:2");
}

TEST(a_taskwait_that_runs_its_child_does_not_wait)
{
    TRACE(1);
    join(0, 2);
    create_task(1, 7, 1);
    wait_for_tasks("omp taskwait", 2, 4, 1);
    run_task(4, 40, 7, NULL);
    wait_for_tasks("omp taskwait", 40, 42, 1);
    finish(50, 50, 0);
    join(1, 2);
    finish(50, 50, 0);
    finalize(0, 50);
    EXPECT_NO_WAITS();
}

static void even_team(int rank, uint64_t team, uint32_t size, int64_t begin, int64_t end)
{
    for (uint32_t thread = 0; thread < size; thread++) {
        on_thread(rank, (int)thread);
        ENTER_TEAM(begin, team, size, thread, "main:5");
        finish(end, end, 0);
    }
    on_rank(rank);
}

TEST(workers_are_idle_before_between_and_after_teams_of_changing_size)
{
    TRACE(1);
    region("read", 0, 30);
    even_team(0, 1, 3, 30, 40);
    even_team(0, 2, 2, 40, 47);
    region("write", 47, 67);
    finalize(0, 67);
    EXPECT_WAITS({"omp_idle_threads", {2 * 30 + 7 + 2 * 20}});
    EXPECT_MS("causes/read/seconds", 60);
    EXPECT_MS("causes/write/seconds", 40);
    EXPECT_MS("causes/omp parallel/seconds", 7);
    EXPECT_JSON("patterns/omp_idle_threads/sites/main.c:5/path", "['main','omp idle']");
    EXPECT_MS("critical_path/seconds", 67);
}

TEST(the_workers_of_a_late_thread_were_not_idle_before_it)
{
    TRACE(1);
    for (uint32_t member = 0; member < 2; member++) {
        on_thread(0, 1 + (int)member);
        ENTER_TEAM(50, 1, 2, member, "helper:5");
        finish(60, 60, 0);
    }
    finalize(0, 63);
    EXPECT_WAITS({"omp_idle_threads", {3}});
    EXPECT_MS("seconds/thread_total", 63 + 10 + 13);
}

TEST(an_inner_team_has_its_own_barriers)
{
    TRACE(1);
    join(0, 2);
    finish(30, 30, 0);
    join(1, 2);
    ENTER_TEAM(10, 2, 2, 0, "main:5/inner:2");
    finish(15, 25, 0);
    finish(25, 30, 0);
    on_thread(0, 2);
    ENTER_TEAM(10, 2, 2, 1, "main:5/inner:2");
    finish(25, 25, 0);
    finalize(0, 30);
    EXPECT_WAITS({"omp_wait_at_barrier", {10 + 5}}, {"omp_idle_threads", {10 + 5}});
}

TEST(a_thread_imbalance_is_the_cause_of_waiting_on_another_rank)
{
    TRACE(2);
    join(0, 2);
    finish(10, 100, 0);
    CALL(Send, 100, 100, .peer = 1);
    join(1, 2);
    region("heavy", 10, 100);
    finish(100, 100, 0);
    even_team(1, 1, 2, 0, 10);
    CALL(Recv, 10, 100, .peer = 0);
    finalize(0, 100);
    finalize(1, 100);
    EXPECT_WAITS({"omp_wait_at_barrier", {90}}, {"late_sender", {0, 90}}, {"omp_idle_threads", {0, 90}});
    EXPECT_BY_RANK("causes/heavy/by_rank", 3 * 90);
    EXPECT_MS("causes/heavy/direct_seconds", 90);
    EXPECT_MS("critical_path/sites/heavy/seconds", 90);
}

TEST(a_barrier_that_lacks_a_thread_books_nothing)
{
    TRACE(1);
    for (int thread = 0; thread < 2; thread++) {
        join(thread, 3);
        finish(10 + 20 * thread, 50, 0);
    }
    finalize(0, 50);
    analyze_damaged();
    EXPECT_WARNING("OpenMP barrier");
    EXPECT_NUMBER("seconds/waiting", 0);
}

TEST(idleness_stops_at_the_edges_of_the_recording)
{
    TRACE(1);
    pause_at(0);
    resume_at(100);
    even_team(0, 1, 2, 110, 120);
    pause_at(125);
    stop_at(125, "window");
    EXPECT_WAITS({"omp_idle_threads", {10 + 5}});
}
