! An element's bits depend on its inputs alone: not on its place in a row, the row's length, the
! array's stride, the loop's shape, or whether a routine was inlined.
module formulas
  implicit none
contains
  pure real(8) function wide(x, p)
    !$acc routine seq
    real(8), value :: x, p
    wide = exp(-x)*sin(9*x) + log(x)*x**p - x**1.5d0/(cos(x) + 3) + x**0.286d0*tanh(x)/7
    if (x > 0.7d0) wide = wide*atan2(x, p) + erf(x) - log10(x)*acosh(x + 1)
    wide = wide + sum([x, 0.3d0, x*x, p/3]*wide)
  end function

  pure real function narrow(x)
    !$acc routine seq
    real, value :: x
    narrow = exp(-x)*tan(x/3) + log(x)*x**x - 2/sqrt(x) + (x + 1)/(x + 3)*0.1
  end function

  subroutine rows(x, p, y, z)
    real(8) :: x(:), p, y(:)
    real :: z(:)
    integer :: i
    !$acc parallel loop copyin(x) copy(y, z)
    do i = 1, size(x)
      y(i) = wide(x(i), p)
      z(i) = narrow(real(x(i)))
    end do
  end subroutine

  subroutine column_sums(a, s)
    real(8) :: a(:, :), s(:)
    integer :: i
    !$acc parallel loop copyin(a) copyout(s)
    do i = 1, size(s)
      s(i) = sum(a(i, :)*a(i, :))
    end do
  end subroutine
end module

program equal_inputs_give_equal_bits
  use formulas
  implicit none
  integer, parameter :: n = 301, levels = 40
  real(8) :: x(n), y(n), alone(n), p, a(n, levels), sums(n), flux
  real :: z(n), single(n)
  integer :: i, k, width, first, last
  x = [(0.05d0 + mod(i*0.618d0, 1.4d0), i=1, n)]
  p = 2.3d0 + command_argument_count()

  !$acc serial
  do i = 1, n
    alone(i) = wide(x(i), p)
    single(i) = narrow(real(x(i)))
    if (alone(i) > 1d30) exit
  end do
  !$acc end serial
  if (any(abs(alone - [(wide(x(i), p), i=1, n)]) > 1d-12*(1 + abs(alone)))) error stop 'inaccurate'
  if (any(abs(single - [(narrow(real(x(i))), i=1, n)]) > 1e-4)) error stop 'inaccurate in real(4)'

  do width = 1, 70
    do first = 1, n, width
      last = min(first + width - 1, n)
      call rows(x(first:last), p, y(first:last), z(first:last))
    end do
    if (any(y /= alone) .or. any(z /= single)) error stop 'the batch width matters'
  end do
  call rows(x(n:1:-1), p, y(n:1:-1), z(n:1:-1))
  if (any(y /= alone) .or. any(z /= single)) error stop 'the stride matters'

  ! Strips, with an exponent that is a constant once the routine is inlined
  !$acc parallel loop
  do i = 1, n
    do k = 1, levels - mod(i, 3)
      a(i, k) = wide(x(i), 2.3d0)
    end do
  end do
  if (any(a(:, 1) /= alone) .or. any(a(:, 30) /= alone)) error stop 'strips matter'

  ! Peeled edges, and constants that LLVM could fold
  !$acc parallel loop
  do i = 1, n
    y(i) = wide(x(mod(i, n) + 1), p)
  end do
  if (any(y /= cshift(alone, 1))) error stop 'edges matter'
  do i = 1, 20
    x(i) = i*0.125d0
  end do
  call rows(x(:20), 0.5d0, alone(:20), z(:20))
  !$acc parallel loop
  do i = 1, 1
    do k = 1, 8
      y(k) = wide(k*0.125d0, 0.5d0)
    end do
  end do
  if (any(y(:8) /= alone(:8))) error stop 'constants matter'

  ! A recurrence down each column, and a sum of each
  !$acc parallel loop private(flux)
  do i = 1, n
    flux = 1
    do k = 1, levels
      flux = flux*exp(-0.01d0*k*p) + (1 - exp(-x(7)*k))/p
      a(i, k) = flux
    end do
  end do
  if (any(a /= spread(a(1, :), 1, n))) error stop 'columns differ'
  call column_sums(a, sums)
  call column_sums(a(1:1, :) + 0, y(1:1))
  if (any(sums /= y(1))) error stop 'the sums of columns differ'
  print '(a)', 'ok'
end program
