! What differs from x86-64: the wide kinds, the rounding mode's register, and the exception flags.
program habits
  use iso_c_binding
  use iso_fortran_env
  use ieee_arithmetic
  implicit none
  integer, parameter :: wide = selected_real_kind(18), n = 1000
  type record
    real(wide) :: unused
    real(8) :: x
  end type
  type(record) :: records(n)
  real(8) :: a(n), up(n), down(n)
  integer :: seen(4), i
  logical :: raised

  !$acc serial copyout(seen)
  seen = [wide, c_long_double, size(real_kinds), digits(1.0_wide)]
  !$acc end serial
  if (any(seen /= [wide, c_long_double, size(real_kinds), digits(1.0_wide)])) error stop 'kinds'

  a = [(3.0d0 * i, i = 1, n)]
  !$acc parallel loop
  do i = 1, n
    records(i)%x = log(a(i))
  end do
  if (any(abs(records%x - log(a)) > 1d-14)) error stop 'records'

  call ieee_set_rounding_mode(ieee_up)
  call invert(up)
  call ieee_set_rounding_mode(ieee_down)
  call invert(down)
  call ieee_set_rounding_mode(ieee_nearest)
  if (any(up <= down)) error stop 'rounding'

  call ieee_get_flag(ieee_divide_by_zero, raised)
  if (raised) error stop 'a flag without a cause'
  a(n) = 0
  call invert(up)
  call ieee_get_flag(ieee_divide_by_zero, raised)
  if (.not. raised) error stop 'no flag from the last thread'
  print *, 'ok'
contains
  subroutine invert(inverse)
    real(8) :: inverse(n)
    integer :: i
    !$acc parallel loop
    do i = 1, n
      inverse(i) = 1 / a(i)
    end do
  end subroutine
end program
