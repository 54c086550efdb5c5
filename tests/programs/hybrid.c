/* hybrid SCENARIO: OpenMP threads with one planted delay. With -DWITHOUT_MPI it is a plain OpenMP program.
 * The tests find lines by the comments at their ends. */
#include "tests/programs/scenario.h"

#include <omp.h>
#include <unistd.h>

enum { DELAY_MS = 400, THREADS = 3 };

static int rank, total;

static void barrier(void)
{
#pragma omp parallel num_threads(THREADS)
    {
        if (omp_get_thread_num() == 1)
            sleep_ms(DELAY_MS);
#pragma omp barrier
        KEEP_FRAME();
    }
}

static void loop(void)
{
#pragma omp parallel for schedule(dynamic) num_threads(THREADS) /* loop */
    for (int i = 0; i < 8; i++)
        sleep_ms(i == 0 ? DELAY_MS : 0);
}

static void critical(void)
{
#pragma omp parallel num_threads(THREADS)
    {
#pragma omp critical /* critical */
        sleep_ms(total++ ? 0 : DELAY_MS);
    }
}

static NOINLINE void hold(omp_lock_t *lock)
{
    sleep_ms(DELAY_MS);
    omp_unset_lock(lock); /* release */
    KEEP_FRAME();
}

static void locks(void)
{
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(THREADS)
    {
        if (omp_get_thread_num() == 1)
            omp_set_lock(&lock);
#pragma omp barrier
        if (omp_get_thread_num() == 1) {
            hold(&lock);
        } else if (!omp_test_lock(&lock)) {
            omp_set_lock(&lock);
            omp_unset_lock(&lock);
        } else {
            omp_unset_lock(&lock);
        }
    }
    omp_destroy_lock(&lock);
}

static void taskwait(void)
{
    int started = 0;
#pragma omp parallel num_threads(THREADS) shared(started)
#pragma omp master
    {
#pragma omp task shared(started) /* task */
        {
            __atomic_store_n(&started, 1, __ATOMIC_RELEASE);
            sleep_ms(DELAY_MS);
        }
        while (!__atomic_load_n(&started, __ATOMIC_ACQUIRE))
            sleep_ms(1);
#pragma omp taskwait
        KEEP_FRAME();
    }
}

/* Every thread is busy with tasks in the region's last barrier. */
static void even_tasks(void)
{
#pragma omp parallel num_threads(THREADS)
    for (int i = 0; i < 20; i++) {
#pragma omp task
        sleep_ms(DELAY_MS / 20);
    }
}

static void count_threads(int threads)
{
#pragma omp parallel num_threads(threads) reduction(+ : total)
    total++;
    KEEP_FRAME();
}

static void serial(void)
{
    count_threads(THREADS);
    sleep_ms(DELAY_MS);
    count_threads(THREADS);
}

static void nested(void)
{
    omp_set_max_active_levels(2);
    for (int threads = 1; threads <= 4; threads++)
        count_threads(threads);
#pragma omp parallel num_threads(2)
    {
        const int outer = omp_get_thread_num();
#pragma omp parallel num_threads(2)
        sleep_ms(outer && omp_get_thread_num() ? DELAY_MS : 0);
    }
}

static void for_ever(void)
{
#pragma omp parallel num_threads(THREADS)
    if (omp_get_thread_num() == 1) {
        printf("%d\n", getpid());
        fflush(stdout);
        sleep_ms(100L * DELAY_MS);
    }
}

static int fibonacci(int n)
{
    int one = n, other = 0;
    if (n > 1) {
#pragma omp task shared(one)
        one = fibonacci(n - 1);
#pragma omp task shared(other) if (n > 5)
        other = fibonacci(n - 2);
#pragma omp taskwait
    }
    return one + other;
}

/* Each kind of construct, with a result that the tests compare. */
static void mixture(void)
{
    int sum = 0, chain = 1;
#pragma omp parallel num_threads(THREADS)
    {
#pragma omp for ordered schedule(dynamic) reduction(+ : sum)
        for (int i = 0; i < 30; i++) {
#pragma omp ordered
            chain = (chain * 31 + i) % 1009;
            sum += i;
        }
#pragma omp sections
        {
#pragma omp section
            total += fibonacci(14);
#pragma omp section
            sum++;
        }
#pragma omp single
#pragma omp taskgroup
        for (int i = 0; i < 10; i++) {
#pragma omp task depend(inout : chain) untied
            chain = (chain * 7 + i) % 1009;
        }
    }
    total += sum + chain;
}

#ifndef WITHOUT_MPI
static void across_ranks(void)
{
#pragma omp parallel num_threads(THREADS) /* imbalance */
    sleep_ms(rank == 1 && omp_get_thread_num() == 2 ? DELAY_MS : 0);
    MPI_Allreduce(&rank, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}
#endif

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(barrier),
                                                SCENARIO(loop),
                                                SCENARIO(critical),
                                                SCENARIO(locks),
                                                SCENARIO(taskwait),
                                                SCENARIO(even_tasks),
                                                SCENARIO(serial),
                                                SCENARIO(nested),
                                                SCENARIO(mixture),
                                                SCENARIO(for_ever),
#ifndef WITHOUT_MPI
                                                SCENARIO(across_ranks),
#endif
                                                {0}};
#ifndef WITHOUT_MPI
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    rank = world_rank();
#endif
    for (const struct scenario *scenario = scenarios; scenario->name && argc > 1; scenario++)
        if (strcmp(scenario->name, argv[1]) == 0)
            scenario->run();
    if (rank == 0)
        printf("total %d\n", total);
#ifndef WITHOUT_MPI
    MPI_Finalize();
#endif
    return 0;
}
