! RUN: accfort -emit=gpu %s -o gpu.mlir
! RUN: accfort-opt gpu.mlir | filecheck %s --check-prefix=BEFORE
! RUN: accfort-opt --passes=simt-settle-sums gpu.mlir | filecheck %s
! On simt the threads are the lanes, so each adds its own terms in order.
subroutine add_up(a, n, whole)
  real :: a(n), whole
  ! BEFORE: arith.addf {{.*}} reassoc
  ! CHECK: gpu.module
  ! CHECK-NOT: arith.addf {{.*}} reassoc
  !$acc parallel loop reduction(+:whole)
  do i = 1, n
    whole = whole + a(i)
  end do
end subroutine
