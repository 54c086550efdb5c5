/* hazards SCENARIO [NUMBER]: what a program may do to the recorder inside it. Afterwards, rank 0 is late for
 * ROUNDS barriers, which must be recorded as if nothing had happened. */
#include "common/thread_id.h"
#include "tests/programs/scenario.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { ROUNDS = 3, LATE_MS = 100 };

static unsigned number;
static int value;
static sigjmp_buf back;
static volatile sig_atomic_t may_jump, interruptions;
static int (*barrier)(MPI_Comm) = MPI_Barrier;

static NOINLINE void afterwards(void)
{
    MPI_Barrier(WORLD);
    for (int round = 0; round < ROUNDS; round++) {
        if (world_rank() == 0)
            sleep_ms(LATE_MS);
        barrier(WORLD);
    }
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Signals and jumps */

static timer_t timer;

static void interrupt_after(long microseconds)
{
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = microseconds * 1000}, NULL);
}

static NOINLINE void in_handler(void)
{
    static unsigned seed;
    seed += number;
    interrupt_after(5 + rand_r(&seed) % 100);
    interruptions++;
}

static void on_timer(int signal_number)
{
    (void)signal_number;
    in_handler();
    if (may_jump) {
        may_jump = 0;
        siglongjmp(back, 1);
    }
}

/* Odd seeds run the handler on a stack of its own. */
static void start_timer(void)
{
    static char stack[1 << 17];
    if (number % 2)
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_timer, .sa_flags = SA_RESTART | SA_ONSTACK},
              NULL);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM};
    event._sigev_un._tid = own_thread_id();
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
}

static NOINLINE void descend(unsigned path, int depth);

static NOINLINE void turn(unsigned path, int depth)
{
    descend(path, depth);
}

/* Each `path` is another call path. The calls at its end change nothing in MPI, so a jump may leave them. */
static NOINLINE void descend(unsigned path, int depth)
{
    MPI_Request none = MPI_REQUEST_NULL;
    int flag;
    if (depth && path % 2) {
        turn(path / 2, depth - 1);
    } else if (depth) {
        descend(path / 2, depth - 1);
    } else {
        MPI_Send(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
        for (int polls = 0; polls < 20; polls++)
            MPI_Test(&none, &flag, MPI_STATUS_IGNORE);
    }
    KEEP_FRAME();
}

static int visit_library(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)info, (void)size, (void)unused;
    return 0;
}

static void storm(bool jumps)
{
    start_timer();
    interrupt_after(10);
    for (volatile unsigned step = number; interruptions < 3000; step++) {
        void *volatile block = malloc(2000 + step % 9000);
        free(block);
        dl_iterate_phdr(visit_library, NULL);
        if (sigsetjmp(back, true))
            continue;
        may_jump = jumps && step % 64; /* on a slow machine, no call might be reached otherwise */
        descend(step * 2654435761U >> 20, 8);
        may_jump = 0;
    }
    timer_delete(timer);
}

static void signals(void)
{
    storm(false);
}

static void signals_that_jump(void)
{
    storm(true);
}

/* With NUMBER, the jump bypasses the C library. */
static void *builtin_buffer[5];

static void leave_handler(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
    if (number)
        __builtin_longjmp(builtin_buffer, 1);
    siglongjmp(back, 1);
}

static NOINLINE void send_wrongly(void)
{
    MPI_Send(&value, 1, MPI_INT, world_size(), 0, WORLD);
}

