/* What is not being measured is called by its PMPI_ name, so that a slow interposed collective cannot
 * disturb the measurement of another. */
#include "analyzer/guidelines/measure.h"

#include "analyzer/support/allocate.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/progress.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

enum { FIRST_BATCH = 5, LARGEST_BATCH = 20, MAX_REPETITIONS = 400, PROGRESS_UNITS = 1000 };

/* A median is stable once its confidence interval is no wider than this share of it. */
#define STABLE_WIDTH 0.05

struct bench {
    struct exchange sides[SIDES]; /* they share their buffers, and differ in their counts */
    MPI_Comm *comms;              /* by size; MPI_COMM_NULL on the ranks outside */
    unsigned short random[3];     /* the same on every process */
    double least_ratio, budget;
    double start, elapsed; /* `elapsed` is the same on every process */
    double tick;
    size_t settled;
    uint64_t progress;
};

static void make_comms(struct bench *bench, const struct checks *checks)
{
    bench->comms = allocate((size_t)process_count() + 1, sizeof(MPI_Comm));
    bool *wanted = allocate((size_t)process_count() + 1, sizeof *wanted);
    for (size_t i = 0; i < checks->all.count; i++)
        wanted[checks->all.at[i].subject.ranks] = true;
    for (int size = 0; size < process_count(); size++) {
        bench->comms[size] = MPI_COMM_NULL;
        if (wanted[size])
            MPI_Comm_split(MPI_COMM_WORLD, process_index() < size ? 0 : MPI_UNDEFINED, 0,
                           &bench->comms[size]);
    }
    bench->comms[process_count()] = MPI_COMM_WORLD;
    free(wanted);
}

static void free_comms(struct bench *bench)
{
    for (int size = 0; size < process_count(); size++)
        if (bench->comms[size] != MPI_COMM_NULL)
            MPI_Comm_free(&bench->comms[size]);
    free(bench->comms);
}

static double time_side(const struct bench *bench, const struct check *check, enum side side)
{
    const struct operation *operation = &operations[check->subject.operation];
    const struct exchange *exchange = &bench->sides[side];
    const struct form *form = side == SUBJECT ? &operation->native : check->rival;
    const int calls = side == SUBJECT ? 1 : check->rival_calls;
    /* Ranks leave the first barrier at times that depend on the call before it. */
    PMPI_Barrier(exchange->comm);
    PMPI_Barrier(exchange->comm);
    const double start = PMPI_Wtime();
    if (calls > 1)
        operation_run_split(operation, exchange, calls);
    else
        form->run(exchange);
    return fmax(PMPI_Wtime() - start, bench->tick);
}

/* Fills `seconds` with this rank's times: the subject's and the rival's, `count` times over. */
static void time_batch(struct bench *bench, const struct check *check, size_t count, double *seconds)
{
    const long order = nrand48(bench->random); /* one bit for each repetition */
    MPI_Comm comm = bench->comms[check->subject.ranks];
    if (comm == MPI_COMM_NULL)
        return;
    const int width = element_width(check->subject.bytes, check->rival_bytes);
    exchange_shape(&bench->sides[SUBJECT], comm, check->subject.bytes, width);
    exchange_shape(&bench->sides[RIVAL], comm, check->rival_bytes, width);
    /* Round 0 warms up, and is overwritten. */
    for (size_t round = 0; round <= count; round++) {
        const enum side first = order >> round & 1 ? SUBJECT : RIVAL;
        const enum side second = first == SUBJECT ? RIVAL : SUBJECT;
        double *pair = &seconds[SIDES * (round ? round - 1 : 0)];
        pair[first] = time_side(bench, check, first);
        pair[second] = time_side(bench, check, second);
    }
}

static bool is_stable(struct median median)
{
    return median.high - median.low <= STABLE_WIDTH * median.value;
}

/* No check stops because it looks violated: that would make false alarms likelier than p says. */
static bool is_settled(const struct bench *bench, const struct check *check)
{
    const struct median subject = check_median(check, SUBJECT);
    const struct median rival = check_median(check, RIVAL);
    const bool clearly_holds = subject.high < bench->least_ratio * rival.low;
    return clearly_holds || check->repetitions >= MAX_REPETITIONS ||
           (check->repetitions >= ENOUGH_REPETITIONS && is_stable(subject) && is_stable(rival));
}

