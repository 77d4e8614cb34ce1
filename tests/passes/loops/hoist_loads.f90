! RUN: accfort -emit=mapped %s -o in.mlir
! RUN: accfort-opt --passes=acc-outline,dead-stores,cpu-materialize,cpu-map-to-threads,cpu-hoist-loads,dead-code in.mlir | filecheck %s
subroutine guarded(a, grid, n)
  type :: constants
    real :: g
  end type
  type :: mesh
    real, allocatable :: h(:)
    type(constants), pointer :: planet
  end type
  type(mesh) :: grid
  real :: a(n)
  ! A descriptor can always be read. The target of a pointer cannot.
  ! CHECK: role(kernel)
  ! CHECK: fir.coordinate_of %grid, "h"
  ! CHECK: fir.do_loop {{.*}} independent
  ! CHECK-NOT: "h"
  ! CHECK: fir.if
  ! CHECK: "g"
  !$acc parallel loop
  do i = 1, n
    if (a(i) > 0) a(i) = grid%h(i) * grid%planet%g
  end do
end subroutine
