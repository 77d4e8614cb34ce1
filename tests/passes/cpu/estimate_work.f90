! RUN: accfort -emit=mapped %s -o in.mlir
! RUN: accfort-opt --passes=acc-outline,cpu-materialize,cpu-estimate-work in.mlir | filecheck %s
! A launch says how much it has to do, where its trip count can be had beforehand.
subroutine launches(a, n, counts)
  real :: a(n)
  integer :: counts(2)
  ! CHECK: [[N:%[0-9]+]] = fir.load
  ! CHECK: fir.convert [[N]] : i64
  ! CHECK: acc.launch {{.*}} automatic(1) work(%{{[0-9]+}})
  !$acc parallel loop
  do i = 1, n
    a(i) = 0
  end do
  ! CHECK: acc.launch {{.*}} automatic(1){{( loc.*)?$}}
  !$acc parallel loop
  do i = 1, counts(1)
    a(i) = 0
  end do
  ! CHECK: acc.launch {{.*}} numGangs({{[^)]*}}){{( loc.*)?$}}
  !$acc parallel loop num_gangs(2)
  do i = 1, n
    a(i) = 0
  end do
end subroutine

! Light loops cost alike, so that neighbours get the same threads.
subroutine light(x, y, n)
  real :: x(n), y(n)
  ! CHECK: arith.constant 1.75
  ! CHECK: acc.launch
  !$acc parallel loop
  do i = 1, n
    x(i) = 0
  end do
  ! CHECK: arith.constant 1.75
  ! CHECK: acc.launch
  !$acc parallel loop
  do i = 1, n
    y(i) = 2 * y(i) + 3 * x(i)
  end do
end subroutine
