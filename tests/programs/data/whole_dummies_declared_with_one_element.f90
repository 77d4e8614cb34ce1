! A clause may name all of a dummy h(1) if the program means that bound, or the rest is present.
module old
  implicit none
contains
  subroutine add(h, bin, n)
    integer :: n, h(1), bin(n), i
    !$acc parallel loop
    do i = 1, n
      !$acc atomic
      h(bin(i)) = h(bin(i)) + 1
    end do
  end subroutine

  subroutine reduce(h, bin, n)
    integer :: n, h(1), bin(n), i
    !$acc parallel loop reduction(+:h)
    do i = 1, n
      h(bin(i)) = h(bin(i)) + 1
    end do
  end subroutine

  subroutine fill(x, rows, columns, offload)
    integer :: rows, columns, x(rows, 1)
    logical :: offload
    !$acc kernels copy(x) if(offload)
    x(:, 1:columns) = columns
    !$acc end kernels
  end subroutine
end module

program one_element
  use old
  implicit none
  integer :: h(4), one(1), x(3, 4), i
  one = 0
  call add(one, [(1, i = 1, 100)], 100)
  call reduce(one, [(1, i = 1, 100)], 100)
  if (one(1) /= 200) error stop 1
  h = 0
  !$acc data copy(h)
  call add(h, [(mod(i, 4) + 1, i = 1, 100)], 100)
  !$acc end data
  if (any(h /= 25)) error stop 2
  call fill(x, 3, 4, .false.)
  call fill(x, 3, 0, .true.)
  call fill(x, 3, 1, .true.)
  if (any(x(:, 1) /= 1) .or. any(x(:, 2:) /= 4)) error stop 3
  print '(a)', 'ok'
end program
