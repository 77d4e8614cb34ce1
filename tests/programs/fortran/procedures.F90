! Calls of every kind, derived types, and control flow.
! flags: -ffree-line-length-none -fcray-pointer -std=legacy
#include "records.h"
module shapes
  implicit none
  type :: vector
    real :: x = 1, y = 2
  contains
    procedure, non_overridable :: length
    procedure, nopass :: origin
    procedure, pass(v) :: scaled
    generic :: operator(*) => scaled
  end type
  type, extends(vector) :: particle
    integer :: ids(3) = [1, 2, 3]
    type(particle), pointer :: next => null()
  end type
  type :: counted
    integer :: value = 0, copies = 0
  end type
  interface operator(+)
    module procedure plus
  end interface
  interface operator(.dot.)
    module procedure dot
  end interface
  interface assignment(=)
    module procedure count_copy
  end interface
  interface vector
    module procedure diagonal
  end interface
contains
  real function length(v)
    class(vector), intent(in) :: v
    length = hypot(v%x, v%y)
  end function
  type(vector) function origin()
    origin = vector(0, 0)
  end function
  type(vector) function scaled(factor, v)
    real, intent(in) :: factor
    class(vector), intent(in) :: v
    scaled = vector(factor * v%x, factor * v%y)
  end function
  elemental type(vector) function plus(a, b)
    type(vector), intent(in) :: a, b
    plus = vector(a%x + b%y, a%y + b%x)
  end function
  real function dot(a, b)
    type(vector), intent(in) :: a, b
    dot = a%x * b%x + a%y * b%y
  end function
  type(vector) function diagonal(n)
    integer, intent(in) :: n
    diagonal%x = n
  end function
  elemental subroutine count_copy(to, from)
    type(counted), intent(inout) :: to
    type(counted), intent(in) :: from
    to%value = from%value
    to%copies = from%copies + 1
  end subroutine
end module

module subject
  use records
  use shapes
  implicit none
  interface twice
    module procedure twice_integer, twice_reals
  end interface
