! RUN: accfort -emit=mapped %s -o in.mlir
! RUN: accfort-opt --passes=acc-outline,dead-stores,gpu-merge-nests in.mlir | filecheck %s

! CHECK-LABEL: func.func @tight.line{{.*}} role(kernel)
! CHECK: acc.loop gang vector
! CHECK-NEXT: ^(%{{[0-9]+}}: i32, %{{[0-9]+}}: i32, %{{[0-9]+}}: i32):
! CHECK-NOT: acc.loop
subroutine tight(a, n)
  real :: a(n, n, n)
  !$acc kernels
  do k = 1, n
    do j = 1, n
      do i = 1, n
        a(i, j, k) = 0
      end do
    end do
  end do
  !$acc end kernels
end subroutine

! CHECK-LABEL: func.func @triangle.line{{.*}} role(kernel)
! CHECK: acc.loop gang mode
! CHECK: acc.loop vector mode
subroutine triangle(a, n)
  real :: a(n, n)
  !$acc kernels
  do j = 1, n
    do i = 1, j
      a(i, j) = 0
    end do
  end do
  !$acc end kernels
end subroutine
