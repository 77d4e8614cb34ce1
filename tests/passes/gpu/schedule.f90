! RUN: accfort -emit=mapped %s -o in.mlir
! RUN: accfort-opt --passes=acc-outline,dead-stores,gpu-schedule in.mlir | filecheck %s

! The index of the first subscript goes last, and so to threadIdx.x.
! CHECK-LABEL: func.func @by_rows.line{{.*}} role(kernel)
! CHECK: acc.loop gang vector {{.*}} uppers(%c20, %c100)
subroutine by_rows(a)
  real :: a(100, 20)
  !$acc parallel loop collapse(2)
  do i = 1, 100
    do j = 1, 20
      a(i, j) = 0
    end do
  end do
end subroutine

! CHECK-LABEL: func.func @only_gang.line{{.*}} role(kernel)
! CHECK: acc.loop gang vector
subroutine only_gang(a)
  real :: a(100)
  !$acc parallel loop gang
  do i = 1, 100
    a(i) = 0
  end do
end subroutine

! Lanes would all use the gang's one work array.
! CHECK-LABEL: func.func @work_array.line{{.*}} role(kernel)
! CHECK: acc.loop gang mode
subroutine work_array(a)
  real :: a(100), work(2)
  !$acc parallel private(work)
  !$acc loop gang
  do i = 1, 100
    work(1) = i
    a(i) = work(1)
  end do
  !$acc end parallel
end subroutine
