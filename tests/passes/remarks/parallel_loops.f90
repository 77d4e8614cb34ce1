! checks: schedule
! Loops in `kernels` that the dependence analysis must prove independent.

subroutine stencils(n, m, u, v, w)
  integer :: n, m, i, j, k
  real :: u(0:n + 1, 0:m + 1), v(:, :), w(n, m, 3)
  !$acc kernels
  do j = 1, m  ! REMARK "parallel: gang$"
    do i = 1, n  ! REMARK "parallel: vector$"
      v(i, j) = u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1)
    end do
  end do
  do i = n, 1, -1  ! REMARK "parallel: gang, vector$"
    u(i, 0) = u(i, 1)
    u(i, m + 1) = u(i, m)
  end do
  do k = 1, 3  ! REMARK "parallel: gang$"
    do j = 1, m  ! REMARK "parallel: within one thread"
      do i = 1, n  ! REMARK "parallel: vector$"
        w(i, j, k) = 2 * w(i, j, k)
      end do
    end do
  end do
  !$acc end kernels
end subroutine

subroutine subscripts(n, shift, a, b, map)
  integer :: n, shift, map(n), i, k
  real :: a(4 * n), b(n, 2)
  !$acc kernels
  do i = 2, n, 2  ! REMARK "parallel"
    a(i) = a(i - 1) + a(i + 1)
  end do
  do i = 1, n  ! REMARK "parallel"
    a(2 * i) = a(2 * i + 1)
  end do
  do i = 1, n  ! REMARK "parallel"
    a(i + shift) = a(shift + i) + 1
  end do
  do i = 1, n  ! REMARK "parallel"
    k = n + 1 - i
    a(k) = a(k) * 2
  end do
  do i = 2, n  ! REMARK "parallel"
    b(i, 1) = b(i - 1, 2)
  end do
  do i = 1, n  ! REMARK "parallel"
    b(i, 1) = a(map(i))
  end do
  !$acc end kernels
end subroutine

subroutine one_direction_only(n, a)
  integer :: n, i, j
  real :: a(n, n)
  !$acc kernels
  do j = 2, n  ! REMARK "sequential: .* 'a'"
    do i = 1, n  ! REMARK "parallel: gang, vector"
      a(i, j) = a(i, j - 1)
    end do
  end do
  do j = 1, n  ! REMARK "parallel: gang, vector"
    do i = 2, n  ! REMARK "sequential: .* 'a'"
      a(i, j) = a(i - 1, j)
    end do
  end do
  !$acc end kernels
end subroutine

subroutine array_syntax(n, a, b, c, s)
  integer :: n, i
  real :: a(n, n), b(n, n), c(n), s
  !$acc kernels
  a = b + 1  ! REMARK "parallel: gang, vector, collapse.2."
  c(2:n) = c(1:n - 1)  ! REMARK "parallel: gang, vector" "parallel: gang, vector"
  where (b > 0) a = sqrt(b)  ! REMARK "parallel: gang, vector"
  s = sum(c)  ! REMARK "parallel: gang, vector; implicit reduction"
  forall (i = 1:n) c(i) = a(i, i)  ! REMARK "parallel: gang, vector"
  do concurrent (i = 1:n)  ! REMARK "parallel: gang, vector"
    c(i) = 0
  end do
  !$acc end kernels
end subroutine

subroutine reductions(n, a, k, s, t, bits, flag)
  integer :: n, k(n), bits, i, j
  real :: a(n, n), s, t
  logical :: flag
  !$acc kernels
  do i = 1, n  ! REMARK "parallel.*reduction.\+:s.; implicit reduction.\*:t."
    s = a(i, 1) + s - a(i, 2)
    t = t * a(i, 1)
  end do
  do j = 1, n  ! REMARK "parallel: gang; implicit reduction.max:s."
    do i = 1, n  ! REMARK "parallel: vector; implicit reduction.max:s."
      s = max(s, abs(a(i, j)))
    end do
  end do
  do i = 1, n  ! REMARK "parallel.*reduction.max:s.; implicit reduction.min:t."
    if (abs(a(i, 1)) > s) s = abs(a(i, 1))
    if (t >= a(i, 2)) t = a(i, 2)
  end do
  do i = 1, n  ! REMARK "parallel.*reduction.ieor:bits.; implicit reduction..or.:flag."
    bits = ieor(bits, k(i))
    flag = flag .or. k(i) < 0
  end do
  do i = 1, n  ! REMARK "parallel.*reduction.\+:bits."
    if (k(i) > 0) bits = bits + 1
  end do
  do j = 1, n  ! REMARK "parallel: gang$"
    t = 0
    do i = 1, n  ! REMARK "parallel: vector; implicit reduction.\+:t."
      t = t + a(i, j)
    end do
    a(1, j) = t
  end do
  !$acc end kernels
