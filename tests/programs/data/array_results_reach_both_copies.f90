! An array function's result comes from the device, and is assigned to an array that is present.
! gfortran passes that array itself, or a temporary. Either way both of its copies get the value.
module results
  implicit none
  integer, parameter :: n = 6
contains
  function copied_out(p) result(r)
    real, intent(in) :: p(n)
    real :: r(n)
    integer :: i
    !$acc parallel loop copyin(p) copyout(r)
    do i = 1, n
      r(i) = 2*p(i)
    end do
  end function

  function begun_on_host(p) result(r)
    real, intent(in) :: p(:)
    real :: r(size(p))
    r = p
    !$acc kernels
    r = r + p
    !$acc end kernels
  end function

  function in_a_region(p)
    real, intent(in) :: p(n)
    real :: in_a_region(n)
    !$acc data copyout(in_a_region)
    !$acc kernels
    in_a_region = p
    !$acc end kernels
    !$acc kernels
    in_a_region = in_a_region + p
    !$acc end kernels
    !$acc end data
    if (p(1) > 0) return
    error stop 'not reached'
  end function

  function ended_on_host(p) result(r)
    real, intent(in) :: p(n)
    real :: r(n)
    !$acc enter data create(r)
    !$acc kernels present(r)
    r = 4*p
    !$acc end kernels
    !$acc exit data copyout(r)
    r = r/2
  end function

  function by_subroutine(p) result(r)
    real, intent(in) :: p(n)
    real :: r(n)
    call double(p, r)
  end function

  subroutine double(p, r)
    real :: p(:), r(:)
    !$acc kernels copyout(r)
    r = 2*p
    !$acc end kernels
  end subroutine

  function handed_on(p) result(r)
    real, intent(in) :: p(n)
    real :: r(n)
    r = copied_out(p)
  end function

  function allocated_here(p) result(r)
    real, intent(in) :: p(n)
    real, allocatable :: r(:)
    allocate (r(n))
    !$acc kernels
    r(:) = 2*p
    !$acc end kernels
  end function

  function host_only(p) result(r)
    real, intent(in) :: p(n)
    real :: r(n)
    r = 2*p
  end function

  ! Leaves other values in both copies.
  subroutine check(x, p, what)
    real :: x(:), p(:)
    character(*) :: what
    if (any(x /= 2*p)) error stop 'the host is stale: '//what
    !$acc update self(x)
    if (any(x /= 2*p)) error stop 'the device is stale: '//what
    x = -1
    !$acc update device(x)
  end subroutine
end module

program array_results_reach_both_copies
  use openacc
  use results
  implicit none
  real :: p(n), x(n), grid(n, n)
  real, allocatable :: grown(:)
  real, target :: aimed(n)
  integer :: i
  p = [(i, i=1, n)]
  x = -1
  grid = -1
  grown = x
  aimed = x
  !$acc data copyin(x, grid, grown, aimed)
  x = copied_out(p); call check(x, p, 'copyout')
  x = begun_on_host(p); call check(x, p, 'implicit copy')
  x = in_a_region(p); call check(x, p, 'data construct')
  x = ended_on_host(p); call check(x, p, 'exit data')
  x = by_subroutine(p); call check(x, p, 'subroutine')
  x = handed_on(p); call check(x, p, 'function')
  x = allocated_here(p); call check(x, p, 'allocatable result')
  grown = copied_out(p); call check(grown, p, 'allocatable variable')
  if (n > 0) aimed = handed_on(p)
  call check(aimed, p, 'target')
  grid(:, 2) = copied_out(p); call check(grid(:, 2), p, 'column')
  grid(2, :) = copied_out(p); call check(grid(2, :), p, 'row')
  grid(3, :) = begun_on_host(p); call check(grid(3, :), p, 'row of an implicit copy')
  x = p
  !$acc update device(x)
  x = copied_out(x); call check(x, p, 'its own argument')
  x = host_only(p)
  !$acc update self(x)
  if (any(x /= merge(2*p, -1.0, acc_get_property(0, acc_get_device_type(), &
                                                 acc_property_shared_memory_support) /= 0))) &
    error stop 'an assignment on the host reached the device'
  !$acc end data
  print '(a)', 'ok'
end program
