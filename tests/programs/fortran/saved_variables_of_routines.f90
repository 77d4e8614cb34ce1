! Where memory is shared, host calls and device calls of a routine use one saved variable.
module counters
  implicit none
contains
  integer function next()
    !$acc routine seq
    integer, save :: calls = 10
    calls = calls + 1
    block
      integer, save :: visits = 0
      visits = visits + 100
      next = calls + visits
    end block
  end function

  ! It has no directive, and the host calls it first.
  real function last_seen(k, x)
    integer, value :: k
    real, value :: x
    type :: history
      real :: seen(3) = -1
    end type
    type(history), save :: past
    real :: weights(0:1)
    data weights/1, 2/
    last_seen = past%seen(k)*weights(0)
    past%seen(k) = x
    weights(1) = x
  end function

  integer function remembered(new)
    !$acc routine seq
    integer, target, optional :: new(:)
    integer, pointer, save :: kept(:) => null()
    if (present(new)) kept => new
    remembered = 0
    if (associated(kept)) remembered = sum(kept)
  end function
end module

program saved_variables_of_routines
  use counters
  use openacc
  implicit none
  integer :: first, second, third, fourth, total
  integer, target :: numbers(3) = [1, 2, 3]
  real :: before, after
  logical :: is_shared
  is_shared = acc_get_property(0, acc_get_device_type(), acc_property_shared_memory_support) /= 0

  before = last_seen(2, 5.0)
  total = remembered(numbers)
  !$acc serial copyout(first, before, total)
  first = next()
  before = last_seen(2, 7.0)
  total = remembered()
  !$acc end serial
  second = next()
  !$acc serial copyout(third)
  third = next()
  !$acc end serial
  fourth = next()
  after = last_seen(2, 0.0)

  if (is_shared) then
    if (any([first, second, third, fourth] /= [111, 212, 313, 414])) error stop 'two counters'
    if (before /= 5 .or. after /= 7 .or. total /= 6) error stop 'two records or pointers'
  else
    if (any([first, second, third, fourth] /= [111, 111, 212, 212])) error stop 'one counter'
    if (before /= -1 .or. after /= 5 .or. total /= 0) error stop 'one record or pointer'
  end if
  print '(a)', 'ok'
end program
