! RUN: accfort -cuda -emit=acc %s -o in.mlir
! RUN: accfort-opt --passes=cuf-warp-steps in.mlir | filecheck %s

! CHECK-LABEL: @{{.*}}exchanges
! CHECK: gpu.sync_warp
attributes(global) subroutine exchanges(a)
  real :: a(64)
  real, shared, volatile :: s(64)
  integer :: t
  t = threadIdx%x
  s(t) = a(t)
  call syncthreads()
  if (t <= 32) then
    s(t) = s(t) + s(t + 32)
    s(t) = s(t) + s(t + 16)
  end if
  a(t) = s(t)
end subroutine

! Only volatile data is taken to pass between lanes.
! CHECK-LABEL: @{{.*}}not_volatile
! CHECK-NOT: gpu.sync_warp
attributes(global) subroutine not_volatile(a)
  real :: a(64)
  real, shared :: s(64)
  integer :: t
  t = threadIdx%x
  s(t) = a(t)
  a(t) = 2 * s(t)
end subroutine
