! RUN: accfort -cuda -emit=gpu %s -o gpu.mlir
! RUN: accfort-opt --passes=simt-thread-loops,simt-thread-lanes gpu.mlir | filecheck %s

! CHECK-LABEL: role(kernel) {{.*}}wholeBlock
! CHECK: fir.rebox {{.*}}unitStride
! The loop over the levels is around one over the threads.
! CHECK: fir.do_loop %c2
! CHECK: fir.do_loop {{.*}} independent
! CHECK: arith.mulf
attributes(global) subroutine sweep(a, n)
  real :: a(:, :)
  integer, value :: n
  i = (blockIdx%x - 1) * blockDim%x + threadIdx%x
  do k = 2, n
    a(i, k) = a(i, k) * a(i, k - 1)
  end do
end subroutine
