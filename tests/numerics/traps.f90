program traps
  use exception_kernels
  implicit none
  integer, parameter :: n = 100003
  real(8) :: x(n), y(n)
  character(10) :: how
  integer :: i
  call get_command_argument(1, how)
  x = [(mod(i, 5) - 2, i=1, n)]
  x(7::9) = 1d300
  call guarded(n, x, y, 0d0)
  call faulty(trim(how), n, x, y)
  print '(a)', 'ok'
end program
