! RUN: accfort -emit=mapped %s -o in.mlir
! RUN: accfort-opt --passes=acc-outline,dead-stores in.mlir | filecheck %s
! An index that is only read as a value needs no memory. One that a later statement reads does.
subroutine indices(a, n)
  real :: a(n)
  ! CHECK: role(kernel)
  ! CHECK-NOT: acc.private
  ! CHECK-NOT: fir.store {{.*}} index
  !$acc parallel loop
  do i = 1, n
    a(i) = i
  end do
  ! CHECK: role(kernel)
  ! CHECK: fir.store {{.*}} index
  !$acc serial
  do i = 1, n
    if (a(i) > 3) exit
  end do
  a(1) = i
  !$acc end serial
end subroutine
