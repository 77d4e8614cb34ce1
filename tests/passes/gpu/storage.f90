! RUN: accfort -emit=gpu %s -o - | filecheck %s
! A gang's array is in shared memory if it fits, else in memory that the site reserves. A routine
! has no site, and uses the heap.

! CHECK: role(site)
! CHECK-NOT: temporary
! CHECK: role(site)
! CHECK: fir.runtime temporary
! CHECK: gpu.module

! CHECK-LABEL: func.func @{{.*}}automatic_
! CHECK: gpu.malloc
! CHECK: gpu.free
subroutine automatic(n, x)
  !$acc routine seq
  real :: work(n)
  work = x
  x = sum(work)
end subroutine

! CHECK-LABEL: func.func @small.line{{.*}} role(kernel)
! CHECK: gpu.shared {{.*}}400
subroutine small(a, n)
  real :: a(9, 9), work(100)
  !$acc parallel loop gang private(work)
  do j = 1, 9
    !$acc loop vector
    do i = 1, 9
      work(i) = i
    end do
    a(1, j) = work(j)
  end do
end subroutine

! CHECK-LABEL: func.func @large.line{{.*}} role(kernel)
! CHECK-NOT: gpu.shared
! CHECK-NOT: gpu.malloc
subroutine large(a, n)
  real :: a(9, 9), work(100000)
  !$acc parallel loop gang private(work)
  do j = 1, 9
    !$acc loop vector
    do i = 1, 9
      work(i) = i
    end do
    a(1, j) = work(j)
  end do
end subroutine
