! RUN: accfort -Ofast -emit=llvm %s | filecheck %s
! Fast math takes its liberties in the IR, so LLVM is given none outside a sum.
real(8) function quotients(a, b, c)
  !$acc routine seq
  real(8), value :: a, b, c
  ! CHECK-LABEL: routine_quotients
  ! CHECK-NOT: reassoc
  ! CHECK: fdiv double 1.000000e+00,
  ! CHECK-NOT: fdiv
  ! CHECK-NOT: reassoc
  ! CHECK: ret double
  quotients = a/c + b/c + a/3
end function

real(8) function running(a, n)
  !$acc routine seq
  real(8) :: a(n)
  ! CHECK-LABEL: routine_running
  ! CHECK-NOT: reassoc
  ! CHECK: ret double
  running = 0
  do i = 1, n
    running = running + a(i)
    a(i) = running
  end do
end function

real(8) function plain_sum(a, n)
  !$acc routine seq
  real(8) :: a(n)
  ! CHECK-LABEL: routine_plain_sum
  ! CHECK: fadd reassoc
  plain_sum = sum(a)
end function
