! RUN: accfort -emit=mapped %s -o in.mlir
! RUN: accfort-opt --passes=acc-outline,dead-stores,cpu-materialize,cpu-map-to-threads,cpu-peel-edges in.mlir | filecheck %s
subroutine periodic(a, b, next, n)
  real :: a(n), b(n)
  integer :: next(n)
  ! CHECK: role(kernel)
  ! CHECK: fir.do_loop {{.*}} independent
  ! CHECK-NOT: arith.{{(remsi|maxsi)}}
  ! CHECK: fir.do_loop {{.*}} cold
  ! CHECK: arith.remsi
  !$acc parallel loop
  do i = 1, n
    b(i) = a(mod(i, n) + 1) + a(max(i - 1, 1))
  end do
  ! CHECK: role(kernel)
  ! CHECK-NOT: cold
  !$acc parallel loop
  do i = 1, n
    b(i) = a(max(next(i), 1))
  end do
end subroutine
