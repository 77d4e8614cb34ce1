! RUN: accfort -emit=mapped %s -o in.mlir
! RUN: accfort-opt --passes=acc-outline,cpu-fewer-gangs in.mlir | filecheck %s
subroutine gangs(a, n, m)
  real :: a(n)
  ! CHECK: acc.launch {{.*}} numGangs({{.*}}) automatic(1)
  !$acc parallel loop num_gangs(4096)
  do i = 1, n
    t = a(i)
    a(i) = t * t
  end do
  ! Each gang counts itself.
  ! CHECK-NOT: automatic
  !$acc parallel num_gangs(4096) reduction(+:m)
  m = m + 1
  !$acc end parallel
  !$acc parallel loop gang num_gangs(4096) reduction(+:m)
  do i = 1, n
    m = 1
  end do
  ! With a gang for each iteration, each starts from the host's value.
  !$acc parallel loop gang num_gangs(n) firstprivate(m)
  do i = 1, n
    m = m * 2 + i
    a(i) = m
  end do
end subroutine
