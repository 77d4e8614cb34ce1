! RUN: accfort -emit=mapped %s -o in.mlir
! RUN: accfort-opt --passes=acc-outline,cpu-materialize in.mlir | filecheck %s
! Copies become memory. Threads add their totals in order.
subroutine total(a, s)
  real :: a(100), work(3)
  ! CHECK-NOT: .recipe
  ! CHECK: role(kernel)
  ! CHECK: [[THREAD:%s[.0-9]*]] = fir.alloca name("s")
  ! CHECK: acc.compute_region
  ! CHECK: [[OWN:%s[.0-9]*]] = fir.alloca name("s")
  ! CHECK: acc.loop gang vector mode(independent)
  ! CHECK: fir.alloca name("work") : !fir.ref<!fir.array<3xf32>>
  ! CHECK: [[SUM:%[0-9]+]] = arith.addf {{.*}} reassoc
  ! CHECK-NEXT: fir.store [[SUM]], [[OWN]]
  ! CHECK: fir.store {{.*}}, [[THREAD]]
  ! CHECK: fir.runtime ordered_begin
  ! CHECK: fir.load [[THREAD]]
  ! CHECK: fir.runtime ordered_end
  ! CHECK-NOT: acc.reduction
  !$acc parallel loop private(work) reduction(+:s)
  do i = 1, 100
    work(1) = a(i)
    s = s + work(1)
  end do
end subroutine
