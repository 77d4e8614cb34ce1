program sum_through_another_file
  use steps
  implicit none
  integer, parameter :: n = 2000
  integer :: b(n), each(3), s, i, j
  b = 1; s = 0
  !$acc parallel loop
  do i = 1, n
    call add(s, b(i))
  end do
  !$acc kernels loop independent
  do i = 1, n
    call add_without_intent(s, b(i))
  end do
  if (s /= 2 * n) error stop 'gangs'
  !$acc parallel loop gang private(s)
  do j = 1, 3
    s = 0
    !$acc loop vector
    do i = 1, n
      call add(s, b(i))
    end do
    each(j) = s
  end do
  if (any(each /= n)) error stop 'lanes'
  print '(a)', 'ok'
end program
