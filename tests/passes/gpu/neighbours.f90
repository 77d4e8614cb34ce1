! RUN: accfort -emit=gpu %s -o - | filecheck %s

! CHECK-LABEL: role(kernel)
! CHECK: [[FIRST:%[0-9]+]] = fir.array_coor %u
! CHECK-NOT: fir.array_coor %u
! CHECK: fir.box_dims %u, 1, stride
! CHECK: fir.offset [[FIRST]]
! Here j and i have changed places, so it is no neighbour.
! CHECK: fir.array_coor %u
subroutine s(u, v, n)
  real :: u(n, n), v(n, n)
  !$acc parallel loop collapse(2)
  do j = 2, n - 1
    do i = 1, n
      v(i, j) = u(i, j - 1) + u(i, j + 1) + u(j, i)
    end do
  end do
end subroutine