static void repeat(struct bench *bench, struct check *check)
{
    const size_t count = check->repetitions < ENOUGH_REPETITIONS ? FIRST_BATCH : LARGEST_BATCH;
    double seconds[SIDES * LARGEST_BATCH + 1] = {0};
    time_batch(bench, check, count, seconds);
    seconds[SIDES * count] = PMPI_Wtime() - bench->start;
    PMPI_Allreduce(MPI_IN_PLACE, seconds, (int)(SIDES * count + 1), MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    bench->elapsed = seconds[SIDES * count];

    for (size_t side = 0; side < SIDES; side++) {
        if (!check->seconds[side])
            check->seconds[side] = allocate(MAX_REPETITIONS, sizeof(double));
        for (size_t i = 0; i < count; i++)
            check->seconds[side][check->repetitions + i] = seconds[SIDES * i + side];
        sort_rising(check->seconds[side], check->repetitions + count);
    }
    check->repetitions += count;
    check->settled = is_settled(bench, check);
    bench->settled += check->settled;
}

static void show_progress(struct bench *bench, const struct checks *checks)
{
    const double share =
        fmax(bench->elapsed / bench->budget, (double)bench->settled / (double)checks->all.count);
    const uint64_t units = (uint64_t)(PROGRESS_UNITS * fmin(share, 1));
    progress_advance(units - bench->progress);
    bench->progress = units;
}

/* A suspect gets enough repetitions at once, so that a budget that ends early still leaves verdicts. */
static void visit(struct bench *bench, struct check *check)
{
    while (!check->settled && bench->elapsed < bench->budget) {
        repeat(bench, check);
        if (check->repetitions >= ENOUGH_REPETITIONS || check_ratio(check) < bench->least_ratio)
            break;
    }
}

double measure_checks(struct checks *checks, double least_ratio, double budget)
{
    if (!checks->all.count)
        return 0;
    struct bench bench = {.least_ratio = least_ratio, .budget = budget, .tick = fmax(PMPI_Wtick(), 1e-9)};
    bench.random[1] = (unsigned short)getpid();
    PMPI_Bcast(bench.random, 3, MPI_UNSIGNED_SHORT, 0, MPI_COMM_WORLD);
    PMPI_Allreduce(MPI_IN_PLACE, &bench.tick, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    make_comms(&bench, checks);
    /* Only the `v` forms read the arrays of counts, and they are never compared at two sizes. */
    bench.sides[SUBJECT] = bench.sides[RIVAL] = exchange_make(checks->span, process_count());

    progress_start(false);
    progress_phase("measuring collectives");
    progress_expect(PROGRESS_UNITS);
    bench.start = PMPI_Wtime();
    /* Going round spreads each check over the whole run, so that a passing disturbance decides none. */
    while (bench.settled < checks->all.count && bench.elapsed < budget)
        for (size_t i = 0; i < checks->all.count; i++) {
            visit(&bench, &checks->all.at[i]);
            show_progress(&bench, checks);
        }
    progress_phase(NULL);
    exchange_free(&bench.sides[SUBJECT]);
    free_comms(&bench);
    return bench.elapsed;
}

struct crowding find_crowding(void)
{
    MPI_Comm host;
    PMPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    cpu_set_t usable;
    if (sched_getaffinity(0, sizeof usable, &usable) != 0)
        for (int core = 0; core < CPU_SETSIZE; core++)
            CPU_SET(core, &usable);
    PMPI_Allreduce(MPI_IN_PLACE, &usable, sizeof usable, MPI_BYTE, MPI_BOR, host);
    int ranks;
    PMPI_Comm_size(host, &ranks);
    PMPI_Comm_free(&host);
    /* MPI_MAXLOC keeps the second number of the pair whose first is largest. */
    int worst[2] = {ranks - CPU_COUNT(&usable), ranks};
    PMPI_Allreduce(MPI_IN_PLACE, worst, 1, MPI_2INT, MPI_MAXLOC, MPI_COMM_WORLD);
    return worst[0] > 0 ? (struct crowding){worst[1], worst[1] - worst[0]} : (struct crowding){0};
}
