/* sessions SCENARIO: uses sessions on 4 ranks. In each `late_sum`, rank 1 is late. */
#include "tests/programs/planted.h"
#include "tests/programs/scenario.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 2 };

static MPI_Session open_session(void)
{
    MPI_Session session;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "MPI_THREAD_MULTIPLE");
    MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Info_free(&info);
    return session;
}

/* Of each `size` ranks in a row. */
static MPI_Comm make_comm(MPI_Session session, int size, const char *tag, int late_rank)
{
    MPI_Group world, group;
    MPI_Comm comm;
    int me;
    MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
    MPI_Group_rank(world, &me);
    rank = me;
    MPI_Group_range_incl(world, 1, (int[][3]){{me / size * size, me / size * size + size - 1, 1}}, &group);
    delay_on(late_rank);
    MPI_Comm_create_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    MPI_Group_free(&world);
    return comm;
}

static NOINLINE void late_sum(MPI_Comm comm)
{
    int sum = 1, size;
    MPI_Barrier(comm);
    delay_on(1);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
    MPI_Comm_size(comm, &size);
    REQUIRE(sum == size);
}

static void work_in(MPI_Session session, int size, const char *tag)
{
    MPI_Comm comm = make_comm(session, size, tag, -1);
    late_sum(comm);
    MPI_Comm_free(&comm);
}

static void one(void)
{
    int initialized;
    MPI_Session session = open_session();
    MPI_Comm comm = make_comm(session, 4, "all", 2);
    late_sum(comm);
    MPI_Initialized(&initialized);
    REQUIRE(!initialized);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
}

/* Rank 0 keeps its first session for both parts, and the others do not. */
static void two_in_a_row(void)
{
    MPI_Session session = open_session();
    work_in(session, 4, "first");
    if (rank) {
        MPI_Session_finalize(&session);
        session = open_session();
    }
    work_in(session, 4, "second");
    MPI_Session_finalize(&session);
}

static void halves(void)
{
    MPI_Session session = open_session();
    work_in(session, 2, "half");
    MPI_Session_finalize(&session);
}

static void alone(void)
{
    MPI_Session session = open_session();
    MPI_Group self;
    MPI_Comm comm;
    MPI_Group_from_session_pset(session, "mpi://SELF", &self);
    MPI_Comm_create_from_group(self, "self", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
    MPI_Group_free(&self);
    MPI_Session_finalize(&session);
}

static void halves_then_all(void)
{
    MPI_Session session = open_session();
    work_in(session, 2, "half");
    work_in(session, 4, "all");
    MPI_Session_finalize(&session);
}

static void within_world(void)
{
    MPI_Init(NULL, NULL);
    MPI_Session session = open_session();
    work_in(session, 2, "half");
    MPI_Session_finalize(&session);
    MPI_Finalize();
}

static void opened_before_world(void)
{
    MPI_Session session = open_session();
    MPI_Init(NULL, NULL);
    work_in(session, 4, "all");
    MPI_Session_finalize(&session);
    MPI_Finalize();
}

static void used_before_world(void)
{
    MPI_Session session = open_session();
    work_in(session, 4, "all");
    MPI_Init(NULL, NULL);
    late_sum(MPI_COMM_WORLD);
    work_in(session, 2, "half");
    MPI_Session_finalize(&session);
    MPI_Finalize();
}

static void around_world(void)
{
    MPI_Session session = open_session();
    MPI_Init(NULL, NULL);
    work_in(session, 4, "all");
    MPI_Finalize();
    MPI_Session_finalize(&session);
}

static MPI_Session shared;

static void close_shared(void)
{
    MPI_Session_finalize(&shared);
}

static void closed_at_exit(void)
{
    shared = open_session();
    atexit(close_shared);
    work_in(shared, 4, "all");
}

static void *work_on_thread(void *tag)
{
    work_in(shared, 4, tag);
    return NULL;
}

static void threads(void)
{
    static char tags[THREADS][2] = {"a", "b"};
    pthread_t workers[THREADS];
    shared = open_session();
    for (int i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&workers[i], NULL, work_on_thread, tags[i]) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i], NULL);
    close_shared();
}

static void one_gives_up(void)
{
    MPI_Comm comm = make_comm(open_session(), 4, "all", -1);
    late_sum(comm);
    MPI_Barrier(comm);
    if (rank == 3)
        exit(3);
    MPI_Barrier(comm);
}

static void quick_exit_after(void)
{
    one();
    _exit(0);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(one),
                                                SCENARIO(two_in_a_row),
                                                SCENARIO(halves),
                                                SCENARIO(alone),
                                                SCENARIO(halves_then_all),
                                                SCENARIO(within_world),
                                                SCENARIO(opened_before_world),
                                                SCENARIO(used_before_world),
                                                SCENARIO(around_world),
                                                SCENARIO(closed_at_exit),
                                                SCENARIO(threads),
                                                SCENARIO(one_gives_up),
                                                SCENARIO(quick_exit_after),
                                                {0}};
    run_scenario(scenarios, argc > 1 ? argv[1] : "one");
    return 0;
}
