! A cache serves only what it holds, and a scalar keeps what one iteration's callee gave it.
module m
  implicit none
contains
  subroutine note(x, i, wanted)
    !$acc routine seq
    real :: x
    integer :: i, wanted
    if (i == wanted) x = i
  end subroutine

  subroutine declared_too_small(a, b)
    integer :: a(1), b(64), i, j
    !$acc parallel loop gang copyin(a(1:64))
    do j = 1, 1
      !$acc cache(a(1:32))
      !$acc loop vector
      do i = 1, 64
        b(i) = a(i)
      end do
    end do
  end subroutine
end module

program caches_and_last_values
  use m
  implicit none
  integer :: a(64, 4), b(64, 4), i, j
  real :: x
  a = reshape([(i, i = 1, 256)], shape(a))
  !$acc parallel loop gang
  do j = 1, 4
    if (j > 2) goto 10
    !$acc cache(a(1:32, j))
    b(1, j) = a(1, j)
10  continue
    !$acc loop vector
    do i = 1, 64
      b(i, j) = a(i, j)
    end do
  end do
  if (any(a /= b)) error stop 1

  call declared_too_small(a(:, 2), b(:, 1))
  if (any(b(:, 1) /= a(:, 2))) error stop 2

  x = -1
  !$acc kernels loop independent
  do i = 1, 1000
    call note(x, i, 9)
  end do
  if (x /= 9) error stop 3
  print '(a)', 'ok'
end program
