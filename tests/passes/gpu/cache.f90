! RUN: accfort -emit=gpu %s -o - | filecheck %s

! CHECK-LABEL: func.func @read_only.line{{.*}} role(kernel)
! CHECK: gpu.shared {{.*}}144
! CHECK: gpu.barrier
! CHECK: arith.select
subroutine read_only(a, b)
  real :: a(0:1025), b(1024)
  !$acc parallel loop gang
  do k = 1, 1024, 32
    !$acc cache(a(k - 1:k + 32))
    !$acc loop vector
    do i = k, k + 31
      b(i) = a(i - 1) + a(i + 1)
    end do
  end do
end subroutine

! CHECK-LABEL: func.func @changed.line{{.*}} role(kernel)
! CHECK-NOT: gpu.shared
subroutine changed(a)
  real :: a(1024)
  !$acc parallel loop gang
  do k = 1, 1024, 32
    !$acc cache(a(k:k + 31))
    !$acc loop vector
    do i = k, k + 31
      a(i) = 2 * a(i)
    end do
  end do
end subroutine
