! All of a gang's lanes see what is stored through a pointer to the gang's private data.
module m
  implicit none
contains
  subroutine point(p, v)
    !$acc routine seq
    integer, pointer :: p
    integer, target :: v
    p => v
  end subroutine
end module

program pointers_to_private_data
  use iso_c_binding
  use m
  implicit none
  integer, parameter :: n = 150
  integer, target :: v, w
  integer, allocatable, target :: row(:)
  integer, pointer :: p, q, whole(:)
  integer :: b(n, 3), i, j
  allocate(row(n))
  !$acc parallel loop gang private(v, w, row, p, q, whole)
  do j = 1, 3
    v = j
    w = 10 * j
    call c_f_pointer(c_loc(v), p)
    call point(q, w)
    call c_f_pointer(c_loc(row), whole, [n])
    p = p + 1
    q = q + 10
    !$acc loop vector
    do i = 1, n
      whole(i) = 100 * i
    end do
    !$acc loop vector
    do i = 1, n
      b(i, j) = v + w + row(n + 1 - i)
    end do
  end do
  if (any(b /= reshape([((11 * (j + 1) + 100 * (n + 1 - i), i = 1, n), j = 1, 3)], shape(b)))) error stop 1
  print '(a)', 'ok'
end program
