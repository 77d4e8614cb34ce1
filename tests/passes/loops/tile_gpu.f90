! RUN: accfort -Minfo -emit=gpu %s -o - | filecheck %s

! Gangs take the tiles, and lanes the 32 by 4 elements of each.
! CHECK-DAG: on a GPU: gang, collapse(2)
! CHECK-DAG: on a GPU: vector(128), collapse(2)
subroutine turn(a, b, n)
  real :: a(n, n), b(n, n)
  !$acc parallel loop tile(32, 4)
  do j = 1, n
    do i = 1, n
      a(i, j) = b(j, i)
    end do
  end do
end subroutine
