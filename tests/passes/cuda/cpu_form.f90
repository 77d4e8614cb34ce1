! RUN: accfort -cuda -emit=mapped %s -o mapped.mlir
! RUN: accfort-opt --passes=acc-outline,cuf-cpu-form mapped.mlir | filecheck %s
! Kernels have no CPU form. A device procedure or a kernel loop has, unless it needs a GPU's threads.

module routines
contains
  ! CHECK-LABEL: func.func @{{.*}}_MOD_twice
  ! CHECK: arith.mulf
  attributes(device) real function twice(x)
    twice = 2 * x
  end function

  ! CHECK-LABEL: func.func @{{.*}}_MOD_me
  ! CHECK-NOT: gpu.thread_id
  ! CHECK: fir.runtime fail
  attributes(device) integer function me()
    me = threadIdx%x
  end function

  ! CHECK-NOT: cuda(global)
  ! CHECK: acc.launch @{{.*}}line{{.*}} automatic(1)
  ! CHECK-NOT: role(site)
  ! CHECK-NOT: cuda(global)
  attributes(global) subroutine kernel(a)
    a = twice(a) + me()
  end subroutine

  subroutine loop(a)
    real, device :: a(9)
    !$cuf kernel do <<<2, 32>>>
    do i = 1, 9
      a(i) = 0
    end do
    !$cuf kernel do
    do i = 1, 9
      a(i) = me()
    end do
  end subroutine
end module
