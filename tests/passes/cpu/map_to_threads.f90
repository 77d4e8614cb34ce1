! RUN: accfort -emit=mapped %s -o in.mlir
! RUN: accfort-opt --passes=acc-outline,cpu-materialize,cpu-map-to-threads,dead-code in.mlir | filecheck %s
! A gang walks its range of a collapsed nest in rectangles.
subroutine collapsed(a, n)
  real :: a(n, n)
  ! CHECK: role(kernel)
  ! CHECK-NOT: acc.compute_region
  ! CHECK: acc.context first_gang
  ! CHECK: acc.walk
  ! CHECK: fir.do_loop
  ! CHECK: fir.do_loop {{.*}} independent reported
  ! CHECK-NOT: acc.loop
  !$acc parallel loop collapse(2)
  do j = 1, n
    do i = 1, n
      a(i, j) = 0
    end do
  end do
  ! Rows that grow are dealt out in turns, but not those that only alternate.
  ! CHECK: acc.walk {{.*}} uneven
  !$acc parallel loop
  do j = 1, n
    a(:j, j) = 0
  end do
  ! CHECK: role(kernel)
  ! CHECK-NOT: uneven
  !$acc parallel loop
  do j = 1, n
    a(1 + mod(j, 2)::2, j) = 0
  end do
end subroutine
