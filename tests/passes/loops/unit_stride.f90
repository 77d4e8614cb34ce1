! RUN: accfort -emit=mapped %s -o in.mlir
! RUN: accfort-opt --passes=acc-outline,cpu-materialize,cpu-map-to-threads,cpu-unit-stride in.mlir | filecheck %s
! Only an array that may have gaps makes a loop be compiled twice.
subroutine strides(a, b)
  real :: a(:)
  real, contiguous :: b(:)
  ! CHECK: role(kernel)
  ! CHECK: fir.box_dims [[A:%[0-9]+]], 0, stride
  ! CHECK: fir.if
  ! CHECK-NEXT: fir.rebox [[A]] unitStride
  ! CHECK: fir.do_loop {{.*}} reported
  ! CHECK: } otherwise {
  ! CHECK: fir.do_loop {{.*}} cold
  !$acc parallel loop
  do i = 1, 100
    a(i) = 0
  end do
  ! CHECK: role(kernel)
  ! CHECK-NOT: unitStride
  !$acc parallel loop
  do i = 1, 100
    b(i) = 0
  end do
end subroutine
