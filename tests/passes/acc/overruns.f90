! RUN: accfort -emit=mapped %s -o - | filecheck %s
! Only a subscript that may go past a bound that old programs overrun is tested.

! CHECK-LABEL: func.func @mapped
subroutine mapped(h, n)
  integer :: h(1)
  ! CHECK: fir.runtime is_mapped
  ! CHECK: fir.runtime fail
  !$acc parallel loop
  do i = 1, n
    h(i) = 0
  end do
end subroutine

! CHECK-LABEL: func.func @untested
! CHECK-NOT: fir.runtime
subroutine untested(first, named, part, levels, n)
  integer, parameter :: one = 1
  integer :: first(1), named(one), part(1), levels(n, 3)
  !$acc parallel loop copy(part(1:n))
  do i = 1, n
    part(i) = first(1) + named(i) + levels(i, part(i))
  end do
end subroutine
