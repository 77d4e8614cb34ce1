! RUN: accfort -emit=gpu %s -o - | filecheck %s
! Gang dimensions 3, 2 and 1 are the grid's z, y and x; workers are the block's y, and lanes its x.

! CHECK-LABEL: func.func @levels.line{{.*}} role(kernel)
! CHECK: gpu.block_id z
! CHECK: fir.loop
! CHECK: gpu.block_id y
! CHECK: fir.loop
! CHECK: gpu.thread_id y
! CHECK: gpu.block_id x
! CHECK: fir.loop
! CHECK: gpu.thread_id x
! CHECK: fir.loop
subroutine levels(a)
  real :: a(9, 9, 9, 9)
  !$acc parallel loop gang(dim:3) num_gangs(2, 2, 2)
  do l = 1, 9
    !$acc loop gang(dim:2)
    do k = 1, 9
      !$acc loop gang worker
      do j = 1, 9
        !$acc loop vector
        do i = 1, 9
          a(i, j, k, l) = 0
        end do
      end do
    end do
  end do
end subroutine

! CHECK-LABEL: func.func @collapsed.line{{.*}} role(kernel)
! CHECK: arith.divsi
! CHECK: fir.loop
! CHECK-NOT: arith.{{divsi|remsi}}
subroutine collapsed(a, n)
  real :: a(n, n)
  !$acc parallel loop collapse(2) num_gangs(4)
  do j = 1, n
    do i = 1, n
      a(i, j) = 0
    end do
  end do
end subroutine
