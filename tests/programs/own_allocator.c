/* A program whose own malloc holds a lock while it calls other instrumented functions. With an argument, it
 * also calls MPI there. */
#include "tests/programs/program.h"

#include <pthread.h>
#include <stdlib.h>

void *__libc_malloc(size_t size);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local volatile int calls_mpi;

static NOINLINE void *take_block(size_t size)
{
    if (calls_mpi) {
        calls_mpi = 0;
        MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    }
    return __libc_malloc(size);
}

void *malloc(size_t size)
{
    pthread_mutex_lock(&lock);
    void *block = take_block(size);
    pthread_mutex_unlock(&lock);
    return block;
}

static NOINLINE void work(int with_mpi)
{
    calls_mpi = with_mpi;
    void *(*volatile not_inlined)(size_t) = malloc;
    void *volatile block = with_mpi ? not_inlined(100) : malloc(100);
    free(block);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int i = 0; i < 10; i++)
        work(argc > 1);
    return MPI_Finalize();
}
