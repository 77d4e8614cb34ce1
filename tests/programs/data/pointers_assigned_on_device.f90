! A pointer keeps the target that device code gave it, in later regions and on the host.
module chains
  implicit none
  type :: node
    integer :: value
    type(node), pointer :: next => null()
  end type
  type :: state
    real, pointer :: now(:) => null(), before(:) => null()
  end type
  real, pointer :: window(:) => null()
  !$acc declare create(window)
contains
  subroutine narrow
    !$acc routine seq
    window => window(2:)
  end subroutine

  subroutine aim(p, a)
    !$acc routine seq
    real, pointer :: p(:)
    real, target :: a(:)
    p => a(2:6:2)
  end subroutine

  subroutine swap(s)
    !$acc routine seq
    type(state), intent(inout) :: s
    real, pointer :: kept(:)
    kept => s%now
    s%now => s%before
    s%before => kept
  end subroutine
end module

program pointers_assigned_on_device
  use chains
  use openacc
  implicit none
  integer, parameter :: n = 100
  real, target :: x(n), y(0:n - 1), table(4, n)
  real, pointer :: old(:), new(:), kept(:), level(:), best
  type(node), target :: nodes(n)
  type(state) :: s
  integer :: i, step, first

  x = 0; y = 0
  old => x; new => y(:)
  !$acc kernels copy(x, y)
  do step = 1, 3
    do i = 1, n
      new(i) = old(i) + 1
    end do
    kept => old; old => new; new => kept
  end do
  !$acc end kernels
  if (any(old /= 3) .or. .not. associated(new, x)) error stop 'swapped in kernels'

  !$acc parallel async(1)
  kept => old; old => new; new => kept
  !$acc end parallel
  !$acc wait
  if (any(new /= 3) .or. .not. associated(old, x)) error stop 'swapped on a queue'

  level => x
  !$acc enter data copyin(x, y)
  !$acc enter data create(level)
  !$acc serial
  level => y
  !$acc end serial
  !$acc serial copyout(first)
  first = lbound(level, 1)
  level(0) = 7
  !$acc end serial
  !$acc exit data delete(level)
  !$acc exit data copyout(x, y)
  if (first /= 0 .or. y(0) /= 7) error stop 'from one region to the next'
  if (acc_get_property(0, acc_device_current, acc_property_shared_memory_support) == 0) then
    if (acc_is_present(x) .or. acc_is_present(y)) error stop 'a reference was left'
  end if

  !$acc serial
  call aim(level, x)
  nullify(old)
  !$acc end serial
  if (associated(old) .or. .not. associated(level, x(2:6:2))) error stop 'by a callee'

  table = 0
  table(3, 71) = 1
  !$acc kernels
  do i = 1, n
    if (table(3, i) > 0) best => table(3, i)
  end do
  !$acc end kernels
  if (.not. associated(best, table(3, 71))) error stop 'by one iteration'
  !$acc parallel loop
  do i = 1, n
    if (table(3, i) > 0) best => table(4, i)
  end do
  if (.not. associated(best, table(4, 71))) error stop 'by one iteration of parallel'

  nodes%value = [(i, i = 1, n)]
  !$acc data copy(nodes)
  !$acc parallel loop
  do i = 1, n - 1
    nodes(i)%next => nodes(i + 1)
  end do
  !$acc serial
  nodes(1)%value = nodes(1)%next%next%value
  !$acc end serial
  !$acc end data
  if (nodes(1)%value /= 3 .or. associated(nodes(n)%next)) error stop 'links on the device'
  if (.not. all([(associated(nodes(i)%next, nodes(i + 1)), i = 1, n - 1)])) error stop 'links'

  x = 1; y = 2
  s%now => x; s%before => y
  !$acc serial
  call swap(s)
  s%now(5) = 9
  !$acc end serial
  if (.not. associated(s%now, y) .or. y(5) /= 9) error stop 'components of an implicit copy'
  !$acc enter data copyin(s, s%now, s%before)
  !$acc serial present(s)
  call swap(s)
  !$acc end serial
  !$acc parallel loop
  do i = 1, n
    s%now(i) = 4
  end do
  !$acc exit data copyout(s%now, s%before, s)
  if (.not. associated(s%now, x) .or. any(x /= 4)) error stop 'components of a present record'

  !$acc serial
  s = state(x(2:3), y)
  !$acc end serial
  if (.not. associated(s%now, x(2:3))) error stop 'a whole record'

  x = [(i, i = 1, n)]
  !$acc data copyin(x)
  !$acc serial copyout(first)
  window => x
  call narrow
  first = int(window(1))
  !$acc end serial
  nullify(window)
  !$acc serial
  if (.not. associated(window)) window => x(2:)
  call narrow
  !$acc end serial
  !$acc serial copy(first)
  first = 10 * first + int(window(1))
  !$acc end serial
  !$acc end data
  if (first /= 23) error stop 'a module variable, in regions and in a routine'
  print '(a)', 'ok'
end program
