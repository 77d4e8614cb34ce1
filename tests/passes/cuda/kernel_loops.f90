! RUN: accfort -cuda -emit=mapped %s -o - | filecheck %s
! A kernel loop finds its reductions, and device data needs no clause.

! CHECK: warning: this loop runs on one thread, since each iteration needs the 'last' of the one
! CHECK: warning: 't' may be read before an iteration assigns it
! CHECK-NOT: warning

! CHECK-LABEL: func.func @totals role(host)
subroutine totals(a, m, n, s, top, z, stream)
  real, device :: a(n), top
  real, managed :: m(n)
  complex :: z
  integer(8) :: stream
  ! CHECK: [[STREAM:%[0-9]+]] = fir.host_value "stream"
  ! CHECK-DAG: acc.map_info {{.*}} name("s") {{.*}}mapFlags(to,from,reduction,implicit)
  ! CHECK-DAG: acc.map_info {{.*}} name("a") {{.*}}mapFlags(devptr,implicit)
  ! CHECK-DAG: acc.map_info {{.*}} name("m") {{.*}}mapFlags(devptr,implicit,managed_devptr)
  ! CHECK-DAG: acc.map_info {{.*}} name("top") {{.*}}mapFlags(devptr,implicit)
  ! CHECK: cuf.kernel {{.*}}numGangs(%c6{{[.0-9]*}}) vectorLength(%c64{{[.0-9]*}}){{.*}} stream([[STREAM]])
  ! CHECK-DAG: acc.reduction {{.*}} name("s")
  ! CHECK-DAG: acc.reduction {{.*}} name("top") {{.*}}operator(max)
  ! CHECK-DAG: acc.reduction {{.*}} name("z")
  ! CHECK: acc.loop {{.*}}gang vector mode(independent)
  !$cuf kernel do <<<(2, 3), 64, stream=stream>>>
  do i = 1, n
    s = s + a(i) * m(i)
    top = max(top, a(i))
    z = z - a(i)
  end do
end subroutine

! CHECK-LABEL: func.func @one_thread role(host)
subroutine one_thread(a)
  real, device :: a(9)
  ! CHECK: acc.loop {{.*}}mode(seq)
  !$cuf kernel do <<<1, 1>>>
  do i = 2, 9
    a(i) = a(i - 1)
  end do
end subroutine

! CHECK-LABEL: func.func @scalars role(host)
subroutine scalars(a, found, last)
  real, device :: a(9)
  ! CHECK: acc.map_info {{.*}} name("last") {{.*}}mapFlags(to,from,implicit)
  ! CHECK: acc.loop {{.*}}mode(seq)
  !$cuf kernel do
  do i = 1, 9
    last = 2 * last + i
  end do
  ! CHECK: acc.map_info {{.*}} name("found") {{.*}}mapFlags(to,from,implicit)
  ! CHECK: acc.firstprivate {{.*}} name("t")
  ! CHECK: acc.loop {{.*}}gang vector mode(independent)
  !$cuf kernel do
  do i = 1, 9
    if (a(i) > 0) found = 1
    if (i > 2) t = a(i)
    if (i > 3) a(i) = t
  end do
end subroutine

! A clause cannot move what is on the device already.
! CHECK-LABEL: func.func @in_clauses role(host)
subroutine in_clauses(a, m)
  real, device :: a(9)
  real, managed :: m(9)
  ! CHECK: acc.map_info {{.*}} name("a") {{.*}}mapFlags(devptr)
  ! CHECK: acc.map_info {{.*}} name("m") {{.*}}mapFlags(to,from,managed_devptr)
  !$acc serial copy(a, m)
  a = m
  !$acc end serial
end subroutine
