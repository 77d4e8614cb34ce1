! Sections that lie between each other's elements are mapped, counted and copied apart.
! memory: separate
program interleaved_sections
  use openacc
  implicit none
  integer, parameter :: n = 40
  type :: particle
    real :: mass
    integer :: id
    real :: speed
  end type
  real, target :: q(3, n), u(6, 5)
  type(particle), target :: swarm(n)
  real, pointer :: mass(:), speed(:)
  integer :: i

  call reset
  call add_inside_data(q(1, :), q(2, :))
  call expect([1, 3, 3], 'a later row')
  call add_inside_data(q(3, :), q(1, n:1:-1))
  call expect([4, 3, 3], 'an earlier row, reversed')
  call add_inside_data(q(3, 1:n / 2), q(2, :))
  if (any(q(2, :n / 2) /= 6) .or. any(q(2, n / 2 + 1:) /= 3)) error stop 'a longer row'

  u = 1
  call add_inside_data(u(1:5:2, 2), u(2:4:2, 2))
  if (any(u(:, 2) /= [1, 2, 1, 2, 1, 1])) error stop 'within the span'

  swarm = particle(2, 7, 1)
  mass => swarm%mass
  speed => swarm%speed
  call add_inside_data(mass, speed)
  if (any(swarm%speed /= 3) .or. any(swarm%id /= 7)) error stop 'components'

  call reset
  !$acc enter data copyin(q(2, :))
  if (acc_is_present(q(3, 1:1))) error stop 'a gap is present'
  !$acc enter data copyin(q(1, :)) async(1)
  !$acc enter data create(zero: q(3, :)) async(1)
  !$acc parallel loop present(q) async(1)
  do i = 1, n
    q(:, i) = q(:, i) + 10
  end do
  !$acc wait
  !$acc exit data copyout(q(1, :))
  call expect([11, 2, 3], 'one of three leaves')
  q(1, :) = -1
  !$acc update self(q)
  call expect([-1, 12, 10], 'an update over the gaps')
  q = 0
  !$acc exit data copyout(q)
  call expect([0, 12, 10], 'the rest leave together')
  if (acc_is_present(q(2, 1:1))) error stop 'a row stayed'

  ! A column crosses the mapped interior, and brings its own ends.
  u = 1
  !$acc data copy(u(2:5, 2:4))
  u(1, 3) = 5
  call double(u(:, 3))
  if (any(u(:, 3) /= [10, 1, 1, 1, 1, 2])) error stop 'the ends of a column'
  !$acc update self(u(:, 3))
  if (any(u(:, 3) /= [10, 2, 2, 2, 2, 2])) error stop 'an update of that column'
  !$acc end data

  ! A row has a mapped element in one of its gaps.
  call reset
  call add_inside_data(q(1:1, 5), q(2, :))
  if (q(2, 1) /= 3 .or. any(q(2, 2:) /= 2)) error stop 'around a mapping'

  call reset
  !$acc data copyin(q(1, :)) copy(q(3, :))
  call double(q(2, :))
  call double(q(3, :))
  call expect([1, 4, 3], 'between two rows of one directive')
  !$acc end data
  call expect([1, 4, 6], 'two rows of one directive')
  print '(a)', 'ok'
contains
  subroutine reset
    q = spread([1, 2, 3], 2, n)
  end subroutine

  subroutine expect(column, what)
    integer, intent(in) :: column(3)
    character(*), intent(in) :: what
    if (any(q /= spread(column, 2, n))) error stop what
  end subroutine

  subroutine add_inside_data(x, y)
    real :: x(:), y(:)
    integer :: i
    !$acc data copyin(x)
    !$acc parallel loop
    do i = 1, min(size(x), size(y))
      y(i) = y(i) + x(i)
    end do
    !$acc end data
  end subroutine

  subroutine double(x)
    real :: x(:)
    !$acc kernels
    x = 2 * x
    !$acc end kernels
  end subroutine
end program
