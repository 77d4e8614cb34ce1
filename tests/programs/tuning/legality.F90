! Each case breaks an assumption that a tuning pass might make.
! Each body is compiled twice: as device code, and by gfortran with no directive.
module legality_support
  implicit none
  type :: pair
    real(8) :: x(4000), y(4000)
  end type
  type :: box
    real(8), pointer :: p(:)
    integer :: k
  end type
  type :: rec
    real(8) :: u = 1, c(3) = 2
  end type
contains
  subroutine maybe(x, wanted, y)
    !$acc routine seq
    real(8) :: x, y
    logical :: wanted
    if (wanted) x = y
  end subroutine

  subroutine reverse_rows(n, m, a, b, work)
    !$acc routine gang
    integer :: n, m, i, j
    real(8) :: a(n, m), b(n, m), work(m)
    !$acc loop gang
    do i = 1, n
      do j = 1, m
        work(j) = a(i, j) + i
      end do
      do j = 1, m
        b(i, j) = work(m + 1 - j)
      end do
    end do
  end subroutine

  subroutine col(m, x, y)
    !$acc routine seq
    integer :: m
    real(8) :: x(m), y(m), kept(m)
    kept = 2 * x
    y = kept(m:1:-1)
  end subroutine

  function ramp(m, x)
    !$acc routine seq
    integer, intent(in) :: m
    real(8), intent(in) :: x
    real(8) :: ramp(m)
    integer :: j
    do j = 1, m
      ramp(j) = x + j
    end do
  end function
end module

module legality_cases
contains
#define NAME on_device
#define DIRECTIVE(text) text
#include "legality.inc"
#undef NAME
#undef DIRECTIVE
#define NAME on_host
#define DIRECTIVE(text)
#include "legality.inc"
end module

program legality
  use legality_cases
  implicit none
  integer, parameter :: n = 67, m = 29, cases = 27
  real(8) :: a(n, m, 2), b(n, m, 2), v(n, 2), w(n, 2), res(2)
  integer :: ix(n, m), i, j, case
  do case = 1, cases
    do j = 1, m
      do i = 1, n
        a(i, j, :) = mod(7 * i * i + 13 * j + i * j, 23) - 9
        ix(i, j) = mod(5 * i + 3 * j * j + i * j, m) + 1
      end do
    end do
    b = 2
    v = a(:, 3, :)
    w = 1
    res = 0
    call on_device(case, n, m, 0, ix, a(:, :, 1), b(:, :, 1), v(:, 1), w(:, 1), res(1))
    call on_host(case, n, m, 0, ix, a(:, :, 2), b(:, :, 2), v(:, 2), w(:, 2), res(2))
    if (any(a(:, :, 1) /= a(:, :, 2)) .or. any(b(:, :, 1) /= b(:, :, 2))) error stop case
    if (any(v(:, 1) /= v(:, 2)) .or. any(w(:, 1) /= w(:, 2)) .or. res(1) /= res(2)) error stop case
  end do
  print '(a)', 'ok'
end program
