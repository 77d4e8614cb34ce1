subroutine NAME(case, n, m, z, ix, a, b, v, w, res)
  use legality_support
  implicit none
  integer, intent(in) :: case, n, m, z, ix(n, m)  ! z is zero
  real(8), intent(inout), target :: a(n, m), b(n, m), v(n), w(n)
  real(8), intent(inout) :: res
  real(8) :: s
  integer :: i, j, k
  select case (case)
  case (1)  ! what a private pointer leads to is not private
    block
      real(8), pointer :: p(:)
      DIRECTIVE(!$acc parallel loop private(p))
      do i = 1, n
        if (v(i) > 0) then
          p => b(i, :)
        else
          p => a(i, :)
        end if
        do j = 2, m
          p(j) = p(j-1) + j
        end do
      end do
    end block
  case (2)  ! nor when the pointer moves in an inner loop
    block
      real(8), pointer :: p
      DIRECTIVE(!$acc parallel loop private(p))
      do i = 1, n
        p => w(i)
        do j = 1, m
          p = p + a(i, j)
          if (a(i, j) > 8) p => v(i)
        end do
      end do
    end block
  case (3)  ! nor when it is a component
    block
      type(box) :: x
      DIRECTIVE(!$acc parallel loop private(x))
      do i = 1, n
        x%p => a(i, :)
        x%k = i
        do j = 1, m
          w(i) = mod(w(i), 9d0) + x%p(j) * x%k
        end do
      end do
    end block
  case (4)  ! a temporary of run-time size in an inner loop
    block
      real(8) :: q(m)
      DIRECTIVE(!$acc parallel loop private(q))
      do i = 1, n
        do k = 1, m
          q = ramp(m, a(i, k))
          w(i) = mod(w(i), 11d0) + q(k)
        end do
      end do
    end block
  case (5)  ! whose size follows that loop
    DIRECTIVE(!$acc parallel loop)
    do i = 1, n
      do k = 1, m
        w(i) = mod(w(i), 11d0) + sum(ramp(k, a(i, k)))
      end do
    end do
  case (6)  ! a packed copy in an inner loop
    DIRECTIVE(!$acc parallel loop)
    do i = 1, n
      do k = 1, m - 4 + z
        call col(3 + z, a(i, k:k+2+z), b(i, k:k+2+z))
      end do
    end do
  case (7)  ! a private array too large for more than one lane
    block
      real(8), allocatable :: q(:)
      allocate(q(900000))
      DIRECTIVE(!$acc parallel loop private(q))
      do i = 1, n
        do k = 1, size(q), 9000
          q(k) = k + i
        end do
        do j = 1, m
          b(i, j) = q(1 + 9000 * ix(i, j))
        end do
      end do
    end block
  case (8)  ! and one with room for a few
    block
      real(8) :: q(m*9000)
      DIRECTIVE(!$acc parallel loop private(q))
      do i = 1, n
        do k = 1, size(q), 900
          q(k) = k + i
        end do
        do j = 1, m
          b(i, j) = q(1 + 900 * ix(i, j))
        end do
      end do
    end block
  case (9)  ! whose size must not be worked out
    DIRECTIVE(!$acc parallel loop)
    do i = 1, n
      if (z > 0) then
        block
          real(8) :: q(m / z)
          do j = 1, m
            q(j) = a(i, j)
          end do
          w(i) = q(3)
        end block
      end if
    end do
  case (10)  ! tiles take turns at their gang's array
    block
      real(8) :: q(m)
      DIRECTIVE(!$acc parallel private(q))
      DIRECTIVE(!$acc loop gang tile(8))
      do i = 1, n
        do j = 1, m
          q(j) = a(i, j) + i
        end do
        do j = 1, m
          b(i, j) = q(m+1-j)
        end do
      end do
      DIRECTIVE(!$acc end parallel)
    end block
  case (11)  ! and so do the rows of a merged nest
    block
      real(8) :: q(m)
      DIRECTIVE(!$acc parallel private(q))
      DIRECTIVE(!$acc loop gang)
      do i = 1, n
        DIRECTIVE(!$acc loop vector)
        do j = 1, m
          q(j) = a(i, j)
          if (ix(i, j) > 3) q(j) = 1
          do k = 1, m
            q(j) = q(j) + a(i, k)
          end do
          b(i, j) = q(j)
        end do
      end do
      DIRECTIVE(!$acc end parallel)
    end block
  case (12)  ! and the iterations of a gang routine
    block
      real(8) :: q(m)
      DIRECTIVE(!$acc parallel private(q))
      call reverse_rows(n, m, a, b, q)
      DIRECTIVE(!$acc end parallel)
    end block
  case (13)  ! an inner loop that is never reached has a step of zero
    DIRECTIVE(!$acc parallel loop)
    do j = 1, z
      DIRECTIVE(!$acc loop)
      do i = 1, n, z
        b(i, j) = 1
      end do
    end do
  case (14)  ! or a bound behind a null pointer
    block
      type(box), pointer :: x
      nullify(x)
      DIRECTIVE(!$acc parallel loop)
      do j = 1, z
        DIRECTIVE(!$acc loop)
        do i = 1, x%k
          b(i, j) = 1
        end do
      end do
    end block
  case (15)  ! a last value where gangs take turns
    s = -1
    DIRECTIVE(!$acc kernels loop gang(static:4))
    do i = 1, n
      if (v(i) > 0) s = i
    end do
    res = s
  case (16)  ! from an inner loop that most threads never assign it in
    s = -1
    DIRECTIVE(!$acc kernels)
    do j = 1, m
      w(j) = 0
      do i = 1, n
        if (j == 3 .and. a(i, j) > 0) s = i
      end do
    end do
    DIRECTIVE(!$acc end kernels)
    res = s
  case (17)  ! from a callee that seldom assigns it
    s = -1
    DIRECTIVE(!$acc kernels)
    DIRECTIVE(!$acc loop independent)
    do i = 1, n
      call maybe(s, i == 5, v(i))
    end do
    DIRECTIVE(!$acc end kernels)
    res = s
  case (18)  ! a row that is read again is not streamed
    block
      type(pair) :: p
      real(8) :: q(4000)
      p%x = 1
      p%y = 2
      DIRECTIVE(!$acc parallel loop copy(p))
      do i = 1, 4000
        p%x(i) = i
        q(i) = p%x(i) + p%y(i)
      end do
      res = sum(q)
    end block
  case (19)  ! nor one that is written again
    block
      real(8) :: q(4000), u(4000)
      u = 3
      DIRECTIVE(!$acc parallel loop)
      do i = 1, 4000
        q(i) = i
        if (mod(i, 3) == 0) q(i:i) = u(i:i)
      end do
      res = sum(q)
    end block
  case (20)  ! the subscript that is not picked divides by zero
    DIRECTIVE(!$acc parallel loop private(k))
    do i = 1, n - 12
      k = 1
      if (v(i) > 100) k = i - 3
      w(i) = v(i + 10 / k)
    end do
  case (21)  ! a subscript is clamped at huge()
    block
      integer(8) :: i8, top
      top = huge(top) - z
      DIRECTIVE(!$acc parallel loop)
      do i8 = 2, n
        w(i8) = v(min(i8 - 1, top))
      end do
    end block
  case (22)  ! from below zero
    block
      integer(8) :: i8, top
      top = huge(top) - z
      DIRECTIVE(!$acc parallel loop)
      do i8 = 1, n
        w(i8) = v(min(i8 - 5, top) + 5)
      end do
    end block
  case (23)  ! a strided load follows a store that may reach it
    block
      real(8) :: x(2, n)
      x(1, :) = v
      x(2, :) = 5
      k = 2 + z
      DIRECTIVE(!$acc parallel loop)
      do i = 1, n
        s = x(1, i)
        x(k, i) = s + 1
        w(i) = x(2, i)
      end do
    end block
  case (24)  ! between two strided stores
    block
      real(8) :: x(2, n)
      x = 0
      k = 1 + z
      DIRECTIVE(!$acc parallel loop)
      do i = 1, n
        x(1, i) = v(i)
        w(i) = x(k, i)
        x(2, i) = 3
      end do
      res = sum(x)
    end block
  case (25)  ! the parts of a complex number are strided too
    block
      complex(8) :: x(n)
      x = (1, 2)
      k = z
      DIRECTIVE(!$acc parallel loop)
      do i = 1, n
        s = x(i)%re
        x(i+k)%im = v(i)
        w(i) = x(i)%im + s
      end do
    end block
  case (26)  ! and so are the components of private records
    block
      type(rec) :: r
      DIRECTIVE(!$acc parallel loop private(r))
      do i = 1, n
        r = rec()
        do j = 1, m
          r%c(mod(j, 3)+1) = r%u + a(i, j)
          r%u = mod(r%c(2), 5d0)
        end do
        w(i) = sum(r%c)
      end do
    end block
  case (27)  ! a wrapped subscript whose period ends beyond huge()
    block
      integer(8) :: i8
      DIRECTIVE(!$acc parallel loop)
      do i8 = huge(i8) - n, huge(i8) - 1
        w(huge(i8) - i8) = v(mod(i8, int(m, 8)) + 1)
      end do
    end block
  end select
end subroutine
