! RUN: accfort -emit=mapped %s -o in.mlir
! RUN: accfort-opt --passes=acc-outline,dead-stores,cpu-materialize,cpu-order-loops in.mlir | filecheck %s
subroutine nests(a, b)
  real :: a(30, 20, 10), b(30, 20, 10)
  ! The loop over the first subscript goes innermost.
  ! CHECK: role(kernel)
  ! CHECK: acc.loop gang {{.*}} uppers(%c10{{[.0-9]*}}, %c20{{[.0-9]*}}, %c30{{[.0-9]*}})
  !$acc parallel loop collapse(3)
  do i = 1, 30
    do k = 1, 10
      do j = 1, 20
        a(i, j, k) = b(i, j, k)
      end do
    end do
  end do
  ! Two planes of b are in use, so gangs share slabs and planes.
  ! CHECK: role(kernel)
  ! CHECK: acc.loop gang mode(seq)
  ! CHECK: acc.loop vector
  !$acc parallel loop collapse(3)
  do k = 2, 10
    do j = 1, 20
      do i = 1, 30
        a(i, j, k) = b(i, j, k) - b(i, j, k - 1)
      end do
    end do
  end do
  ! Each array has another index first, so those two are tiled.
  ! CHECK: role(kernel)
  ! CHECK: acc.loop gang collapse(2) mode(independent)
  ! CHECK: acc.loop vector
  !$acc parallel loop collapse(2)
  do j = 1, 20
    do i = 1, 20
      a(i, j, 1) = b(j, i, 1)
    end do
  end do
end subroutine
