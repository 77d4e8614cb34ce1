! Each procedure works on the device's copy of its argument, which must be present.
module kernels
  implicit none
  type :: particle
    real(8) :: mass
    real :: x(2), y
  end type
  type :: bag
    integer :: count = 0
    real, allocatable :: items(:)
  end type
  type, extends(bag) :: sack
    real(8) :: weight = 5
  end type
  type :: solver
    real, pointer :: field(:, :) => null()
    procedure(bound), pointer, pass(self) :: chosen => null()
  contains
    procedure, pass(self) :: bound
    generic :: step => bound
  end type
  interface generic_bump
    module procedure bump, bump_integers
  end interface
  interface operator(.sum.)
    module procedure total
  end interface
  interface assignment(=)
    module procedure count_up
  end interface
contains
  subroutine bump(x, y)
    real, contiguous, intent(inout) :: x(:, :)
    real, contiguous, intent(inout), optional :: y(:, :)
    !$acc kernels present(x) async
    x = x + 1
    !$acc end kernels
    if (present(y)) then
      !$acc kernels present(y) async
      y = y + 1
      !$acc end kernels
    end if
    !$acc wait
  end subroutine

  subroutine bump_integers(k)
    integer, contiguous :: k(:)
    !$acc kernels copy(k)
    k = k + 1
    !$acc end kernels
  end subroutine

  subroutine bound(x, self)
    real, contiguous, intent(inout) :: x(:, :)
    class(solver), intent(in) :: self
    call bump(x)
  end subroutine

  real function total(x)
    real, contiguous, intent(in) :: x(:, :)
    real :: s
    !$acc kernels present(x)
    s = sum(x)
    !$acc end kernels
    total = s
  end function

  subroutine count_up(b, x)
    type(bag), intent(inout) :: b
    real, contiguous, intent(in) :: x(:, :)
    b%count = nint(total(x))
  end subroutine

  logical function bumped(x)
    real, contiguous :: x(:, :)
    call bump(x)
    bumped = .true.
  end function

  subroutine bump_explicit(n, x)
    integer, intent(in) :: n
    real :: x(n)
    call bump_assumed_size((n + 1)/2, x(1:n:2))
    call bump_assumed_size(n/2, x(2:n:2))
  end subroutine

  subroutine bump_assumed_size(n, x)
    integer, intent(in) :: n
    real :: x(*)
    integer :: i
    !$acc parallel loop present(x(:n))
    do i = 1, n
      x(i) = x(i) + 1
    end do
  end subroutine

  subroutine bump_any(x)
    real :: x(:)
    !$acc kernels
    x = x + 1
    !$acc end kernels
  end subroutine

  subroutine count_bags(b)
    type(bag), contiguous :: b(:)
    integer :: i
    !$acc parallel loop present(b)
    do i = 1, size(b)
      b(i)%count = b(i)%count + 1
    end do
  end subroutine

  pure subroutine shout(words)
    character(*), contiguous, intent(inout) :: words(:)
    words(:)(1:1) = '!'
  end subroutine
end module

subroutine external_bump(x)
  use kernels
  real, contiguous :: x(:, :)
  call bump(x)
end subroutine
