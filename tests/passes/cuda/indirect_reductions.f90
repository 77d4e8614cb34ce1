! RUN: accfort -cuda -emit=mapped %s -o - | filecheck %s
! A total in a component or a pointer's target is a reduction, or else is updated atomically.
! CHECK: warning: this loop runs on one thread, since all would assign and read the one 'sums%last'
! CHECK-DAG: acc.reduction {{.*}} name("sums%mass")
! CHECK-DAG: acc.reduction {{.*}} name("p") {{.*}}operator(max)
! CHECK: acc.loop
! CHECK: acc.atomic.update
! CHECK-NOT: acc.atomic.update
subroutine totals(sums, each, p, n)
  type budget
    real :: mass, heat, last
  end type
  type(budget), device :: sums, each(n)
  real, device, pointer :: p
  real, device :: bins(n - 5)
  !$cuf kernel do <<<*, *>>>
  do i = 1, n
    sums%mass = sums%mass + each(i)%mass
    p = max(p, each(i)%mass)
    sums%last = i
    each(i)%heat = each(i)%heat + sums%heat + sums%last
    if (n > 5) bins(n - 5) = bins(n - 5) + 1
  end do
end subroutine
