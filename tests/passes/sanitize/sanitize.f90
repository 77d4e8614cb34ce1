! RUN: accfort -fsanitize=acc -emit=llvm %s -o - | filecheck %s
! The runtime hears of the loop, of each iteration, and of each access before it is made.
subroutine twice(a, b, n)
  real :: a(n), b(n)
  ! CHECK: call {{.*}}@accfort_check_loop_begin
  ! CHECK: @accfort_check_clock
  ! CHECK: call {{.*}}@accfort_check_access
  !$acc parallel loop
  do i = 1, n
    a(i) = 2 * b(i)
  end do
end subroutine
