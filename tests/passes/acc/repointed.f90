! RUN: accfort -emit=mapped %s -o in.mlir
! RUN: accfort-opt --passes=acc-repointed in.mlir | filecheck %s
! CHECK: name("p") mapFlags(repointed)
! CHECK: acc.serial
subroutine variable(p, a)
  real, pointer :: p(:)
  real, target :: a(9)
  !$acc serial
  p => a
  !$acc end serial
end subroutine

! CHECK: name("links") mapFlags(repointed) members({{.*}}link.next
! CHECK: acc.serial
subroutine component(n)
  type :: link
    type(link), pointer :: next, back
  end type
  type(link), target :: links(n)
  !$acc serial
  links(1)%next => links(2)%back
  !$acc end serial
end subroutine

! Each iteration has a use of its own for the pointer, so no target is left for the host.
! CHECK-NOT: repointed)
subroutine scratch(a, b, n)
  real, target :: a(n), b(n)
  real, pointer :: p
  !$acc parallel loop copy(p)
  do i = 1, n
    p => a(i)
    b(i) = p
  end do
end subroutine
