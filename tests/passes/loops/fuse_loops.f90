! RUN: accfort -emit=mapped %s -o in.mlir
! RUN: accfort-opt --passes=acc-outline,dead-stores,cpu-fuse-loops in.mlir | filecheck %s
! The second loop joins the first. The third reads a neighbour, and the fourth has other bounds.
subroutine neighbours(a, b, c, n)
  real :: a(n), b(n), c(n)
  ! CHECK: role(kernel)
  ! CHECK: acc.loop gang
  ! CHECK-NOT: acc.loop
  ! CHECK: fir.array_coor %a
  ! CHECK-NOT: acc.loop
  ! CHECK: fir.array_coor %b
  ! CHECK: acc.loop gang
  ! CHECK: acc.loop gang
  ! CHECK-NOT: acc.loop
  !$acc kernels
  do i = 2, n
    a(i) = 1
  end do
  do i = 2, n
    b(i) = a(i)
  end do
  do i = 2, n
    c(i) = b(i - 1)
  end do
  do i = 1, n
    c(i) = 2 * c(i)
  end do
  !$acc end kernels
end subroutine
