! RUN: accfort -emit=gpu %s -o - | filecheck %s
! Outside a worker loop the gang's first thread stores, and outside a vector loop the worker's.

! CHECK-LABEL: role(kernel)
! CHECK: gpu.thread_id y
! CHECK: gpu.thread_id x
! CHECK: [[THREAD:%[0-9]+]] = arith.addi
! CHECK: [[FIRST:%[0-9]+]] = arith.cmpi eq, [[THREAD]], %c0
! CHECK-NEXT: fir.if [[FIRST]]
! CHECK-NEXT: fir.store
! CHECK: fir.loop
! CHECK: [[LANE:%[0-9]+]] = gpu.thread_id x
! CHECK: [[OWN:%[0-9]+]] = arith.cmpi eq, [[LANE]], %c0
! CHECK-NEXT: fir.if [[OWN]]
! CHECK-NEXT: fir.store
subroutine once(a, b, c)
  real :: a(1), b(8), c(100, 8)
  !$acc parallel num_gangs(1)
  a(1) = 0
  !$acc loop worker
  do j = 1, 8
    b(j) = 0
    !$acc loop vector
    do i = 1, 100
      c(i, j) = 0
    end do
  end do
  !$acc end parallel
end subroutine
