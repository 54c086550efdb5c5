! The marks of the Fortran module, with a name that is padded with blanks.
program marks
  use mpi
  use tarry
  implicit none
  character(len=20) :: name = "halo"
  integer :: error

  call MPI_Init(error)
  call tarry_phase_begin("solve")
  call tarry_region_begin(name)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call tarry_region_end("halo")
  call tarry_phase_end("solve")
  call MPI_Finalize(error)
end program
