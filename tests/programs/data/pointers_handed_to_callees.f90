! A callee gets the pointer itself, by host association or as a dummy, and may or may not assign it.
module pointers
  implicit none
  integer, pointer, protected :: guarded(:)
contains
  subroutine prepare
    allocate(guarded(4), source=5)
  end subroutine
  integer function element(p, i)
    !$acc routine seq
    integer, pointer, intent(in) :: p(:)
    integer, value :: i
    element = p(i)
  end function
  subroutine gather(p, b)
    integer, pointer, intent(in) :: p(:)
    integer :: b(4), i
    !$acc parallel loop
    do i = 1, 4
      b(i) = element(p, i) + element(guarded, i)
    end do
  end subroutine
end module

subroutine by_host_association
  use pointers
  implicit none
  integer, pointer :: v(:)
  integer, target :: a(6)
  integer :: b(4)
  allocate(v(4), source=1)
  !$acc serial copy(v)
  call fill
  !$acc end serial
  call gather(v, b)
  if (any(b /= 7) .or. size(v) /= 4) error stop 1
  deallocate(v)
  a = 3
  v => a
  !$acc serial copy(a)
  call narrow
  !$acc end serial
  if (.not. associated(v, a(2:3))) error stop 2
contains
  subroutine fill
    !$acc routine seq
    v = 2
  end subroutine
  subroutine narrow
    !$acc routine seq
    v => a(2:3)
  end subroutine
end subroutine

use pointers
call prepare
call by_host_association
print '(a)', 'ok'
end
