! RUN: accfort -emit=gpu %s -o - | filecheck %s
! A total goes through the warp, the block, and a second kernel; no atomic makes its order vary.

! CHECK-LABEL: role(site)
! CHECK: gpu.resident_blocks
! CHECK: fir.runtime temporary
! CHECK: gpu.launch_func
! CHECK: gpu.launch_func {{.*}}total0
! CHECK-LABEL: func.func @in_kernel.line{{.*}} role(kernel)
! CHECK: gpu.shuffle
! CHECK: gpu.shared
! CHECK: gpu.barrier
! CHECK-NOT: acc.atomic
! CHECK-LABEL: func.func @in_kernel.line{{.*}}.total0 role(kernel)
subroutine in_kernel(a, s)
  real :: a(1000)
  !$acc parallel loop reduction(+:s)
  do i = 1, 1000
    s = s + a(i)
  end do
end subroutine
