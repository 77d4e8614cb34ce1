! RUN: accfort -emit=mapped %s -o in.mlir
! RUN: accfort-opt --passes=acc-outline,dead-stores,gpu-last-values in.mlir | filecheck %s

! CHECK-LABEL: func.func @always.line{{.*}} role(kernel)
! CHECK: acc.loop private(
! CHECK: arith.cmpi eq
! CHECK: fir.if
! CHECK: fir.store %{{[0-9]+}}, %last
subroutine always(a, last)
  !$acc kernels
  do i = 1, 100
    last = 2 * i
  end do
  !$acc end kernels
end subroutine

! CHECK-LABEL: func.func @sometimes.line{{.*}} role(kernel)
! CHECK: acc.reduction {{.*}}latest
subroutine sometimes(a, last)
  real :: a(100)
  !$acc kernels
  do i = 1, 100
    if (a(i) > 0) last = i
  end do
  !$acc end kernels
end subroutine
