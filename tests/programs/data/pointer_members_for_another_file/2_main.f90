! A routine of another file reaches the device's copy of what a record's pointers lead to.
program main
  use grids
  implicit none
  type(grid) :: g
  type(level), target :: coarse
  real, target :: h(20), unused(5)
  integer :: i
  h = 1
  allocate(coarse%weights(20), source=0.0)
  g%h => h; g%unused => unused; g%coarse => coarse
  !$acc data copy(h) copyin(coarse, coarse%weights)
  !$acc kernels
  h = 2
  coarse%weights(:) = 3
  !$acc end kernels
  !$acc parallel loop
  do i = 1, 20
    call relax(g, i)
  end do
  !$acc end data
  if (any(h /= 6)) error stop 1
  print '(a)', 'ok'
end program
