#include "recorder/mpi/mpi_thread.h"

#include "recorder/pause.h"

#include <stdlib.h>

enum { IDS_AT_ONCE = 4096 };

bool mpi_thread_start(struct thread *thread)
{
    struct mpi_thread *mpi = calloc(1, sizeof *mpi);
    if (!mpi || !request_table_start(&mpi->requests)) {
        free(mpi);
        return recording_had_memory(false);
    }
    pthread_mutex_init(&mpi->lock, NULL);
    mpi->resumed = pauses.changes && thread->recorded;
    thread->of_module[SLOT_OF_mpi] = mpi;
    return true;
}

void mpi_thread_take_ids(struct mpi_thread *mpi)
{
    static _Atomic uint64_t taken = 1;
    mpi->next_id = atomic_fetch_add(&taken, IDS_AT_ONCE);
    mpi->ids_end = mpi->next_id + IDS_AT_ONCE;
}
