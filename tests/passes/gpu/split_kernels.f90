! RUN: accfort -emit=gpu %s -o - | filecheck %s

! The site runs the outer loop, and fetches the condition that only the device has.
! CHECK-LABEL: role(site)
! CHECK: fir.do_loop
! CHECK: gpu.launch_func
! CHECK: fir.runtime fetch
! CHECK: fir.if
! CHECK: gpu.launch_func
subroutine steps(a)
  real :: a(100)
  !$acc kernels present(a)
  do k = 1, 5
    if (a(1) > 0) a = a * 2
  end do
  !$acc end kernels
end subroutine

! A loop that is left by a jump stays on the device, in one gang.
! CHECK-LABEL: role(site)
! CHECK-NOT: fetch
! CHECK: gpu.launch_func {{.*}} grid(%c1{{[.0-9]*}}, %c1{{[.0-9]*}}, %c1{{[.0-9]*}})
! CHECK-NOT: gpu.launch_func
! CHECK: gpu.module
subroutine until(a)
  real :: a(100)
  !$acc kernels present(a)
  do while (a(1) < 9)
    a = a * 2
  end do
  !$acc end kernels
end subroutine
