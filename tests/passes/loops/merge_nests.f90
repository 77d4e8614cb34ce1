! RUN: accfort -emit=mapped %s -o in.mlir
! RUN: accfort-opt --passes=acc-outline,dead-stores,cpu-merge-nests in.mlir | filecheck %s
subroutine nests(a, n)
  real :: a(n, n)
  ! On a CPU, the levels that were asked for do not keep loops apart.
  ! CHECK: role(kernel)
  ! CHECK: acc.loop gang vector {{.*}} concurrent
  ! CHECK-NOT: acc.loop
  !$acc parallel loop gang
  do j = 1, n
    !$acc loop vector
    do i = 1, n
      a(i, j) = 0
    end do
  end do
  ! Another loop may count on each gang's rows.
  ! CHECK: role(kernel)
  ! CHECK-NOT: concurrent
  !$acc parallel
  !$acc loop gang
  do j = 1, n
    !$acc loop vector
    do i = 1, n
      a(i, j) = 0
    end do
  end do
  !$acc loop gang
  do j = 1, n
    a(1, j) = a(n, j)
  end do
  !$acc end parallel
end subroutine
