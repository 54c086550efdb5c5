/* stencil fence|pscw|lock|poll: heat flow round a ring, with four ways to exchange the halos. All print the
 * same checksum. docs/tutorial.md walks through them. */
#include "example.h"

enum { CELLS = 64, STEPS = 40 };
enum { LEFT, RIGHT };

static double cells[CELLS], next[CELLS];
static int neighbors[2];
static bool polls;
static MPI_Group neighborhood;
/* Even and odd steps have a window each, so that a neighbour may be one step ahead. */
static MPI_Win windows[2];
static double *halos[2];

static void put_edge(int side, MPI_Win window)
{
    const double *edge = side == LEFT ? &cells[0] : &cells[CELLS - 1];
    MPI_Put(edge, 1, MPI_DOUBLE, neighbors[side], side == LEFT ? RIGHT : LEFT, 1, MPI_DOUBLE, window);
}

/* Any MPI call lets the library serve the other ranks' operations. */
static void work_and_poll(double milliseconds)
{
    int found;
    for (const double end = MPI_Wtime() + 1e-3 * milliseconds; MPI_Wtime() < end;) {
        work(0.1);
        MPI_Iprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    }
}

/* Every rank has the same work in all, but neighbours have their costly steps in turn. */
static void update_interior(int step)
{
    for (int i = 1; i < CELLS - 1; i++)
        next[i] = (cells[i - 1] + 2 * cells[i] + cells[i + 1]) / 4;
    (polls ? work_and_poll : work)((step + rank) % 2 ? 30 : 10);
}

static void update_edges(const double *halo)
{
    next[0] = (halo[LEFT] + 2 * cells[0] + cells[1]) / 4;
    next[CELLS - 1] = (cells[CELLS - 2] + 2 * cells[CELLS - 1] + halo[RIGHT]) / 4;
    memcpy(cells, next, sizeof cells);
}

static void step_with_fence(int step)
{
    MPI_Win window = windows[step % 2];
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    put_edge(LEFT, window);
    put_edge(RIGHT, window);
    update_interior(step);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    update_edges(halos[step % 2]);
}

static void step_with_pscw(int step)
{
    MPI_Win window = windows[step % 2];
    if (step == 0)
        MPI_Win_post(neighborhood, 0, window);
    if (step + 1 < STEPS)
        MPI_Win_post(neighborhood, 0, windows[(step + 1) % 2]);
    MPI_Win_start(neighborhood, 0, window);
    put_edge(LEFT, window);
    put_edge(RIGHT, window);
    MPI_Win_complete(window);
    update_interior(step);
    MPI_Win_wait(window);
    update_edges(halos[step % 2]);
}

/* A lock does not tell the target that data has come, so an empty message does. */
static void step_with_lock(int step)
{
    MPI_Win window = windows[step % 2];
    MPI_Request notices[4];
    for (int side = LEFT; side <= RIGHT; side++) {
        MPI_Irecv(NULL, 0, MPI_BYTE, neighbors[side], 0, MPI_COMM_WORLD, &notices[side]);
        MPI_Win_lock(MPI_LOCK_SHARED, neighbors[side], 0, window);
        put_edge(side, window);
        MPI_Win_unlock(neighbors[side], window);
        MPI_Isend(NULL, 0, MPI_BYTE, neighbors[side], 0, MPI_COMM_WORLD, &notices[2 + side]);
    }
    update_interior(step);
    MPI_Status statuses[4];
    MPI_Waitall(4, notices, statuses);
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, window);
    update_edges(halos[step % 2]);
    MPI_Win_unlock(rank, window);
}

static void set_up(void)
{
    MPI_Group world;
    neighbors[LEFT] = (rank + ranks - 1) % ranks;
    neighbors[RIGHT] = (rank + 1) % ranks;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 2, neighbors, &neighborhood);
    MPI_Group_free(&world);
    for (int i = 0; i < 2; i++)
        MPI_Win_allocate(2 * sizeof(double), sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &halos[i],
                         &windows[i]);
    for (int i = 0; i < CELLS; i++)
        cells[i] = rank * rank;
}

static void print_checksum(void)
{
    double own = 0, all = 0;
    for (int i = 0; i < CELLS; i++)
        own += cells[i] * cells[i];
    MPI_Reduce(&own, &all, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("checksum %.6f\n", all);
}

int main(int argc, char **argv)
{
    const char *method = start(&argc, &argv);
    const bool fence = strcmp(method, "fence") == 0, pscw = strcmp(method, "pscw") == 0;
    polls = strcmp(method, "poll") == 0;
    if (ranks < 3 || !(fence || pscw || polls || strcmp(method, "lock") == 0)) {
        if (rank == 0)
            fputs("usage: stencil fence|pscw|lock|poll, on at least 3 ranks\n", stderr);
        MPI_Finalize();
        return 2;
    }
    set_up();
    for (int step = 0; step < STEPS; step++) {
        if (fence)
            step_with_fence(step);
        else if (pscw)
            step_with_pscw(step);
        else
            step_with_lock(step);
    }
    print_checksum();
    for (int i = 0; i < 2; i++)
        MPI_Win_free(&windows[i]);
    MPI_Group_free(&neighborhood);
    return finish();
}
