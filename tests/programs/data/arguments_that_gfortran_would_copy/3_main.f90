! gfortran would pass a temporary for each of these arguments, with gaps or without. The callee must
! find the device's data all the same, and what it changes must reach the whole array there.
program main
  use callers
  implicit none
  real, allocatable :: a(:, :, :)
  real :: expected(6, 4, 3)
  type(particle) :: swarm(5)
  type(particle), target :: cloud(5)
  type(particle), target :: sheet(3, 2)
  real, pointer :: ys(:), plane(:, :)
  type(bag) :: bags(4)
  type(sack) :: sacks(2)
  integer :: k(7), i
  character(3) :: words(4)

  expected = reshape([(i, i=1, 72)], shape(expected))
  a = expected
  k = 0
  swarm = particle(1, 2, 3)
  cloud = swarm
  ys => cloud%y
  sheet = swarm(1)
  plane => sheet%y
  bags(1)%items = [1.0]
  !$acc data copy(a, k, swarm, cloud, sheet, bags, sacks)
  call every_way(a(:, :, 1))
  call every_way(a(2:5, :, 2))
  call every_way(a(::2, 4:2:-1, 3))
  call bump_records(bags, k)
  call bump_records(bags(1:3:2), k(::3))
  call bump_records(sacks, k(1:0))
  call bump_any(swarm%y)
  call bump_explicit(2, swarm(2:3)%x(2))
  if (allocated(a)) call bump_any(cloud(2:)%y)
  call bump(plane(2:, :))
  !$acc end data
  expected(:, :, 1) = expected(:, :, 1) + 10
  expected(2:5, :, 2) = expected(2:5, :, 2) + 10
  expected(::2, 2:, 3) = expected(::2, 2:, 3) + 10
  if (any(a /= expected)) error stop 'sections'
  if (any(k /= [2, 1, 1, 2, 1, 1, 2])) error stop 'integers'
  if (any(bags%count /= [2, 1, 2, 1]) .or. .not. allocated(bags(1)%items)) error stop 'records'
  if (any(sacks%count /= 1) .or. any(sacks%weight /= 5)) error stop 'polymorphic records'
  if (any(swarm%y /= 4) .or. any(swarm%x(2) /= [2, 3, 3, 2, 2])) error stop 'components'
  if (any(ys /= [3, 4, 4, 4, 4]) .or. any(cloud%mass /= 1)) error stop 'components of a target'
  if (any(sheet%y /= reshape([3, 4, 4, 3, 4, 4], [3, 2]))) error stop 'a pointer at components'

  call generic_bump(k(2::3))
  if (any(k /= [2, 2, 1, 2, 2, 1, 2])) error stop 'data that is not present'
  words = 'abc'
  call relay_words(words(::2))
  if (any(words /= ['!bc', 'abc', '!bc', 'abc'])) error stop 'strings'
  print '(a)', 'ok'
end program
