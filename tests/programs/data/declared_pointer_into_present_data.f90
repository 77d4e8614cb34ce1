! A declared pointer does not keep a target on the device that a data construct has put there.
! A function's pointer result reaches a contiguous dummy as the present array itself.
module columns
  implicit none
  real, pointer :: current(:)
  !$acc declare create(current)
contains
  subroutine add(i)
    !$acc routine seq
    integer, value :: i
    current(i) = current(i) + i
  end subroutine

  function part(a, step) result(p)
    real, target :: a(:, :)
    integer :: step
    real, pointer :: p(:)
    p => a(::step, 1)
  end function

  subroutine bump(x)
    real, contiguous :: x(:)
    !$acc kernels
    x = x + 1
    !$acc end kernels
  end subroutine
end module

program declared_pointer_into_present_data
  use columns
  implicit none
  real, target :: a(30, 4)
  integer :: i, round
  a = 0
  do round = 1, 3
    !$acc data copy(a)
    if (round == 1) current => a(:, 2)
    if (round == 3) then
      !$acc serial
      current => a(:, 3)
      !$acc end serial
    end if
    !$acc parallel loop
    do i = 1, 30
      call add(i)
    end do
    call bump(part(a, round))
    !$acc end data
  end do
  if (any(sum(a, 1) /= [55, 930, 465, 0])) error stop 1
  print '(a)', 'ok'
end program
