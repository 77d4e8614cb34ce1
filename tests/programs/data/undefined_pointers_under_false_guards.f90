! A region may name an undefined pointer in a statement that does not run.
! flags: -O0
module sources
  implicit none
  type :: options
    real, pointer :: heat(:), factor
  end type
  real, target :: ones(50) = 1
  type :: preset
    real, pointer :: step(:) => ones
  end type
contains
  subroutine scribble(pattern)
    integer(8), intent(in) :: pattern
    integer(8), volatile :: junk(600)
    junk = pattern
  end subroutine

  subroutine local_pointer(u, heated, heat)
    real, intent(inout) :: u(:)
    logical, intent(in) :: heated
    real, intent(in), target :: heat(:)
    real, pointer :: q(:)
    type(options) :: chosen
    type(preset) :: usual
    integer :: i
    if (heated) q => heat
    if (heated) chosen%heat => heat
    !$acc parallel loop default(present)
    do i = 1, size(u)
      u(i) = u(i) + 1
      if (heated) u(i) = u(i) + q(i)
    end do
    !$acc parallel loop
    do i = 1, size(u)
      if (heated) u(i) = u(i) + q(i) + chosen%heat(i) * usual%step(i)
    end do
  end subroutine

  subroutine given_pointers(u, heated, q, several)
    real, intent(inout) :: u(:)
    logical, intent(in) :: heated
    real, pointer :: q(:)
    type(options) :: several(:)
    integer :: i
    !$acc parallel loop default(present)
    do i = 1, size(u)
      if (heated) u(i) = q(i)
    end do
    !$acc parallel loop
    do i = 1, size(u)
      u(i) = u(i) + 1
      if (heated) u(i) = q(i) + several(2)%heat(i) * several(1)%factor
    end do
  end subroutine
end module

subroutine has_no_directives(u)
  use sources
  real :: u(50)
  real, pointer :: q(:)
  type(options) :: several(2)
  call given_pointers(u, .false., q, several)
end subroutine

program undefined_pointers_under_false_guards
  use sources
  implicit none
  integer(8), parameter :: patterns(3) = [4096_8 * 77, -1_8, 2_8**61 + 8]
  real :: u(50)
  real, target :: heat(50)
  integer :: k
  u = 0
  heat = 10
  !$acc data copy(u)
  do k = 1, 3
    call scribble(patterns(k))
    call local_pointer(u, .false., heat)
    call scribble(patterns(k))
    call has_no_directives(u)
  end do
  !$acc data copyin(heat)
  call local_pointer(u, .true., heat)
  !$acc end data
  ! The stack still holds the association with data that has left the device.
  call local_pointer(u, .false., heat)
  !$acc end data
  if (any(u /= 38)) error stop 1
  print '(a)', 'ok'
end program
