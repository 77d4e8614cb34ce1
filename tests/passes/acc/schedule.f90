! RUN: accfort -emit=mapped %s -o - | filecheck %s
! A loop that the compiler proves parallel gets the clauses that keep its scalars' meaning.
subroutine scalars(a, total, always, sometimes)
  real :: a(100)
  ! CHECK-DAG: acc.reduction {{.*}} name("total") dataClause(acc_reduction) implicit
  ! CHECK-DAG: acc.firstprivate {{.*}} name("always") {{.*}} last(always)
  ! CHECK-DAG: acc.firstprivate {{.*}} name("sometimes") {{.*}} last(sometimes)
  ! CHECK: acc.loop {{.*}} gang vector mode(independent)
  ! CHECK: acc.loop mode(seq)
  !$acc kernels
  do i = 1, 100
    total = total + a(i)
    always = a(i)
    if (a(i) > 0) sometimes = a(i)
  end do
  do i = 2, 100
    a(i) = a(i - 1)
  end do
  !$acc end kernels
end subroutine
