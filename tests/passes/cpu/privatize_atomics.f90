! RUN: accfort -emit=mapped %s -o in.mlir
! RUN: accfort-opt --passes=acc-outline,dead-stores,cpu-materialize,cpu-estimate-work,cpu-map-to-threads,cpu-privatize-atomics in.mlir | filecheck %s
! Only an array that the kernel does nothing else with gets a copy for each thread.
subroutine counting(bins, counts, n)
  integer :: bins(n), counts(50)
  ! CHECK: role(kernel)
  ! CHECK: fir.alloca : !fir.ref<!fir.array<50xi32>>
  ! CHECK: arith.addi {{.*}} reassoc wraps
  ! CHECK: acc.atomic.update
  ! CHECK: } otherwise {
  ! CHECK: acc.atomic.update
  !$acc parallel loop
  do i = 1, n
    !$acc atomic
    counts(bins(i)) = counts(bins(i)) + 1
  end do
  ! CHECK: role(kernel)
  ! CHECK-NOT: otherwise
  !$acc parallel loop
  do i = 1, n
    !$acc atomic
    counts(bins(i)) = counts(bins(i)) + 1
    bins(i) = counts(50)
  end do
  ! The sum may have several steps, and pass through another kind but not through a real.
  ! CHECK: role(kernel)
  ! CHECK: } otherwise {
  !$acc parallel loop
  do i = 1, n
    !$acc atomic
    counts(bins(i)) = counts(bins(i)) + 1_8 - i
  end do
  ! CHECK: role(kernel)
  ! CHECK-NOT: otherwise
  !$acc parallel loop
  do i = 1, n
    !$acc atomic
    counts(bins(i)) = counts(bins(i)) + 0.5
  end do
end subroutine