static void jumps_from_error(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(leave_handler, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    if (number ? !__builtin_setjmp(builtin_buffer) : !sigsetjmp(back, false))
        send_wrongly();
    sleep_ms(LATE_MS);
}

static NOINLINE void probe_in_vain(void)
{
    MPI_Probe(MPI_ANY_SOURCE, 99, WORLD, MPI_STATUS_IGNORE);
}

static void jump_back(int signal_number)
{
    (void)signal_number;
    siglongjmp(back, 1);
}

/* For a stand-in whose MPI_Probe only sleeps. */
static void times_out(void)
{
    start_timer();
    signal(SIGALRM, jump_back);
    interrupt_after(LATE_MS * 1000L);
    if (!sigsetjmp(back, true))
        probe_in_vain();
    sleep_ms(3L * LATE_MS);
}

/* System calls, on rank 0 while rank 1 is stalled */

static void *drain(void *pipe_end)
{
    static char bytes[1 << 16];
    sleep_ms(1500);
    while (read(*(int *)pipe_end, bytes, sizeof bytes) > 0)
        continue;
    return NULL;
}

static void writes_to_pipe(void)
{
    static char bytes[1 << 20];
    int ends[2] = {0};
    pthread_t reader;
    if (world_rank() || pipe(ends) || pthread_create(&reader, NULL, drain, ends))
        return;
    REQUIRE(write(ends[1], bytes, sizeof bytes) == sizeof bytes);
    close(ends[1]);
    pthread_join(reader, NULL);
}

/* Starting again would add at least TARRY_HANG_AFTER, which is 1 s. */
static void polls_with_time_out(void)
{
    const double start = seconds_now();
    REQUIRE(world_rank() || (poll(NULL, 0, 2000) == 0 && seconds_now() - start < 2.8));
}

static void computes_between_naps(void)
{
    for (const double start = seconds_now(); !world_rank() && seconds_now() - start < 2;)
        REQUIRE(nanosleep(&(struct timespec){.tv_nsec = 1}, NULL) == 0 && poll(NULL, 0, 0) == 0);
}

/* Faults on mapped files */

static void exit_on_bus_error(int signal_number)
{
    _exit(40 + signal_number);
}

/* NUMBER names the file: 0 the rank's, else the thread's, which is cut to NUMBER - 1 bytes. */
static void cuts_the_journal(void)
{
    struct sigaction seen;
    signal(SIGBUS, exit_on_bus_error);
    REQUIRE(sigaction(SIGBUS, NULL, &seen) == 0 && seen.sa_handler == exit_on_bus_error);
    char path[4096];
    snprintf(path, sizeof path, "%s/traces.journal/1.%s", getenv("TARRY_TRACE"),
             number ? "0.thread" : "rank");
    REQUIRE(world_rank() != 1 || truncate(path, number ? number - 1 : 0) == 0);
    for (unsigned path_taken = 0; path_taken < 1000; path_taken++)
        descend(path_taken, 3);
}

/* With NUMBER, the program has a handler. */
static void faults_on_its_own_file(void)
{
    if (number)
        sigaction(SIGBUS, &(struct sigaction){.sa_handler = exit_on_bus_error}, NULL);
    const int empty = memfd_create("empty", 0);
    *(volatile char *)mmap(NULL, 1, PROT_WRITE, MAP_SHARED, empty, 0) = 1;
}

/* Bounds */

static pthread_barrier_t all_started;

static void *probe_once(void *unused)
{
    int flag;
    MPI_Iprobe(0, 0, MPI_COMM_SELF, &flag, MPI_STATUS_IGNORE);
    pthread_barrier_wait(&all_started);
    return unused;
}

static void many_threads(void)
{
    pthread_t *threads = calloc(number, sizeof *threads);
    pthread_barrier_init(&all_started, NULL, number);
    for (unsigned i = 0; i < number; i++)
        REQUIRE(pthread_create(&threads[i], NULL, probe_once, NULL) == 0);
    for (unsigned i = 0; i < number; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

/* Rank 0 is paused for NUMBER tags and communicators. One message crosses the end of the pause. */
static void pauses_for_many_tags(void)
{
    const int me = world_rank(), peer = (me + 1) % world_size();
    MPI_Request request;
    MPI_Pcontrol(me != 0);
    MPI_Isend(&number, 1, MPI_INT, peer, 7, WORLD, &request);
    for (int tag = 8; tag < (int)number; tag++) {
        MPI_Sendrecv_replace(&value, 1, MPI_INT, peer, tag, peer, tag, WORLD, MPI_STATUS_IGNORE);
        MPI_Comm outer, inner;
        if (tag % 16 == 0 && MPI_Comm_dup(MPI_COMM_SELF, &outer) == MPI_SUCCESS) {
            MPI_Comm_dup(outer, &inner);
            MPI_Comm_free(&inner);
            MPI_Comm_free(&outer);
        }
    }
    MPI_Pcontrol(1);
    MPI_Recv(&value, 1, MPI_INT, peer, 7, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(&value, 1, MPI_INT, peer, 9, peer, 9, WORLD, MPI_STATUS_IGNORE);
}

static void many_call_paths(void)
{
    for (unsigned path = 0; path < number; path++)
        descend(path, 16);
}

/* Goes on until it is killed, and keeps the number of its rounds in the file `progress`. */
static void counts_until_killed(void)
{
    const int file = open("progress", O_RDWR | O_CREAT, 0666);
    volatile unsigned *progress = ftruncate(file, sizeof *progress)
                                      ? MAP_FAILED
                                      : mmap(NULL, sizeof *progress, PROT_WRITE, MAP_SHARED, file, 0);
    REQUIRE(progress != MAP_FAILED);
    for (;; ++*progress)
        descend(*progress % number, 16);
}

static void prints_memory(void)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "Vm", 2) == 0 && world_rank() == 0)
            fputs(line, stdout);
    if (status)
        fclose(status);
}

/* Ways past the preload, and start-up */

static void *mpi_library(void)
{
    Dl_info info = {0};
    dladdr(dlsym(RTLD_DEFAULT, "PMPI_Comm_rank"), &info);
    return dlopen(info.dli_fname, RTLD_NOW);
}

static void looks_up_in_the_library(void)
{
    barrier = (int (*)(MPI_Comm))dlsym(mpi_library(), number ? "PMPI_Barrier" : "MPI_Barrier");
}

static void loads_a_deeply_bound_plugin(void)
{
    barrier = (int (*)(MPI_Comm))dlsym(dlopen("./plugin.so", RTLD_NOW | RTLD_DEEPBIND), "plugin_barrier");
}

static void makes_a_communicator(void)
{
    MPI_Comm copy;
    MPI_Request request;
    int sum = 1;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REQUIRE(sum == world_size());
    MPI_Sendrecv(&sum, 1, MPI_INT, (world_rank() + 1) % world_size(), 3, &value, 1, MPI_INT, MPI_ANY_SOURCE,
                 MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    REQUIRE(value == sum);
    MPI_Comm_free(&copy);
}

static void pauses_mostly(void)
{
    MPI_Barrier(WORLD);
    MPI_Pcontrol(0);
    sleep_ms(4L * ROUNDS * LATE_MS);
    MPI_Pcontrol(1);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(signals),
                                                SCENARIO(signals_that_jump),
                                                SCENARIO(jumps_from_error),
                                                SCENARIO(times_out),
                                                SCENARIO(writes_to_pipe),
                                                SCENARIO(polls_with_time_out),
                                                SCENARIO(computes_between_naps),
                                                SCENARIO(cuts_the_journal),
                                                SCENARIO(faults_on_its_own_file),
                                                SCENARIO(many_threads),
                                                SCENARIO(pauses_for_many_tags),
                                                SCENARIO(many_call_paths),
                                                SCENARIO(counts_until_killed),
                                                SCENARIO(looks_up_in_the_library),
                                                SCENARIO(loads_a_deeply_bound_plugin),
                                                SCENARIO(makes_a_communicator),
                                                SCENARIO(pauses_mostly),
                                                {0}};
    int provided;
    __typeof__(MPI_Init_thread) *init = MPI_Init_thread;
    if (strcmp(argv[1], "looks_up_in_the_library") == 0)
        init = (__typeof__(init))dlsym(mpi_library(), "MPI_Init_thread");
    number = argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 0;
    init(&argc, &argv, strcmp(argv[1], "many_threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED,
         &provided);
    run_scenario(scenarios, argv[1]);
    afterwards();
    prints_memory();
    MPI_Finalize();
    puts("done");
    return 0;
}
