program flags_and_modes
  use ieee_arithmetic
  use exception_kernels
  implicit none
  integer, parameter :: n = 100003
  real(8) :: x(n), y(n), down(n)
  logical :: raised(3)
  integer :: i

  call expect('zero', [.false., .true., .false.])
  call expect('invalid', [.false., .false., .true.])
  call expect('overflow', [.true., .false., .false.])
  call expect('none', [.false., .false., .false.])

  ! A file that reads the flags gets none from a branch that is not taken.
  x = [(mod(i, 3), i=1, n)]
  !$acc parallel loop
  do i = 1, n
    if (x(i) /= 0) y(i) = 1/x(i)
  end do
  call ieee_get_flag(ieee_usual, raised)
  if (any(raised)) error stop 'a branch that is not taken raises a flag'

  x = 1
  call ieee_set_rounding_mode(ieee_down)
  call divide(n, x, down)
  call ieee_set_rounding_mode(ieee_up)
  call divide(n, x, y)
  call ieee_set_rounding_mode(ieee_nearest)
  if (any(y /= nearest(down, 1d0))) error stop 'the rounding mode is not heeded'

  x = tiny(x)
  call divide(n, x, y)
  if (any(y == 0)) error stop 'underflow is not gradual'
  call ieee_set_underflow_mode(.false.)
  call divide(n, x, y)
  call ieee_set_underflow_mode(.true.)
  if (any(y /= 0)) error stop 'the underflow mode is not heeded'
  print '(a)', 'ok'
contains
  subroutine expect(how, flags)
    character(*) :: how
    logical :: flags(3)
    call ieee_set_flag(ieee_all, .false.)
    call faulty(how, n, x, y)
    call ieee_get_flag([ieee_overflow, ieee_divide_by_zero, ieee_invalid], raised)
    if (any(raised .neqv. flags)) error stop 'wrong flags after '//how
    call ieee_set_flag(ieee_all, .false.)
  end subroutine
end program
