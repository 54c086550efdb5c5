! The calls of bindings.c, on 2 ranks, through the binding that MPIF_H, USE_MPI or USE_MPI_F08 selects.
! MPIX says that persistent collectives are an extension.
#ifdef USE_MPI_F08
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif
#ifdef MPIX
#define MPI_Barrier_init MPIX_Barrier_init
#endif
program bindings
#if defined USE_MPI_F08
  use mpi_f08
#ifdef MPIX
  use mpi_f08_ext
#endif
#elif defined USE_MPI
  use mpi
#endif
  implicit none
#ifdef MPIF_H
  include 'mpif.h'
#endif
  integer, volatile :: out(2), in(4)
  integer :: me, peer, which, error
  integer(kind=MPI_ADDRESS_KIND) :: address(1), bytes, start
  HANDLE(MPI_Comm) :: comm
  HANDLE(MPI_Request) :: requests(2)
  HANDLE(MPI_Datatype) :: absolute
  HANDLE(MPI_Win) :: win

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, me, error)
  peer = 1 - me
  out = me
  call MPI_Comm_split(MPI_COMM_WORLD, 0, me, comm, error)
  call MPI_Irecv(in, 4, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, requests(1), error)
  call MPI_Isend(out, 2, MPI_INTEGER, peer, 3, comm, requests(2), error)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  call MPI_Irecv(in, 4, MPI_INTEGER, peer, 4, comm, requests(2), error)
  call MPI_Get_address(out, address(1), error)
  call MPI_Type_create_hindexed(1, [2], address, MPI_INTEGER, absolute, error)
  call MPI_Type_commit(absolute, error)
  call MPI_Send(MPI_BOTTOM, 1, absolute, peer, 4, comm, error)
  call MPI_Waitany(2, requests, which, MPI_STATUS_IGNORE, error)
  call MPI_Sendrecv_replace(in, 1, MPI_INTEGER, peer, 5, peer, 5, comm, MPI_STATUS_IGNORE, error)
  call MPI_Allreduce(MPI_IN_PLACE, in, 1, MPI_INTEGER, MPI_SUM, comm, error)
  call MPI_Gatherv(out, 1, MPI_INTEGER, in(2), [1, 1], [0, 1], MPI_INTEGER, 0, comm, error)
  if (in(1) /= 1) stop 70
  call MPI_Barrier_init(comm, MPI_INFO_NULL, requests(1), error)
  call MPI_Start(requests(1), error)
  call MPI_Wait(requests(1), MPI_STATUS_IGNORE, error)
  call MPI_Request_free(requests(1), error)
  bytes = 16
  start = 0
  call MPI_Win_create(in, bytes, 4, MPI_INFO_NULL, comm, win, error)
  call MPI_Win_fence(0, win, error)
  call MPI_Put(out, 2, MPI_INTEGER, peer, start, 2, MPI_INTEGER, win, error)
  call MPI_Win_fence(0, win, error)
  call MPI_Win_free(win, error)
  call MPI_Comm_free(comm, error)
  call MPI_Finalize(error)
end program bindings
