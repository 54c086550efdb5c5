/* Particles that attract each other, beside a reacting field that diffuses around a ring of ranks. Fails
 * unless momentum and matter are conserved.
 *
 *   particles STEPS [FAULT...]
 *
 * planted.h describes a fault. */
#include "planted.h"

#include <fcntl.h>
#include <math.h>
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

#define APART static __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

enum { PARTICLES = 1100, CELLS = 32768, DEPTH = 40, PAGE = 4096, ARENA = 256 << 20 };

static const double TIME_STEP = 1e-4;
static double position[PARTICLES][3], velocity[PARTICLES][3], force[PARTICLES][3];
static double fuel[CELLS], ash[CELLS], table[CELLS];
static double tallied;
static FILE *stream;
static int descriptor;
static pthread_mutex_t tally_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t audit_wanted, audit_begun;

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "particles: %s\n", what);
        MPI_Abort(MPI_COMM_WORLD, 1);
        exit(1);
    }
}

/* The hot spot. */
APART void pair_forces(void)
{
    for (int turn = 0; turn < PARTICLES || at_fault("forces"); turn++) {
        const int i = turn % PARTICLES;
        double sum[3] = {0};
        for (int j = 0; j < PARTICLES; j++) {
            const double x = position[j][0] - position[i][0], y = position[j][1] - position[i][1],
                         z = position[j][2] - position[i][2];
            const double square = x * x + y * y + z * z + 0.1, pull = 1 / (square * sqrt(square));
            sum[0] += pull * x;
            sum[1] += pull * y;
            sum[2] += pull * z;
        }
        for (int axis = 0; axis < 3; axis++)
            force[i][axis] = sum[axis];
    }
}

APART double move_particles(void)
{
    double momentum = 0;
    for (int i = 0; i < PARTICLES; i++)
        for (int axis = 0; axis < 3; axis++) {
            velocity[i][axis] += TIME_STEP * force[i][axis];
            position[i][axis] += TIME_STEP * velocity[i][axis];
            momentum += velocity[i][axis];
        }
    return momentum;
}

APART void diffuse(void)
{
    for (int sweep = 0; sweep < 30 || at_fault("stencil"); sweep++) {
        double inflow = 0;
        for (int i = 0; i < CELLS - 1; i++) {
            const double outflow = 0.25 * (fuel[i] - fuel[i + 1]);
            fuel[i] += inflow - outflow;
            inflow = outflow;
        }
        fuel[CELLS - 1] += inflow;
    }
}

APART void react(void)
{
    for (int sweep = 0; sweep < 16 || at_fault("deep"); sweep++)
        for (int i = 0; i < CELLS; i++) {
            const double burnt = 0.01 * (fuel[i] / (1 + fuel[i]) - 0.5 * ash[i]);
            fuel[i] -= burnt;
            ash[i] += burnt;
        }
    while (at_fault("deep-sleep"))
        usleep(500);
}

APART void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        react();
    __asm__ volatile(""); /* forbids a tail call */
}

INLINED double moment(void)
{
    double sum = 0;
    for (int sweep = 0; sweep < 20 || at_fault("inlined"); sweep++) {
        const double mean = sum / CELLS;
        sum = 0;
        for (int i = 0; i < CELLS; i++)
            sum += (fuel[i] - 0.1 * mean) / (1 + ash[i]);
    }
    return sum;
}

