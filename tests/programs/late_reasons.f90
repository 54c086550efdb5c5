! Rank 1 does more work in a procedure of a module. With an argument, it writes a table instead.
module physics
  implicit none
  real(8), volatile :: sink = 0
contains
  subroutine chemistry()
    real(8) :: start, now
    integer :: i
    call cpu_time(start)
    now = start
    do while (now < start + 0.025)
      do i = 1, 100000
        sink = sink + 1d0 / i
      end do
      call cpu_time(now)
    end do
  end subroutine

  subroutine write_table()
    integer :: i
    open (10, file='table.txt')
    do i = 1, 8000
      write (10, '(2es24.16)') sqrt(i + [1d0, 2d0])
      flush (10)
    end do
    close (10)
  end subroutine
end module

program late_reasons
  use mpi
  use physics
  implicit none
  integer :: rank, step, error
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  do step = 1, 25
    if (rank == 1 .and. command_argument_count() == 0) call chemistry()
    if (rank == 1 .and. command_argument_count() > 0) call write_table()
    call MPI_Barrier(MPI_COMM_WORLD, error)
  end do
  call MPI_Finalize(error)
end program
