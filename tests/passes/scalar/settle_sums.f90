! RUN: accfort -emit=mapped %s -o in.mlir
! RUN: accfort-opt --passes=acc-outline,cpu-materialize,cpu-map-to-threads,cpu-settle-sums in.mlir | filecheck %s
! An unrolled sum is part of one element's value. Only the sum over the elements may be reordered.
subroutine rows(a, b, n, whole)
  real :: a(n, 3), b(n), whole, part
  ! CHECK: role(kernel)
  ! CHECK: arith.addf
  ! CHECK-NOT: reassoc
  ! CHECK: arith.mulf
  ! CHECK: arith.addf {{.*}} reassoc
  !$acc parallel loop private(part) reduction(+:whole)
  do i = 1, n
    part = 0
    !$acc loop vector reduction(+:part)
    do k = 1, 3
      part = part + a(i, k)
    end do
    b(i) = 2*part
    whole = whole + part
  end do
end subroutine
