/* odd_lives SCENARIO: programs that start, end, fork and poll in unusual ways, on 2 ranks. */
#include "tests/programs/scenario.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { THREADS = 3, MESSAGES = 100, POLLS = 300000, SHORT_THREADS = 100, DELAY_MS = 300 };
enum { CALLS_PER_FORK = 5000 };

static int peer;
static char *self;
static bool finalize_in_destructor;

static void exchange(int tag)
{
    int value = tag;
    MPI_Sendrecv_replace(&value, 1, MPI_INT, peer, tag, peer, tag, WORLD, MPI_STATUS_IGNORE);
    REQUIRE(value == tag);
}

static void last_words(void)
{
    exchange(1);
    MPI_Finalize();
}

__attribute__((destructor)) static void destructor(void)
{
    if (finalize_in_destructor)
        last_words();
}

static void in_atexit(void)
{
    atexit(last_words);
    exit(0);
}

static void in_destructor(void)
{
    finalize_in_destructor = true;
    exit(0);
}

static int on_delete(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    exchange(1);
    return MPI_SUCCESS;
}

/* Rank 0 communicates from within MPI_Finalize, with a rank that has not yet called it. */
static void in_callback(void)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, NULL);
    if (world_rank() == 0)
        MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    else
        exchange(1);
}

static void forks(void)
{
    int status;
    const pid_t child = fork();
    if (!child)
        exit(3);
    REQUIRE(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 3);
#ifndef __SANITIZE_ADDRESS__ /* such a recorder cannot start in a shell */
    REQUIRE(system("true") == 0);
#endif
    REQUIRE(chdir("/") == 0);
    exchange(1);
}

static pid_t handler_child = -1;
static bool handler_forks;

static void fork_on_error(MPI_Comm *comm, int *error, ...)
{
    (void)comm, (void)error;
    if (handler_forks)
        handler_child = fork();
}

/* The child returns through the call. The calls before it fill a small survey. */
static void forks_in_call(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(fork_on_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    for (int i = 1; i <= 5 * CALLS_PER_FORK; i++) {
        int status;
        exchange(1);
        handler_forks = i % CALLS_PER_FORK == 0;
        MPI_Send(NULL, -1, MPI_BYTE, peer, 1, WORLD);
        if (!handler_child)
            _exit(3);
        if (handler_forks)
            REQUIRE(waitpid(handler_child, &status, 0) == handler_child && WIFEXITED(status) &&
                    WEXITSTATUS(status) == 3);
    }
}

static NOINLINE void probe(void)
{
    int flag;
    MPI_Iprobe(peer, 1, WORLD, &flag, MPI_STATUS_IGNORE);
}

/* The two probes differ only in their caller's line. */
static void polls(void)
{
    int value, flag;
    MPI_Request request, null = MPI_REQUEST_NULL;
    MPI_Irecv(&value, 1, MPI_INT, peer, 0, WORLD, &request);
    for (int i = 0; i < POLLS; i++) {
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
        MPI_Test(&null, &flag, MPI_STATUS_IGNORE);
        probe();
        probe();
    }
    MPI_Barrier(WORLD);
    MPI_Send(&flag, 1, MPI_INT, peer, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

struct lane {
    pthread_t thread;
    int tag, value;
    MPI_Request request;
};

/* Completes a receive that the main thread posted, after traffic of its own. */
static void *work(void *argument)
{
    struct lane *lane = argument;
    for (int i = 0; i < MESSAGES; i++) {
        MPI_Request requests[2];
        int got;
        MPI_Irecv(&got, 1, MPI_INT, peer, lane->tag, WORLD, &requests[0]);
        MPI_Isend(&i, 1, MPI_INT, peer, lane->tag, WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        REQUIRE(got == i);
    }
    MPI_Send(&lane->tag, 1, MPI_INT, peer, THREADS + lane->tag, WORLD);
    MPI_Wait(&lane->request, MPI_STATUS_IGNORE);
    return NULL;
}

static void threads(void)
{
    struct lane lanes[THREADS];
    for (int i = 0; i < THREADS; i++) {
        lanes[i].tag = i;
        MPI_Irecv(&lanes[i].value, 1, MPI_INT, peer, THREADS + i, WORLD, &lanes[i].request);
        pthread_create(&lanes[i].thread, NULL, work, &lanes[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(lanes[i].thread, NULL);
}

static void *exchange_once(void *unused)
{
    exchange(1);
    return unused;
}

static void short_threads(void)
{
    for (int i = 0; i < SHORT_THREADS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, exchange_once, NULL);
        pthread_join(thread, NULL);
    }
}

static void spawns(void)
{
    MPI_Comm children;
    int value = 0;
    MPI_Comm_get_parent(&children);
    if (children == MPI_COMM_NULL) {
        MPI_Comm_spawn(self, (char *[]){(char[]){"spawns"}, NULL}, 1, MPI_INFO_NULL, 0, WORLD, &children,
                       MPI_ERRCODES_IGNORE);
        MPI_Send(&value, 1, MPI_INT, 0, 0, children);
        exchange(1);
    } else {
        for (int parent = 0; parent < 2; parent++)
            MPI_Recv(&value, 1, MPI_INT, parent, 0, children, MPI_STATUS_IGNORE);
    }
    MPI_Comm_disconnect(&children);
}

/* Each rank is late once. */
static void take_turns(void)
{
    for (int late = 0; late < 2; late++) {
        if (late == world_rank())
            sleep_ms((long)DELAY_MS * (late + 1));
        exchange(late);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(in_atexit),
                                                SCENARIO(in_destructor),
                                                SCENARIO(in_callback),
                                                SCENARIO(forks),
                                                SCENARIO(polls),
                                                SCENARIO(threads),
                                                SCENARIO(short_threads),
                                                SCENARIO(spawns),
                                                SCENARIO(take_turns),
                                                SCENARIO(forks_in_call),
                                                {0}};
    int flag, version, provided;
    MPI_Initialized(&flag);
    MPI_Get_version(&version, &flag);
    self = argv[0];
    if (strstr(argv[1], "threads"))
        MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    else
        MPI_Init(&argc, &argv);
    peer = world_rank() ^ 1;
    run_scenario(scenarios, argv[1]);
    MPI_Finalize();
    return 0;
}
