! RUN: accfort -emit=mapped %s -o in.mlir
! RUN: accfort-opt --passes=acc-outline,cpu-fork-loops in.mlir | filecheck %s
! One thread runs a `kernels` region, and launches each gang loop where it stood.
subroutine two_loops(a)
  real :: a(100)
  ! CHECK: acc.compute_region {{.*}}construct(kernels)
  ! CHECK-NOT: acc.loop
  ! CHECK: acc.launch @[[FIRST:[^ ]+loop0]] arguments({{.*}}) automatic(1)
  ! CHECK: acc.loop mode(seq)
  ! CHECK: acc.launch @[[SECOND:[^ ]+loop1]] arguments({{.*}}) numGangs(%c3{{[.0-9]*}})
  ! CHECK: func.func @[[FIRST]] role(kernel)
  ! CHECK: acc.loop {{.*}}gang
  ! CHECK: func.func @[[SECOND]] role(kernel)
  ! CHECK: acc.loop {{.*}}gang
  !$acc kernels
  do i = 1, 100
    a(i) = i
  end do
  do i = 2, 100
    a(i) = a(i - 1) + a(i)
  end do
  !$acc loop gang(3)
  do i = 1, 100
    a(i) = -a(i)
  end do
  !$acc end kernels
end subroutine
