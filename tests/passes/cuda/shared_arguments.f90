! RUN: accfort -cuda -emit=mapped %s -o - | filecheck %s
! Where threads wait for one another, an argument may change under the routine's feet.

! CHECK-DAG: func.func @{{.*}}_MOD_alone noalias(0) cuda(device)
! CHECK-DAG: func.func @{{.*}}_MOD_waits cuda(device)
! CHECK-DAG: func.func @{{.*}}_MOD_calls_waiting private cuda(global)
! CHECK-DAG: func.func @{{.*}}_MOD_calls_unseen private cuda(global)
module routines
  interface
    attributes(device) subroutine unseen
    end subroutine
  end interface
contains
  attributes(device) subroutine alone(a)
    a = threadIdx%x
  end subroutine

  attributes(device) subroutine waits(a)
    call syncthreads
    a = 1
  end subroutine

  attributes(global) subroutine calls_waiting(a)
    call waits(a)
  end subroutine

  attributes(global) subroutine calls_unseen(a)
    call unseen
    a = 1
  end subroutine
end module