contains
  subroutine cases(n)
    !$acc routine seq
    integer, intent(in) :: n
    call derived(n)
    call arguments(n)
    call branches(n)
    call storage(n)
  end subroutine

  subroutine derived(n)
    integer :: n
    type(vector) :: v, w(n)
    type(particle), target :: p, q
    type(particle), pointer :: cursor
    type(counted) :: c(n)
    type :: holder
      type(counted) :: inner
      integer :: other = 4
    end type
    type(holder) :: h, g
    v = 2.0 * vector(n) + v%origin()
    w = w + v
    w = w + w(1)
    p%vector = v
    p%ids(2:) = p%ids(:2)
    q = particle(y=5, ids=n, next=p)
    R((/v%length(), p%length(), w(2)%length(), v .dot. w(n), w%x, q%x, q%next%y/))
    cursor => q
    do while (associated(cursor))
      R(cursor%ids)
      cursor => cursor%next
    end do
    call reset(w(2:))
    R(w%y)
    c%value = [4, 5, 6]
    c(2:) = c(:2)
    c(1) = c(1)
    R((/c%value, c%copies/))
    h%inner%value = n
    g = h
    R((/g%inner%value, g%inner%copies, g%other/))
  end subroutine

  subroutine reset(v)
    type(vector), intent(out) :: v(:)
    v(1)%y = v(1)%y * 2
  end subroutine

  subroutine arguments(n)
    integer :: n, k, a(4, n), i
    integer, target :: t(4)
    integer, pointer :: p(:), s
    a = reshape([(i, i = 1, 4 * n)], [4, n])
    k = n
    call by_value(k, vector(3, 4))
    R((/k, twice(n), int(twice((/1.0, 2.0/))), fibonacci(4 * n), ramp(n), ramp(n - 5), outer(a(:2, 1), a(1, :))/))
    call maybe(n)
    call maybe(n, list=a(2, :))
    call maybe(list=a(:, 2), k=k, n=2, copy=n + 1)
    nullify(p)
    call maybe(n, list=p)
    call flat(a(2, 2), n)
    call flat(a(::2, :), 2 * n)
    call flat(a(4:1:-1, n), 4)
    R(a)
    t = 0
    p => middle(t)
    p = n
    s => last(t)
    s = last(t) + 8
    R((/t, lbound(p), middle(t) + 1/))
    k = 0
    do i = 1, n
      call accumulate(i)
    end do
    i = 1
    R(k)
    R(nested(2))
    R(calls())
    R((/ramp(calls() - 11), 0/))
    R(calls())
    R(bounded((/1, 5, 9/), high=n))
    R(bounded(a(1, :), a(2, :) - 9))
  contains
    subroutine accumulate(step)
      integer :: step
      k = k + step * a(1, i)
    end subroutine
    recursive integer function nested(depth) result(total)
      integer :: depth
      total = n
      if (depth > 0) total = nested(depth - 1) + t(2)
      call accumulate(0)
    end function
  end subroutine

  integer function calls()
    integer :: so_far = 10
    so_far = 11 + mod(so_far - 10, 3)  ! in step, whether or not the host shares it
    calls = so_far
  end function

  elemental integer function bounded(x, low, high)
    integer, intent(in) :: x
    integer, intent(in), optional :: low, high
    bounded = x
    if (present(low)) bounded = max(bounded, low)
    if (present(high)) bounded = min(bounded, high)
  end function

  subroutine by_value(k, v)
    integer, value :: k
    type(vector), value :: v
    integer :: sized(k)
    k = k + 1
    v%x = k
    R((/v%x, v%y, real(size(sized))/))
  end subroutine

  subroutine maybe(n, k, list, copy)
    integer :: n
    integer, optional :: k, list(:)
    integer, optional, value :: copy
    L((/present(k), present(list), present(copy)/))
    if (present(copy)) R(copy)
    call handed_on(k, list)
  end subroutine

  subroutine handed_on(k, list)
    integer, optional :: k, list(2)
    if (present(k)) R(k)
    if (present(list)) list = list(2:1:-1)
  end subroutine

  subroutine flat(x, n)
    integer :: n, x(0:*)
    x(1:n - 1) = x(:n - 2) + 1
  end subroutine

  integer function twice_integer(k)
    integer :: k
    twice_integer = 2 * k
  end function
  function twice_reals(x) result(y)
    real :: x(:), y(size(x))
    y = 2 * x
  end function
  recursive integer function fibonacci(k) result(f)
    integer, intent(in) :: k
    f = k
    if (k < 2) return
    f = fibonacci(k - 1) + fibonacci(k - 2)
  end function
  function ramp(k)
    integer :: k, ramp(-1:k), i
    ramp = [(i, i = -1, k)]
  end function
  function outer(a, b)
    integer :: a(:), b(0:), outer(size(a), ubound(b, 1) + 1)
    outer = spread(a, 2, size(b)) * spread(b, 1, size(a))
  end function
  function middle(t) result(p)
    integer, target :: t(:)
    integer, pointer :: p(:)
    p(0:) => t(2:3)
  end function

  function last(t)
    integer, target :: t(:)
    integer, pointer :: last
    last => t(size(t))
  end function

  subroutine branches(n)
    integer :: n, i, j, k, square, m
    integer(1) :: small
    square(m) = m * m + n
    k = 0
    rows: do i = 1, 9
      do j = 9, 1, -n
        if (j == i) cycle rows
        if (i > 2 * n) exit rows
        k = k + square(square(j))
      end do
    end do rows
    R((/i, j, k/))
    do small = 120, 126, int(n - 2, 1)
      k = k + small
    end do
    do 10 i = n, 1
    do 10 j = 1, 2
10  k = 0
    do 30 i = -1, 4
      go to (20, 30), i
      if (i) 20, 25, 30
20    k = k + 1
25    k = k * 2
30  continue
40  k = k / n
    if (k > 50) go to 40
    R((/i, k/))
    do i = -2, 6
      choice: select case (i)
      case (:-1, 5)
        k = k + 1
      case default
        if (i == 4) exit choice
        k = k * 2
      case (1:2)
        block
          integer :: own(i), k
          own = n
          k = sum(own)
          if (k > n) cycle
          R(k)
        end block
      end select choice
      select case (k > 40)
      case (.true.)
        R(-k)
      end select
    end do
    do
      k = k - 7
      if (k < 0) exit
    end do
    R((/i, k/))
  end subroutine

  subroutine storage(n)
    integer :: n, whole(6), tail(2), view(2, *), bits
    real :: number
    pointer (address, view)
    equivalence (whole(5), tail), (bits, number)
    integer :: primes(3)
    data primes /2, 3, 5/
    whole = n
    tail = primes(2:)
    whole(4:5) = tail
    number = n
    address = loc(whole(2))
    view(:, 2) = whole(:2) + 1
    R((/whole, bits/))
  end subroutine
end module
#include "compare.h"
