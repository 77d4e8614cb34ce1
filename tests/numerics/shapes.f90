! The argument picks a mistake, which the comment beside it names. With none, all shapes agree.
module elementals
contains
  elemental real function blend(extra, x, y)
    !$acc routine seq
    real, intent(in), optional :: extra
    real, intent(in) :: x, y
    blend = x + y
    if (present(extra)) blend = blend + extra
  end function

  subroutine use_optionals(a, n, extra, mask)
    !$acc routine seq
    real :: a(n)
    real, optional :: extra(:)
    logical, optional :: mask(:)
    a = blend(extra, a, a)
    a(1) = sum(blend(extra, a, a)) + sum(a, mask=mask)
  end subroutine
end module

program shapes
  use elementals
  implicit none
  real, target :: a(12), b(12), m(4, 4)
  real, pointer :: p(:, :)
  character(8) :: text
  integer :: d(0:30), which, i
  which = 0
  if (command_argument_count() > 0) then
    call get_command_argument(1, text)
    read (text, *) which
  end if
  d = 0
  d(which) = 1
  a = 1; b = 1; m = 1; text = 'abcdefgh'

  !$acc kernels
  a(:10) = b(:10 + d(1)) ! assignment to 'a(:10)': the extents of dimension 1 are 10 and 11
  m(:, :3) = m(:, 2:4 - d(2)) ! the extents of dimension 2 are 3 and 2
  a(:4) = b(:4) + b(:4 + d(3)) ! mismatch in the operands of '+'
  where (b(:4 + d(4)) > 0) a(:4) = 2 ! mismatch in the assignment
  !$acc end kernels
  !$acc serial private(p)
  where (b(:4) > 1)
    a(:4) = 1
  elsewhere(b(:4 + d(5)) > 0) ! mismatch in the masks of 'where'
    a(:4) = 3
  end where
  a(:4) = max(b(:4), 0.0, b(:4 + d(6))) ! mismatch in the arguments of 'max'
  a(:4) = blend(x=b(:4), y=b(:4 + d(7))) ! mismatch in the arguments of 'blend'
  a(1) = sum(b(:4), mask=b(:4 - d(8)) > 0) ! mismatch in the arguments of 'sum'
  a(1) = dot_product(b(:4), b(:4 + d(9))) ! mismatch in the arguments of 'dot_product'
  a(:4) = matmul(m, b(:4 + d(10))) ! mismatch in a row and a column of 'matmul'
  a(:4) = merge(b(:4), 0.0, b(:4 + d(11)) > 0) ! mismatch in the arguments of 'merge'
  a(:4) = pack(b(:4), b(:4 + d(12)) > 0) ! mismatch in the arguments of 'pack'
  a(:4) = unpack(b(:4 - d(13)), b(:4) > 0, 0.0) ! it needs element 4 of a vector that has 3
  m(:3, :) = reshape(b(:12 - d(14)), [3, 4]) ! 'reshape': it needs 12 elements, and its source has 11
  m = cshift(m, int(b(:4 + d(15)))) ! mismatch in the arguments of 'cshift'
  a(:4) = sum(m, dim=2 + d(16)) ! 'dim' is 3, which is outside its bounds, 1 to 2
  text(2:8 + d(17)) = 'x' ! the substring 2 to 9
  text(12:11 + d(18)) = 'x' ! the substring 12 to 12
  a(1:4:1 - d(19)) = 0 ! a stride of zero
  a(9:12 + d(20)) = 0 ! index 13 of dimension 1 of 'a'
  p(1:3, 1:4 + d(21)) => b ! the pointer's bounds span 15 elements, and its target has 12
  forall (i=1:3) m(:3, i) = m(:3 + d(22), i + 1) ! mismatch in the assignment
  a([1, 2, 3]) = b(:3 + d(23)) ! mismatch in the assignment
  a(5:2 + d(0)) = b(5:1)
  a(:4) = 1
  call use_optionals(a, 4)
  !$acc end serial
  if (a(1) /= 24 .or. any(a(2:4) /= 2)) error stop 'an absent array decided a shape'
  print '(a)', 'ok'
end program
