! RUN: accfort -cuda -fsanitize=acc -emit=llvm %s -o - | filecheck %s
! A barrier is where the threads of a block take turns.
module reversal
contains
  attributes(global) subroutine reverse(a)
    real :: a(32)
    real, shared :: s(32)
    ! CHECK: call {{.*}}@accfort_check_turn
    ! CHECK: call {{.*}}@accfort_check_access
    ! CHECK: call {{.*}}@accfort_check_turn
    ! CHECK: call {{.*}}@accfort_check_access
    s(threadIdx%x) = a(threadIdx%x)
    call syncthreads()
    a(threadIdx%x) = s(33 - threadIdx%x)
  end subroutine
end module
