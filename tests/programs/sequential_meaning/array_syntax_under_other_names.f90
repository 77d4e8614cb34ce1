! Array syntax and forall read all before they store, whatever name the data is read under.
module reversal
  implicit none
  integer, parameter :: n = 200
  type :: link
    real :: value
    type(link), pointer :: before => null()
  end type
  type :: view
    real, pointer :: of(:) => null()
  end type
contains
  subroutine flip(x, y)
    real, target :: x(:), y(:)
    integer :: i
    !$acc kernels
    forall (i = 1:n) x(i) = y(n + 1 - i)
    !$acc end kernels
  end subroutine

  subroutine clear_behind_mask(x, y)
    real, target :: x(:), y(:)
    integer :: i
    !$acc serial
    forall (i = 2:n, y(i - 1) > 0) x(i) = 0
    !$acc end serial
  end subroutine

  elemental subroutine set(to, from)
    !$acc routine seq
    real, intent(out) :: to
    real, value :: from
    to = from
  end subroutine

  elemental type(link) function shifted(x)
    !$acc routine seq
    type(link), intent(in) :: x
    shifted%value = x%before%value
  end function

  subroutine shift_local(last)
    !$acc routine seq
    real, intent(out) :: last
    real :: own(4)
    own = [1, 2, 3, 4]
    own = element([4, 1, 2, 3])
    last = own(4)
  contains
    elemental real function element(k)
      integer, intent(in) :: k
      element = own(k)
    end function
  end subroutine
end module

program array_syntax_under_other_names
  use reversal
  implicit none
  real, target :: a(n)
  type(link), target :: chain(n)
  type(view) :: v
  real :: up(n), last
  integer :: i
  up = [(i, i = 1, n)]

  a = up
  call flip(a, a)
  if (any(a /= up(n:1:-1))) error stop 'target dummies'
  call clear_behind_mask(a, a)
  if (any(a(2:) /= 0)) error stop 'a mask'

  a = up
  v%of => a
  !$acc kernels
  forall (i = 1:n) a(i) = v%of(n + 1 - i)
  v%of(2:) = a(:n - 1)
  !$acc end kernels
  if (any(a(2:) /= up(n:2:-1))) error stop 'a component'

  a = up
  !$acc serial
  call set(a(2:), a(:n - 1))
  !$acc end serial
  if (any(a(2:) /= up(:n - 1))) error stop 'an elemental argument by value'

  chain%value = up
  do i = 2, n
    chain(i)%before => chain(i - 1)
  end do
  !$acc serial copyout(last)
  chain(2:) = shifted(chain(2:))
  call shift_local(last)
  !$acc end serial
  if (any(chain(2:)%value /= up(:n - 1))) error stop 'a pointer in an elemental argument'
  if (last /= 3) error stop 'a variable of the host'
  print '(a)', 'ok'
end program