end subroutine

subroutine temporaries(n, a, b, h)
  integer :: n, i, h(10)
  real :: a(n), b(n), t, work(3)
  !$acc kernels
  do i = 1, n  ! REMARK "parallel"
    t = a(i)
    a(i) = b(i)
    b(i) = t
  end do
  do i = 1, n  ! REMARK "parallel"
    if (a(i) < 0) cycle
    t = sqrt(a(i))
    b(i) = t
  end do
  !$acc loop private(work)  ! REMARK "parallel"
  do i = 1, n
    work = a(i)
    b(i) = sum(work)
  end do
  do i = 1, n  ! REMARK "parallel"
    block
      real :: own(2)
      own = [a(i), b(i)]
      b(i) = maxval(own)
    end block
  end do
  do i = 1, n  ! REMARK "parallel"
    !$acc atomic
    h(int(a(i))) = h(int(a(i))) + 1
  end do
  !$acc end kernels
end subroutine

module meshes
  type point
    real :: x, y
  end type
  type mesh
    real, allocatable :: old(:), new(:)
    real, pointer :: view(:)
  end type
  type column
    real, allocatable :: level(:)
  end type
  real :: gravity, field(100)
  !$acc declare create(gravity, field)
contains
  pure real function weight(x)
    !$acc routine seq
    real, intent(in) :: x
    weight = gravity * x
  end function

  ! No intents and no `pure`: the body tells.
  subroutine twice(x, y)
    !$acc routine seq
    y = 2 * x
  end subroutine

  subroutine settle(c)
    !$acc routine seq
    type(column) :: c
    c%level(1) = 0
  end subroutine

  subroutine clear(v)
    !$acc routine seq
    real :: v(:)
    v = 0
  end subroutine

  subroutine components(n, points, grid, columns, p)
    type(point) :: points(n)
    type(mesh) :: grid
    type(column), allocatable :: columns(:)
    real, pointer :: p(:)
    !$acc kernels
    do i = 2, n  ! REMARK "parallel"
      points(i)%x = points(i - 1)%y
    end do
    do i = 2, n  ! REMARK "parallel"
      grid%new(i) = grid%old(i - 1)
    end do
    do i = 1, n  ! REMARK "parallel"
      grid%view(i) = grid%view(i) + 1
    end do
    do i = 1, n  ! REMARK "parallel"
      p(i) = p(i) + points(i)%x
    end do
    do i = 1, n  ! REMARK "parallel"
      columns(i)%level(1) = columns(i)%level(2)
    end do
    do i = 1, n  ! REMARK "parallel"
      call settle(columns(i))
    end do
    !$acc end kernels
  end subroutine

  subroutine calls(n, a, b, p)
    real :: a(n), b(n, n)
    real, pointer :: p(:)
    !$acc kernels
    do i = 1, n  ! REMARK "parallel"
      field(i) = weight(field(i))
    end do
    do i = 1, n  ! REMARK "parallel"
      p(i) = weight(p(i))
    end do
    do i = 1, n  ! REMARK "parallel"
      call twice(a(i), t)
      call twice(t, a(i))
    end do
    do j = 1, n  ! REMARK "parallel"
      call clear(b(:, j))
    end do
    !$acc end kernels
  end subroutine
end module

subroutine pointers_of_two_types(rate, kinds, n)
  real, pointer :: rate(:)
  integer, pointer :: kinds(:)
  !$acc kernels
  do i = 1, n  ! REMARK "loop is parallel"
    rate(i) = kinds(i + 1)
  end do
  !$acc end kernels
end subroutine

! An update of one element, or a recurrence, that may never run leaves the user's word standing.
subroutine switched_off(a, t, n, forced)
  real :: a(n, n), t(n, n)
  logical :: forced, is_first
  logical, parameter :: debug = .false.
  !$acc parallel loop collapse(2)  ! REMARK "loop is parallel"
  do l = 1, n
    do i = 1, n
      if (debug) k = 2 * k + 1
      if (forced) t(i, 3) = t(i, 3) + 1
      is_first = l == 1
      if (is_first) t(i, 1) = t(i, 1) + 1
      a(i, l) = 2 * a(i, l)
    end do
  end do
end subroutine
