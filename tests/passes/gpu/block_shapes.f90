! RUN: accfort -emit=gpu %s -o - | filecheck %s

! CHECK: role(kernel) {{.*}} block(128,1)
! CHECK: role(kernel) {{.*}} block(96,1)
! CHECK: role(kernel) {{.*}} block(32,6)
! CHECK: role(kernel) {{.*}} block(1,64)
! CHECK: role(kernel) {{.*}} block(1,1)
subroutine shapes(a)
  real :: a(100, 100)
  !$acc parallel loop
  do i = 1, 100
    a(i, 1) = 0
  end do
  !$acc parallel loop vector_length(70)
  do i = 1, 100
    a(i, 1) = 0
  end do
  !$acc parallel loop worker num_workers(6) vector_length(256)
  do j = 1, 100
    !$acc loop vector
    do i = 1, 100
      a(i, j) = 0
    end do
  end do
  !$acc parallel loop gang worker num_workers(40)
  do i = 1, 100
    a(i, 1) = 0
  end do
  !$acc serial
  a = 0
  !$acc end serial
end subroutine
