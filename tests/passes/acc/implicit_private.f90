! RUN: accfort -emit=acc %s -o in.mlir
! RUN: accfort-opt --passes=acc-implicit-private in.mlir | filecheck %s
! A scalar that a parallel loop assigns before it reads is private to the iteration.

! CHECK-LABEL: func.func @temporary
subroutine temporary(a, carried)
  real :: a(100)
  ! CHECK: [[T:%[0-9]+]] = acc.private varPtr(%t) name("t") dataClause(acc_private) implicit
  ! CHECK-NOT: acc.private
  ! CHECK: acc.loop private({{.*}}, [[T]]) lowers
  ! CHECK: fir.store {{.*}}, [[T]]
  !$acc parallel loop
  do i = 1, 100
    t = a(i) + carried
    carried = t
  end do
end subroutine

! CHECK-LABEL: func.func @left_shared
subroutine left_shared(a, named, later)
  real :: a(100), named, later
  ! CHECK-NOT: acc.private varPtr({{.*}}) name("{{(named|later)}}")
  !$acc parallel copy(named)
  !$acc loop
  do i = 1, 100
    named = a(i)
    later = named
  end do
  a(1) = later
  !$acc end parallel
end subroutine

! `kernels` copies scalars out, and one that the loop never reads is a result.
! CHECK-LABEL: func.func @flag
subroutine flag(a, found)
  real :: a(100)
  logical :: found
  ! CHECK-NOT: acc.private varPtr(%found)
  ! CHECK: acc.private varPtr(%t)
  ! CHECK-NOT: acc.private varPtr(%found)
  !$acc kernels loop independent
  do i = 1, 100
    t = a(i)
    if (t < 0) found = .true.
  end do
end subroutine

! CHECK-LABEL: func.func @only_read
subroutine only_read(a, k)
  real :: a(100)
  ! CHECK: [[K:%[0-9]+]] = acc.firstprivate varPtr(%k)
  ! CHECK: acc.loop private({{%[0-9]+}}) firstprivate([[K]])
  !$acc parallel loop private(k)
  do i = 1, 100
    a(i) = k
  end do
end subroutine
