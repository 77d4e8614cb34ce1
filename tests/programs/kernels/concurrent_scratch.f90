! Iterations of do concurrent may use one place as scratch space, whatever strides and pointers say.
! flags: -stdpar=multicore,simt
module scratch_forms
  implicit none
  integer, parameter :: n = 6000
contains
  subroutine rows(w, b, ld, m)
    integer :: w(*), b(n), ld, m, i, k
    !$acc data create(w(1:4 * n))
    do concurrent (i = 1:n)
      do k = 1, m
        w((i - 1) * ld + k) = i + k
      end do
      b(i) = sum(w((i - 1) * ld + 1:(i - 1) * ld + m)) - m * (m + 1) / 2 - (m - 1) * i
    end do
    !$acc end data
  end subroutine

  subroutine columns(w, b, ld)
    integer :: w(4 * n), b(n), ld, i
    do concurrent (i = 1:n)
      w(i:i + 2 * ld:ld) = [1, i, -1]
      b(i) = sum(w(i:i + 2 * ld:ld))
    end do
  end subroutine

  subroutine flattened(w, b, ld)
    integer :: w(4 * n), b(60, 100), ld, i, j, at
    do concurrent (j = 1:100, i = 1:60)
      at = i + ld * (j - 1)
      w(at) = i + 60 * (j - 1)
      w(at + 2 * n) = 1
      b(i, j) = w(at) * w(at + 2 * n)
    end do
  end subroutine

  subroutine pointers(u, v, b)
    integer, pointer :: u(:), v(:)
    integer :: b(n), i
    do concurrent (i = 1:n)
      u(i) = 3 * i
      v(i) = 2 * i
      b(i) = u(i) - v(i)
    end do
  end subroutine

  subroutine indirect(w, b, slot)
    integer :: w(4 * n), b(n), slot(n), i, k
    do concurrent (i = 1:n)
      w(slot(i)) = 0
      do k = 1, 2
        w(slot(i)) = w(slot(i)) + i
      end do
      b(i) = w(slot(i)) / 2
    end do
  end subroutine
end module

program concurrent_scratch
  use scratch_forms
  implicit none
  integer, target :: w(4 * n)
  integer, pointer :: u(:), v(:)
  integer :: b(n), i, ld
  w = 0
  do ld = 0, 4
    call rows(w, b, ld, 3)
    call expect('rows')
    call columns(w, b, merge(n, ld, ld == 0))
    call expect('columns')
    call flattened(w, b, 20 * ld)
    call expect('flattened')
    u => w(1:n)
    v => w(merge(n, ld, ld == 0) + 1:)
    !$acc data copy(w)
    call pointers(u, v, b)
    !$acc end data
    call expect('pointers')
    call indirect(w, b, [(mod(i, ld + 1) + 1, i = 1, n)])
    call expect('indirect')
  end do
  print '(a)', 'ok'
contains
  subroutine expect(what)
    character(*), intent(in) :: what
    integer :: k
    if (any(b /= [(k, k = 1, n)])) error stop what
    b = 0
  end subroutine
end program
