! Old programs declare a dummy of any size as h(1), h(2) or h(n, 1). A section says how long it is.
module old
  implicit none
contains
  subroutine tally(h, m, bin, n)
    integer :: m, n, h(1), bin(n), i
    !$acc parallel loop copy(h(1:m))
    do i = 1, n
      !$acc atomic
      h(bin(i)) = h(bin(i)) + 1
    end do
  end subroutine

  subroutine tally_present(h, bin, n)
    integer :: n, h(3), bin(n), i
    !$acc parallel loop present(h)
    do i = 1, n
      !$acc atomic
      h(bin(i)) = h(bin(i)) + 1
    end do
  end subroutine

  subroutine reduce(h, m, bin, n)
    integer :: m, n, h(2), bin(n), i
    !$acc parallel loop reduction(+:h(1:m))
    do i = 1, n
      h(bin(i)) = h(bin(i)) + 1
    end do
  end subroutine

  subroutine reduce_nested(h, rows, m, bin, n)
    integer :: rows, m, n, h(rows, 1), bin(n), i, k
    !$acc parallel loop gang reduction(+:h(:, 1:m))
    do i = 1, n
      !$acc loop vector
      do k = 1, rows
        h(k, bin(i)) = h(k, bin(i)) + 1
      end do
    end do
  end subroutine

  subroutine reduce_in_kernels(h, m, bin, n)
    integer :: m, n, h(0:0), bin(n), i
    !$acc kernels copy(h(0:m - 1))
    !$acc loop independent reduction(+:h(0:m - 1))
    do i = 1, n
      h(bin(i) - 1) = h(bin(i) - 1) + 1
    end do
    !$acc end kernels
  end subroutine

  subroutine look_up(table, m, bin, n, found)
    integer :: m, n, table(1), bin(n), found(n), i
    !$acc parallel loop firstprivate(table(1:m))
    do i = 1, n
      found(i) = table(bin(i))
    end do
  end subroutine

  subroutine scratch(work, m, bin, n, found)
    integer :: m, n, work(1), bin(n), found(n), i, k
    !$acc parallel loop private(work(1:m))
    do i = 1, n
      do k = 1, m
        work(k) = i + k
      end do
      found(i) = work(bin(i))
    end do
  end subroutine
end module

program too_short
  use old
  implicit none
  integer, parameter :: n = 8000, m = 40
  integer :: h(m), wide(3, m), bin(n), found(n), i
  bin = [(mod(i, m) + 1, i = 1, n)]
  h = 0
  call tally(h, m, bin, n)
  if (any(h /= n / m)) error stop 1
  !$acc data copy(h)
  call tally_present(h, bin, n)
  !$acc end data
  if (any(h /= 2 * n / m)) error stop 2
  call reduce(h, m, bin, n)
  if (any(h /= 3 * n / m)) error stop 3
  call reduce_in_kernels(h, m, bin, n)
  if (any(h /= 4 * n / m)) error stop 4
  wide = 0
  call reduce_nested(wide, 3, m, bin, n)
  if (any(wide /= n / m)) error stop 5
  h = [(i * i, i = 1, m)]
  call look_up(h, m, bin, n, found)
  if (any(found /= bin**2)) error stop 6
  call scratch(h, m, bin, n, found)
  if (any(found /= bin + [(i, i = 1, n)])) error stop 7
  print '(a)', 'ok'
end program
