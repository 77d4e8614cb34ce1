! RUN: accfort -emit=acc %s -o in.mlir
! RUN: accfort-opt --passes=acc-implicit-private,acc-implicit-data in.mlir | filecheck %s
! The clauses that variables get when the user gives them none.

module kinds_of_data
  type pair
    real :: x, y
  end type
  type grid
    real, allocatable :: used(:), unused(:)
  end type
  real :: everywhere(4)
  !$acc declare create(everywhere)
end module

! CHECK-LABEL: func.func @by_category
subroutine by_category(a, t, x, c, p, h)
  use kinds_of_data
  real :: a(4), x
  type(pair) :: t
  character(2) :: c
  real, pointer :: p
  real, allocatable :: h
  ! CHECK-DAG: [[A:%[0-9]+]] = acc.copyin varPtr(%a) name("a") dataClause(acc_copy) implicit :
  ! CHECK-DAG: acc.copyin varPtr(%t) name("t") dataClause(acc_copy) implicit unmodified
  ! CHECK-DAG: acc.copyin varPtr(%c) name("c") dataClause(acc_copy) implicit
  ! CHECK-DAG: acc.copyin varPtr(%p) name("p") dataClause(acc_copy) implicit
  ! CHECK-DAG: acc.copyin varPtr(%h) name("h") dataClause(acc_copy) implicit
  ! CHECK: [[X:%[0-9]+]] = acc.firstprivate varPtr(%x) name("x") dataClause(acc_firstprivate) implicit
  ! CHECK-NEXT: acc.parallel firstprivate([[X]]) dataOperands(
  ! CHECK: fir.load [[X]]
  ! CHECK: fir.array_coor [[A]]
  ! CHECK: acc.copyout accPtr([[A]]) varPtr(%a) name("a") dataClause(acc_copy) implicit
  !$acc parallel
  a(1) = t%x + x + p + h + ichar(c(1:1))
  !$acc end parallel
end subroutine

! CHECK-LABEL: func.func @scalars
subroutine scalars(x)
  ! CHECK: [[X:%[0-9]+]] = acc.firstprivate varPtr(%x)
  ! CHECK-NEXT: acc.serial firstprivate([[X]]) source
  !$acc serial
  x = x + 1
  !$acc end serial
  ! CHECK: [[X:%[0-9]+]] = acc.copyin varPtr(%x.1) name("x") dataClause(acc_copy) implicit
  ! CHECK-NEXT: acc.kernels dataOperands([[X]])
  ! CHECK: acc.copyout accPtr([[X]])
  !$acc kernels
  x = x + 1
  !$acc end kernels
  ! An atomic scalar is shared, or each gang would count for itself.
  ! CHECK: acc.copyin varPtr(%x.2) name("x") dataClause(acc_copy) implicit
  !$acc parallel
  !$acc atomic
  x = x + 1
  !$acc end parallel
end subroutine

! The nearest default clause counts, a data construct's too. It leaves scalars alone.
! CHECK-LABEL: func.func @default_present
subroutine default_present(a, b, x)
  real :: a(4), b(4)
  ! CHECK: [[A:%[0-9]+]] = acc.present varPtr(%a) name("a") dataClause(acc_present) implicit
  ! CHECK: acc.firstprivate varPtr(%x)
  ! CHECK: acc.delete accPtr([[A]]) name("a") dataClause(acc_present) implicit
  !$acc parallel default(present)
  a(1) = x
  !$acc end parallel
  ! CHECK: acc.data
  ! CHECK: acc.copyin varPtr(%x.1)
  ! CHECK: acc.present varPtr(%a.1)
  !$acc data copy(b) default(present)
  !$acc kernels
  a(1) = x
  !$acc end kernels
  !$acc end data
  ! CHECK: acc.data
  ! CHECK: acc.present varPtr(%a.2)
  !$acc data copy(b) default(none)
  !$acc serial default(present)
  a(1) = 0
  !$acc end serial
  !$acc end data
end subroutine

! What a visible clause names is only looked up, scalars included.
! CHECK-LABEL: func.func @visible_clauses
subroutine visible_clauses(a, x, b, d)
  use kinds_of_data
  real :: a(4), b(4), d(4)
  ! CHECK: acc.data
  ! CHECK-DAG: acc.present {{.*}} name("x") dataClause(acc_present) implicit
  ! CHECK-DAG: acc.present {{.*}} name("everywhere") dataClause(acc_present) implicit
  ! CHECK-DAG: acc.nocreate {{.*}} name("b") dataClause(acc_no_create) implicit
  ! CHECK-DAG: acc.deviceptr {{.*}} name("d") dataClause(acc_deviceptr) implicit
  ! CHECK-DAG: acc.present {{.*}} name("a") dataClause(acc_present) implicit
  ! CHECK: acc.parallel dataOperands
  !$acc data copy(a, x) no_create(b) deviceptr(d)
  !$acc parallel default(none)
  a(1) = x + everywhere(1) + b(1) + d(1)
  !$acc end parallel
  !$acc end data
end subroutine

! Loop indices, and variables that only private clauses use, need no data even under default(none).
! CHECK-LABEL: func.func @nothing_to_map
subroutine nothing_to_map(work)
  real :: work(4)
  ! CHECK-NOT: acc.copyin
  ! CHECK-NOT: acc.firstprivate
  ! CHECK: acc.parallel source
  ! CHECK: acc.private varPtr(%j) name("j") dataClause(acc_private) implicit
  ! CHECK-NOT: acc.copyout
  !$acc parallel default(none)
  !$acc loop private(work)
  do i = 1, 8
    do j = 1, 4
      work(j) = i
    end do
  end do
  !$acc end parallel
end subroutine

! CHECK-LABEL: func.func @reductions
subroutine reductions(s, t)
  ! CHECK: [[S:%[0-9]+]] = acc.copyin varPtr(%s) name("s") dataClause(acc_reduction) implicit
  ! CHECK-NEXT: acc.reduction varPtr([[S]])
  ! CHECK: acc.copyout accPtr([[S]]) varPtr(%s)
  !$acc parallel reduction(+:s) default(none)
  s = s + 1
  !$acc end parallel
  ! CHECK: [[T:%[0-9]+]] = acc.copyin varPtr(%t) name("t") dataClause(acc_reduction) implicit
  ! CHECK-NEXT: acc.parallel dataOperands([[T]])
  ! CHECK: acc.reduction varPtr([[T]])
  ! CHECK: acc.copyout accPtr([[T]]) varPtr(%t)
  !$acc parallel loop reduction(+:t) default(none)
  do i = 1, 8
    t = t + i
  end do
end subroutine

! A record in no clause brings along the members that the region names.
! CHECK-LABEL: func.func @members
subroutine members(g)
  use kinds_of_data
  type(grid) :: g
  ! CHECK: acc.copyin varPtr(%g) name("g") dataClause(acc_copy) implicit
  ! CHECK: acc.copyin varPtr(%g_used) name("g%used") dataClause(acc_copy) implicit
  ! CHECK-NOT: unused
  !$acc serial
  g%used(1) = 0
  !$acc end serial
end subroutine

! Asking for an array's shape, as the bounds of a section do, is no use of its data.
! CHECK-LABEL: func.func @only_in_clauses
subroutine only_in_clauses(work, bins, n)
  real :: work(:), bins(:)
  ! CHECK-NOT: varPtr(%work)
  ! CHECK: acc.copyin varPtr(%bins) bounds({{.*}}) name("bins") dataClause(acc_reduction) implicit
  ! CHECK-NOT: varPtr(%work)
  ! CHECK: acc.parallel
  !$acc parallel loop reduction(+:bins(2:3)) default(none) firstprivate(n)
  do i = 1, n
    !$acc loop private(work(1:i))
    do j = 1, n
      work(1) = j
    end do
    bins(2) = bins(2) + 1
  end do
end subroutine
