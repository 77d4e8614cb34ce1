! RUN: accfort -emit=mapped %s -o in.mlir
! RUN: accfort-opt --passes=acc-outline,dead-stores,cpu-materialize,cpu-estimate-work,cpu-map-to-threads,cpu-streaming in.mlir | filecheck %s
! What a kernel also reads is in the cache anyway.
subroutine outputs(a, b, n)
  real :: a(n), b(n)
  ! CHECK: role(kernel)
  ! CHECK: acc.exceeds_cache
  ! CHECK: fir.copy {{.*}} streaming
  ! CHECK: fir.stream_fence
  !$acc parallel loop
  do i = 1, n
    a(i) = 2 * b(i)
  end do
  ! CHECK: role(kernel)
  ! CHECK-NOT: fir.copy
  !$acc parallel loop
  do i = 1, n
    a(i) = a(i) + b(i)
  end do
end subroutine

subroutine stencil(a, b, n)
  real :: a(n, n), b(n, n)
  ! CHECK: role(kernel)
  ! CHECK-COUNT-1: fir.runtime prefetch
  ! CHECK-NOT: prefetch
  !$acc parallel loop collapse(2)
  do j = 2, n - 1
    do i = 1, n
      a(i, j) = b(i, j - 1) + b(i, j + 1)
    end do
  end do
end subroutine
