! What a loop accumulates in a scalar of no clause reaches the host, in any kind and any form.
module accumulating
  implicit none
contains
  subroutine add(s, x)
    !$acc routine seq
    integer :: s, x
    s = s + x
  end subroutine

  subroutine add_all(s, a, n)
    !$acc routine vector
    integer :: s, n, a(n), i
    !$acc loop vector
    do i = 1, n
      s = s + a(i)
    end do
  end subroutine
end module

program sums_without_clause
  use accumulating
  implicit none
  integer, parameter :: n = 5000
  real(8) :: a(n)
  real :: s, t
  complex :: z
  integer :: i, j, whole, called, merged, last, b(n), c(n), each(4)
  integer(2) :: short
  type counts
    integer :: n
  end type
  type(counts) :: tally
  a = 1; b = 1; s = 0; t = 0; z = 0; short = 0
  !$acc parallel loop
  do i = 1, n
    s = s + a(i)
    t = (t + 1) + (a(i) - 2)
    z = z + cmplx(a(i), -a(i), 8)
    short = short + b(i)
  end do
  if (s /= n .or. t /= 0 .or. z /= cmplx(n, -n) .or. short /= n) error stop 'other kinds'

  !$acc kernels loop independent
  do i = 1, n
    s = (s + a(i))
  end do
  if (s /= 2 * n) error stop 'kernels'

  whole = 0; called = 0; merged = 0
  !$acc parallel loop gang vector num_gangs(7)
  do i = 1, n
    whole = whole + a(i)
    call add(called, b(i))
    merged = merge(merged + 1, merged, b(i) > 0)
    c(i) = i
  end do
  if (any([whole, called, merged] /= n) .or. c(n) /= n) error stop 'no reductions'

  !$acc serial
  do i = 1, n
    whole = whole - b(i)
  end do
  !$acc end serial
  if (whole /= 0) error stop 'serial'

  !$acc parallel loop gang private(whole)
  do j = 1, 4
    whole = 0
    !$acc loop vector
    do i = 1, n
      whole = whole + a(i)
    end do
    call add_all(whole, b, n)
    each(j) = whole
  end do
  if (any(each /= 2 * n)) error stop 'inner loops'

  each = 0; tally%n = 0
  !$acc parallel loop gang
  do j = 1, 4
    !$acc loop vector
    do i = 1, n
      each(j) = each(j) + b(i)
    end do
  end do
  !$acc parallel loop collapse(2)
  do j = 1, 4
    do i = 1, n
      each(j) = each(j) + b(i)
    end do
  end do
  !$acc parallel loop
  do i = 1, n
    if (b(i) > 0) tally%n = tally%n + 1
  end do
  if (any(each /= 2 * n) .or. tally%n /= n) error stop 'elements and components'

  whole = 0; called = -1; last = 0
  !$acc parallel loop
  do i = 1, n
    merged = whole + b(i)
    whole = merged
    if (mod(i, 1234) > called) then
      called = mod(i, 1234)
      last = i
    end if
  end do
  if (whole /= n .or. called /= 1233 .or. last /= 1233) error stop 'through other scalars'

  last = 0
  !$acc kernels loop independent
  do i = 1, n
    b(i) = last
    last = c(i)
  end do
  if (any(b /= c - 1) .or. last /= n) error stop 'a recurrence'
  print '(a)', 'ok'
end program
