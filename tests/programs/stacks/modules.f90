module ocean
  implicit none
  interface
    subroutine show() bind(c, name="MPI_Show")
    end subroutine
  end interface
contains
  subroutine step(n)
    integer, intent(in) :: n
    real, volatile :: automatic(n)
    automatic = 1
    call show() ! in step
    automatic = 2
  end subroutine
end module

subroutine advance(n)
  use ocean
  integer, intent(in) :: n
  call step(n) ! in advance
  print *
end subroutine

program model
  call advance(command_argument_count() + 3) ! in model
  print *
end program
