program uses_fields
  use fields
  implicit none
  integer, parameter :: n = 100
  type(field) :: f, several(2)
  real, target :: mask(n)
  real :: plane(n, 3)
  integer :: i

  gain = 3
  allocate(weights(n))
  weights = [(i, i = 1, n)]
  !$acc update device(gain, weights)
  mask = [(mod(i, 2), i = 1, n)]
  f%n = n
  f%mask => mask
  allocate(f%values(n), source=1.0)
  call upload(f)
  !$acc parallel loop present(f)
  do i = 1, n
    f%values(i) = amplified(f%values(i))
    call weigh(f, i)
  end do
  if (masked_sum(f) /= 4 * 50**2) error stop 'the old kernel missed what the new one wrote'
  !$acc exit data copyout(f%values) delete(f%mask, f)
  if (any(f%values /= 4 * weights)) error stop 'the new directive missed the old mapping'

  do i = 1, 2
    allocate(several(i)%values(n), source=real(i))
  end do
  call double_all(several)
  !$acc parallel loop
  do i = 1, n
    call weigh(several(2), i)
  end do
  if (any(several(1)%values /= 2)) error stop 'members did not come with the old clause'
  if (any(several(2)%values /= 4 * weights)) error stop 'members did not reach the old routine'

  plane = 0
  !$acc parallel loop gang
  do i = 1, 3
    call add_one(plane(:, i))
  end do
  if (any(plane /= 1)) error stop 'the old vector routine'
  print '(a)', 'ok'
end program
