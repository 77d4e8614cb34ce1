! Compiled by an earlier release, into a static library.
module constants
  implicit none
  real :: gain = 2
  real, allocatable :: weights(:)
  !$acc declare copyin(gain) create(weights)
end module

module fields
  use constants
  implicit none
  type :: field
    integer :: n = 0
    real, allocatable :: values(:)
    real, pointer :: mask(:) => null()
  end type
contains
  pure real function amplified(x)
    !$acc routine seq
    real, intent(in) :: x
    amplified = gain * x + 1
  end function

  subroutine weigh(f, i)
    !$acc routine seq
    type(field), intent(inout) :: f
    integer, intent(in) :: i
    f%values(i) = f%values(i) * weights(i)
  end subroutine

  subroutine add_one(row)
    !$acc routine vector
    real, intent(inout) :: row(:)
    integer :: i
    !$acc loop vector
    do i = 1, size(row)
      row(i) = row(i) + 1
    end do
  end subroutine

  subroutine upload(f)
    type(field), intent(inout) :: f
    !$acc enter data copyin(f, f%values, f%mask)
  end subroutine

  real function masked_sum(f)
    type(field), intent(in) :: f
    integer :: i
    masked_sum = 0
    !$acc parallel loop reduction(+:masked_sum) present(f)
    do i = 1, f%n
      masked_sum = masked_sum + f%mask(i) * f%values(i)
    end do
  end function

  subroutine double_all(several)
    type(field), intent(inout) :: several(:)
    integer :: k
    !$acc kernels
    do k = 1, size(several)
      several(k)%values(:) = 2 * several(k)%values
    end do
    !$acc end kernels
  end subroutine
end module
