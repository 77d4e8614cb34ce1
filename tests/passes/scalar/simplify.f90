! RUN: accfort -emit=mapped %s -o in.mlir
! RUN: accfort-opt --passes=acc-outline,dead-stores,cpu-materialize,cpu-simplify,dead-code in.mlir | filecheck %s
subroutine columns(a, b, f, n, m)
  real :: a(n, m), b(n), f(n, 19), g(19, 100)
  ! CHECK: role(kernel)
  ! CHECK-NOT: fir.slice
  ! CHECK: fir.array_coor %a, %{{.*}}, %{{.*}} :
  !$acc parallel loop
  do i = 1, n
    b(i) = sum(a(i, :))
  end do
  ! The second loop over directions steps through memory, and is vectorized as it is.
  ! CHECK: role(kernel)
  ! CHECK: fir.do_loop {{.*}} unrolled
  ! CHECK-NOT: unrolled
  !$acc parallel loop
  do i = 1, n
    do l = 1, 19
      b(i) = b(i) + f(i, l)
    end do
    do l = 1, 19
      g(l, i) = 0
    end do
  end do
end subroutine
