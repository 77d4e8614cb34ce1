! RUN: accfort -emit=mapped %s -o in.mlir
! RUN: accfort-opt --passes=acc-outline,dead-stores,cpu-materialize,cpu-map-to-threads,cpu-upwind-loads in.mlir | filecheck %s
subroutine donor_cell(f, q, u, n)
  real :: f(n), q(0:n), u(n)
  ! CHECK: role(kernel)
  ! CHECK: arith.opaque
  ! CHECK: fir.do_loop {{.*}} independent
  ! CHECK: arith.xori
  ! CHECK-COUNT-4: fir.result
  ! CHECK: arith.select {{.*}} : f32
  !$acc parallel loop private(m)
  do i = 1, n
    m = i
    if (u(i) > 0) m = i - 1
    f(i) = u(i) * q(m)
  end do
end subroutine