INLINED void grow_mesh(void)
{
    while (at_fault("inlined-pages")) {
        char *arena = mmap(NULL, ARENA, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        require(arena != MAP_FAILED, "no memory");
        for (size_t at = 0; at < ARENA && at_fault("inlined-pages");)
            for (int page = 0; page < 32; page++, at += PAGE)
                arena[at] = 1;
        munmap(arena, ARENA);
    }
}

APART double measure_field(void)
{
    grow_mesh();
    tallied += moment();
    double matter = 0;
    for (int i = 0; i < CELLS; i++)
        matter += fuel[i] + ash[i];
    return matter;
}

APART void write_checkpoint(void)
{
    while (at_fault("write"))
        require(pwrite(descriptor, fuel, sizeof fuel, 0) == sizeof fuel, "cannot write");
}

APART void write_snapshot(void)
{
    while (at_fault("fwrite")) {
        rewind(stream);
        require(fwrite(ash, sizeof ash, 1, stream) == 1 && fflush(stream) == 0, "cannot write");
    }
}

APART void read_table(void)
{
    while (at_fault("read"))
        require(pread(descriptor, table, sizeof table, 0) == sizeof table, "cannot read");
    while (at_fault("fread")) {
        rewind(stream);
        require(fread(table, sizeof table, 1, stream) == 1, "cannot read");
    }
}

APART void draw_noise(void)
{
    while (at_fault("system-calls")) {
        struct rusage usage;
        for (int i = 0; i < 20; i++)
            require(getrandom(table, 1024, 0) > 0 && getrusage(RUSAGE_SELF, &usage) == 0, "a call failed");
    }
}

/* Sleeps with the lock, so that it does not take the core as well. */
static void *audit(void *unused)
{
    while (sem_wait(&audit_wanted) == 0) {
        pthread_mutex_lock(&tally_lock);
        sem_post(&audit_begun);
        usleep(800);
        pthread_mutex_unlock(&tally_lock);
    }
    return unused;
}

APART void tally(void)
{
    while (at_fault("lock")) {
        sem_post(&audit_wanted);
        sem_wait(&audit_begun);
        pthread_mutex_lock(&tally_lock);
        tallied += fuel[0];
        pthread_mutex_unlock(&tally_lock);
    }
}

APART void exchange_halos(int rank, int size)
{
    const int left = (rank + size - 1) % size, right = (rank + 1) % size;
    double halo[2];
    MPI_Request requests[4];
    MPI_Irecv(&halo[0], 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(&halo[1], 1, MPI_DOUBLE, right, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(&fuel[CELLS - 1], 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(&fuel[0], 1, MPI_DOUBLE, left, 1, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    fuel[0] += 0.25 * (halo[0] - fuel[0]);
    fuel[CELLS - 1] += 0.25 * (halo[1] - fuel[CELLS - 1]);
}

APART void set_up(int rank)
{
    srand48(rank);
    for (int i = 0; i < PARTICLES; i++)
        for (int axis = 0; axis < 3; axis++)
            position[i][axis] = 10 * drand48();
    for (int i = 0; i < CELLS; i++) {
        fuel[i] = 1 + drand48();
        ash[i] = 3 - fuel[i];
    }
    char name[32];
    snprintf(name, sizeof name, "field.%d", rank);
    stream = fopen(name, "w+");
    descriptor = open(name, O_RDWR);
    require(stream && write(descriptor, fuel, sizeof fuel) == sizeof fuel, "cannot write");
    pthread_t auditor;
    sem_init(&audit_wanted, 0, 0);
    sem_init(&audit_begun, 0, 0);
    require(pthread_create(&auditor, NULL, audit, NULL) == 0, "no thread");
}

int main(int argc, char **argv)
{
    int rank, size, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    require(argc > 1, "usage: particles STEPS [FAULT...]");
    for (int i = 2; i < argc; i++)
        require(plant_fault(argv[i], rank), "a bad fault");
    set_up(rank);
    for (int step = atoi(argv[1]); step > 0; step--) {
        begin_step();
        read_table();
        pair_forces();
        const double momentum = move_particles();
        diffuse();
        draw_noise();
        write_snapshot();
        exchange_halos(rank, size);
        descend(DEPTH);
        double sums[2] = {momentum, measure_field()};
        tally();
        write_checkpoint();
        MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        require(fabs(sums[0]) < 1e-6 && fabs(sums[1] / (3.0 * CELLS * size) - 1) < 1e-9 && isfinite(tallied),
                "the result is wrong");
    }
    print_faults();
    MPI_Finalize();
    return 0;
}
