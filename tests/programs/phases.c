/* A slow set-up and a solver, marked as phases, with rank 1 late in both. Usage: phases STEPS DELAY_MS [MODE]
 */
#include "recorder/include/tarry.h"
#include "tests/programs/program.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGES = 2000, PAGE = 4096, WORDS = 100 };

static int rank;

/* Marks made in helpers do not nest with the functions around them. */
NOINLINE static void start_timer(const char *name)
{
    tarry_region_begin(name);
}

NOINLINE static void stop_timer(const char *name)
{
    tarry_region_end(name);
}

NOINLINE static int tiny(int value)
{
    KEEP_FRAME();
    return value + 1;
}

NOINLINE static void touch_pages(void)
{
    tarry_region_begin("touch");
    char *pages = mmap(NULL, (size_t)PAGES * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, (size_t)PAGES * PAGE, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < PAGES; i++)
        pages[i * PAGE] = 1;
    tarry_region_end("touch");
}

NOINLINE static void exchange(void)
{
    int words[WORDS] = {0};
    if (rank == 1)
        MPI_Send(words, WORDS, MPI_INT, 0, 0, MPI_COMM_WORLD);
    else if (rank == 0)
        MPI_Recv(words, WORDS, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, words, 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    KEEP_FRAME();
}

NOINLINE static void solve(long steps, long delay)
{
    for (long step = 0; step < steps; step++) {
        start_timer("assemble");
        if (rank == 1 && delay)
            sleep_ms(delay);
        stop_timer("assemble");
        exchange();
    }
}

/* Every kind of traffic whose bytes a profile counts, and failed polls. */
NOINLINE static void mixed_traffic(void)
{
    int words[WORDS] = {0}, found, *exposed;
    MPI_Request request;
    MPI_Win window;
    MPI_File file;
    for (int i = 0; i < 1000; i++)
        MPI_Iprobe(0, 99, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Ibcast(words, 7, MPI_INT, 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_allocate(sizeof words, sizeof *words, MPI_INFO_NULL, MPI_COMM_WORLD, &exposed, &window);
    MPI_Win_fence(0, window);
    if (rank == 0) {
        MPI_Put(words, 3, MPI_INT, 1, 0, 3, MPI_INT, window);
        MPI_Get(words + 3, 5, MPI_INT, 1, 3, 5, MPI_INT, window);
    }
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, rank * (MPI_Offset)sizeof words, words, 11, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    KEEP_FRAME();
}

static void *helper(void *unused)
{
    touch_pages();
    tarry_region_begin("never ended");
    return unused;
}

NOINLINE static void misbehave(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, helper, NULL);
    pthread_join(thread, NULL);
    tarry_region_end("never begun");
    tarry_region_begin("ends in the pause");
    MPI_Pcontrol(0);
    tarry_region_end("ends in the pause");
    tarry_region_begin("begins in the pause");
    MPI_Pcontrol(1);
    MPI_Barrier(MPI_COMM_WORLD);
    tarry_region_end("begins in the pause");
}

int main(int argc, char **argv)
{
    const long steps = strtol(argv[1], NULL, 10), delay = strtol(argv[2], NULL, 10);
    const char *mode = argc > 3 ? argv[3] : "";
    tarry_phase_begin("setup");
    MPI_Init(&argc, &argv);
    rank = world_rank();
    touch_pages();
    sleep_ms(rank == 1 ? 10 * delay : 0);
    MPI_Barrier(MPI_COMM_WORLD);
    tarry_phase_end("setup");

    tarry_phase_begin("iterate");
    solve(steps, delay);
    tarry_phase_end("iterate");

    for (int i = 0; strcmp(mode, "hot") == 0 && i < 100000;)
        i = tiny(i);
    if (strcmp(mode, "mixed") == 0)
        mixed_traffic();
    if (strcmp(mode, "odd") == 0)
        misbehave();
    MPI_Finalize();
    return 0;
}
