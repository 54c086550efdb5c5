! Marks regions and phases of a Fortran program for Tarry, as tarry.h does for C. Compile this file with the
! program, since a .mod file suits only one compiler. Without the recorder, the marks do nothing.
!
!     use tarry
!     call tarry_phase_begin("solve")
!     ...
!     call tarry_phase_end("solve")
module tarry
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: tarry_region_begin, tarry_region_end, tarry_phase_begin, tarry_phase_end

  abstract interface
    subroutine mark_function(kind, name, length) bind(c)
      import :: c_char, c_int, c_size_t
      integer(c_int), value :: kind
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
    end subroutine
  end interface

  interface
    type(c_funptr) function dlsym(handle, name) bind(c, name="dlsym")
      import :: c_char, c_funptr, c_ptr
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: name(*)
    end function
  end interface

  ! Threads that race here all store the same values.
  type(c_funptr), volatile, save :: recorder = c_null_funptr
  logical, volatile, save :: absent = .false.

contains

  recursive subroutine tarry_send_mark(kind, name)
    integer(c_int), intent(in) :: kind
    character(*), intent(in) :: name
    procedure(mark_function), pointer :: mark
    type(c_funptr) :: found

    if (absent) return
    found = recorder
    if (.not. c_associated(found)) then
      found = dlsym(c_null_ptr, "tarry_mark" // c_null_char)
      recorder = found
      absent = .not. c_associated(found)
      if (absent) return
    end if
    call c_f_procpointer(found, mark)
    call mark(kind, name, len_trim(name, c_size_t))
  end subroutine

  recursive subroutine tarry_region_begin(name)
    character(*), intent(in) :: name
    call tarry_send_mark(0_c_int, name)
  end subroutine

  recursive subroutine tarry_region_end(name)
    character(*), intent(in) :: name
    call tarry_send_mark(1_c_int, name)
  end subroutine

  recursive subroutine tarry_phase_begin(name)
    character(*), intent(in) :: name
    call tarry_send_mark(2_c_int, name)
  end subroutine

  recursive subroutine tarry_phase_end(name)
    character(*), intent(in) :: name
    call tarry_send_mark(3_c_int, name)
  end subroutine
end module
