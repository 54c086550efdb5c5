! Heat that spreads by conduction and radiation over a ring of plates. Fails unless it is conserved.
!
!   heat STEPS [FAULT...]
!
! planted.h describes a fault.
module planted
  use iso_c_binding
  implicit none
  interface
    logical(c_bool) function plant_fault(description, rank) bind(c)
      import
      character(kind=c_char) :: description(*)
      integer(c_int), value :: rank
    end function
    logical(c_bool) function at_named_fault(name) bind(c, name='at_fault')
      import
      character(kind=c_char) :: name(*)
    end function
    subroutine begin_step() bind(c)
    end subroutine
    subroutine print_faults() bind(c)
    end subroutine
    integer(c_int) function usleep(microseconds) bind(c)
      import
      integer(c_int), value :: microseconds
    end function
    integer(c_long) function getrandom(buffer, bytes, flags) bind(c)
      import
      real(c_double) :: buffer(*)
      integer(c_size_t), value :: bytes
      integer(c_int), value :: flags
    end function
  end interface
contains
  ! True in the usual turns of a loop, and then for as long as the fault lasts.
  logical function goes_on(turn, usual, name)
    integer, intent(in) :: turn, usual
    character(*), intent(in) :: name
    goes_on = turn < usual
    if (.not. goes_on) goes_on = at_fault(name)
  end function

  logical function at_fault(name)
    character(*), intent(in) :: name
    character(32) :: ended
    ended = name
    ended(len(name) + 1:) = c_null_char
    at_fault = at_named_fault(ended)
  end function
end module

module plate
  use planted
  implicit none
  integer, parameter :: n = 192
  real(8) :: t(n, n), table(n, n), view(n, n)
  integer :: file
contains
  ! The hot spot: the cells of a column exchange heat in pairs.
  subroutine radiate()
    real(8) :: glow(n), gain
    integer :: turn, column, i, j
    turn = 0
    do while (goes_on(turn, n, 'radiation'))
      column = mod(turn, n) + 1
      glow = t(:, column)**4
      do i = 1, n
        gain = 0
        do j = 1, n
          gain = gain + view(j, i) * (glow(j) - glow(i))
        end do
        t(i, column) = t(i, column) + 1d-4 * gain
      end do
      turn = turn + 1
    end do
  end subroutine

  subroutine conduct()
    real(8) :: flow
    integer :: sweep, i, j
    sweep = 0
    do while (goes_on(sweep, 40, 'stencil'))
      do j = 1, n - 1
        do i = 1, n
          flow = 0.2d0 * (t(i, j) - t(i, j + 1))
          t(i, j) = t(i, j) - flow
          t(i, j + 1) = t(i, j + 1) + flow
        end do
      end do
      sweep = sweep + 1
    end do
  end subroutine

  subroutine write_restart()
    do while (at_fault('write'))
      write (file, pos=1) t
      flush (file)
    end do
  end subroutine

  subroutine read_sources()
    do while (at_fault('read'))
      read (file, pos=1) table
    end do
  end subroutine

  subroutine remesh()
    integer, parameter :: page = 512, piece = 32 * page, cells = 2048 * piece
    real(8), allocatable, volatile :: mesh(:)
    integer :: first
    do while (at_fault('pages'))
      allocate (mesh(cells))
      do first = 1, cells, piece
        if (.not. at_fault('pages')) exit
        mesh(first:first + piece - 1:page) = t(1, 1)
      end do
      deallocate (mesh)
    end do
  end subroutine

  subroutine draw_noise()
    do while (at_fault('system-calls'))
      if (getrandom(table, 16384_c_size_t, 0) < 0) error stop 'getrandom failed'
    end do
  end subroutine
end module

! External procedures, as older programs have them.
subroutine entropy(total)
  use plate
  implicit none
  real(8), intent(out) :: total
  integer :: turn
  total = 0
  turn = 0
  do while (goes_on(turn, 24, 'deep'))
    total = total + sum(log(t(:, mod(turn, 6) + 1::6)))
    turn = turn + 1
  end do
  do while (at_fault('deep-write'))
    write (file, pos=1) t
    flush (file)
  end do
end subroutine

recursive subroutine descend(depth, total)
  implicit none
  integer, intent(in) :: depth
  real(8), intent(out) :: total
  real(8), volatile :: below ! keeps the frame
  if (depth == 0) then
    call entropy(below)
  else
    call descend(depth - 1, below)
  end if
  total = below
end subroutine

program heat
  use mpi
  use plate
  implicit none
  integer :: rank, ranks, steps, step, error
  real(8) :: mine(3), sums(3)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  call set_up()
  do step = 1, steps
    call begin_step()
    call read_sources()
    call radiate()
    call conduct()
    call remesh()
    call await_coupler()
    call exchange_halos()
    call descend(30, mine(2))
    mine(3) = roughness()
    call draw_noise()
    call write_restart()
    mine(1) = sum(t)
    call MPI_Allreduce(mine, sums, 3, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
    if (.not. (abs(sums(1) / (1.5d0 * n * n * ranks) - 1) < 1d-9 .and. all(sums > 0))) &
      error stop 'the result is wrong'
  end do
  call print_faults()
  call MPI_Finalize(error)
contains
  subroutine set_up()
    character(80) :: word
    integer :: i, j
    if (command_argument_count() < 1) error stop 'usage: heat STEPS [FAULT...]'
    call get_command_argument(1, word)
    read (word, *) steps
    do i = 2, command_argument_count()
      call get_command_argument(i, word)
      if (.not. plant_fault(trim(word) // c_null_char, rank)) error stop 'a bad fault'
    end do
    call random_number(t)
    t = t + (1.5d0 - sum(t) / (n * n))
    forall (i=1:n, j=1:n) view(i, j) = 1d0 / (1 + (i - j)**2)
    write (word, '(a, i0)') 'plate.', rank
    open (newunit=file, file=word, access='stream', status='replace')
    write (file) t
    flush (file)
  end subroutine

  subroutine exchange_halos()
    real(8) :: from_left(n), from_right(n)
    integer :: left, right
    left = modulo(rank - 1, ranks)
    right = modulo(rank + 1, ranks)
    call MPI_Sendrecv(t(:, n), n, MPI_DOUBLE_PRECISION, right, 0, from_left, n, MPI_DOUBLE_PRECISION, left, 0, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    call MPI_Sendrecv(t(:, 1), n, MPI_DOUBLE_PRECISION, left, 1, from_right, n, MPI_DOUBLE_PRECISION, right, 1, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    t(:, 1) = t(:, 1) + 0.2d0 * (from_left - t(:, 1))
    t(:, n) = t(:, n) + 0.2d0 * (from_right - t(:, n))
  end subroutine

  ! Called once, so an optimizer inlines it.
  real(8) function roughness()
    integer :: sweep
    roughness = 0
    sweep = 0
    do while (goes_on(sweep, 24, 'contained'))
      roughness = roughness + sum(abs(t(2:, :) - t(:n - 1, :)))
      sweep = sweep + 1
    end do
  end function

  subroutine await_coupler()
    do while (at_fault('sleep'))
      if (usleep(500) /= 0) error stop 'the sleep was interrupted'
    end do
  end subroutine
end program
