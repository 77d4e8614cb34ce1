! RUN: accfort -emit=gpu %s -o - | filecheck %s

! Only what no thread writes may stay `noalias`.
! CHECK-LABEL: func.func @dependent.line{{.*}} role(kernel) private noalias(1) block
! CHECK: fir.loop
! CHECK: gpu.barrier
subroutine dependent(a, b)
  real :: a(100), b(100)
  !$acc parallel num_gangs(1)
  !$acc loop vector
  do i = 1, 100
    a(i) = 1
    if (b(i) > 0) a(i) = 2
  end do
  a(1) = a(100)
  !$acc end parallel
end subroutine

! CHECK-LABEL: func.func @unrelated.line{{.*}} role(kernel)
! CHECK-NOT: gpu.barrier
subroutine unrelated(a, b)
  real :: a(100), b(100)
  !$acc parallel num_gangs(1)
  !$acc loop vector
  do i = 1, 100
    a(i) = 1
  end do
  b(1) = 0
  !$acc end parallel
end subroutine

! CHECK-LABEL: func.func @in_a_worker.line{{.*}} role(kernel)
! CHECK-NOT: gpu.barrier
! CHECK: gpu.sync_warp
! CHECK-NOT: gpu.barrier
subroutine in_a_worker(a)
  real :: a(100, 8)
  !$acc parallel loop gang worker
  do j = 1, 8
    !$acc loop vector
    do i = 1, 100
      a(i, j) = 1
    end do
    a(1, j) = a(100, j)
  end do
end subroutine
