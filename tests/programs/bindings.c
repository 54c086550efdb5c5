/* The calls of bindings.F90, on 2 ranks. */
#include "tests/programs/persistent.h"
#include "tests/programs/program.h"

int main(void)
{
    int out[2], in[4] = {0}, index;
    MPI_Comm comm;
    MPI_Request requests[2];
    MPI_Datatype absolute;
    MPI_Aint address;
    MPI_Win win;
    MPI_Init(NULL, NULL);
    const int me = out[0] = out[1] = world_rank(), peer = 1 - me;
    MPI_Comm_split(MPI_COMM_WORLD, 0, me, &comm);
    MPI_Irecv(in, 4, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &requests[0]);
    MPI_Isend(out, 2, MPI_INT, peer, 3, comm, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Irecv(in, 4, MPI_INT, peer, 4, comm, &requests[1]);
    MPI_Get_address(out, &address);
    MPI_Type_create_hindexed(1, (int[]){2}, &address, MPI_INT, &absolute);
    MPI_Type_commit(&absolute);
    MPI_Send(MPI_BOTTOM, 1, absolute, peer, 4, comm);
    MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(in, 1, MPI_INT, peer, 5, peer, 5, comm, MPI_STATUS_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, in, 1, MPI_INT, MPI_SUM, comm);
    MPI_Gatherv(out, 1, MPI_INT, &in[1], (int[]){1, 1}, (int[]){0, 1}, MPI_INT, 0, comm);
    REQUIRE(in[0] == 1);
    INIT(Barrier, comm, MPI_INFO_NULL, &requests[0]);
    MPI_Start(&requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Win_create(in, sizeof in, sizeof *in, MPI_INFO_NULL, comm, &win);
    MPI_Win_fence(0, win);
    MPI_Put(out, 2, MPI_INT, peer, 0, 2, MPI_INT, win);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    MPI_Comm_free(&comm);
    MPI_Finalize();
    return 0;
}
