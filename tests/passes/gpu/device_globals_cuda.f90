! RUN: accfort -cuda -emit=gpu %s -o - | filecheck %s
! The rules of device_globals.mlir, from source.

! CHECK: gpu.module
module state
  type :: node
    integer :: key = 7
    type(node), pointer :: next => null()
  end type
  type :: tree
    type(node) :: root
  end type
  type :: cell
    real :: x
  end type
  type :: on_host
    real :: x
  end type
  ! Registered variables are there though no device code names them, and the host's are not.
  ! CHECK-NEXT: acc.global @__state_MOD_forest {{.*}} dataClause(cuf_device)
  ! CHECK-NEXT: acc.global @__state_MOD_gain {{.*}} dataClause(cuf_device)
  ! CHECK-NEXT: acc.global @__state_MOD_shared_count {{.*}} dataClause(cuf_managed)
  type(tree), device, allocatable :: forest(:)
  real, constant :: gain
  integer, managed :: shared_count
  type(on_host) :: plain
contains
  ! CHECK-NEXT: fir.global @saved.visit.calls
  ! CHECK-NEXT: fir.global @constant.{{[0-9]+}}, !fir.array<3xi32>
  attributes(device) subroutine visit(cells, n)
    type(cell) :: cells(n)
    integer, save :: calls
    integer, parameter :: hop(3) = [1, 5, 2]
    calls = calls + 1
    cells(n)%x = hop(calls)
  end subroutine
end module

! A descriptor brings those of its components, round a cycle.
! CHECK-NEXT: fir.type_info @type.state.tree, {{.*}} size(16)
! CHECK-NEXT: fir.dt_component "root" offset(0) extent(1) derived(@type.state.node)
! CHECK-NEXT: }
! CHECK-NEXT: fir.type_info @type.state.node, {{.*}} size(16)
! CHECK-NEXT: fir.dt_component "next" offset(8) descriptorSize(8) derived(@type.state.node)
! CHECK-NEXT: }
! CHECK-NEXT: fir.type_info @type.state.cell, {{.*}} size(4)
! CHECK-NOT: fir.type_info
