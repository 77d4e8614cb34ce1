module exception_routines
  implicit none
contains
  real(8) function inverse(x)
    !$acc routine seq
    real(8), value :: x
    inverse = 1/x
  end function
end module

module exception_kernels
  use exception_routines
  implicit none
contains
  ! Each operation that would raise an exception is under a condition that keeps it from running.
  subroutine guarded(n, x, y, zero)
    integer :: n, i, k
    real(8) :: x(n), y(n), zero, column(3)
    real :: pairs(2, n)
    !$acc parallel loop private(column)
    do i = 1, n
      y(i) = merge(1/x(i), 0d0, x(i) /= 0) + merge(1/zero, 0d0, zero /= 0)
      if (x(i) > 0) y(i) = y(i) + log(x(i)) + sqrt(x(i)) + x(i)**0.3d0 + inverse(x(i))
      if (zero /= 0) y(i) = y(i) + 1/zero
      if (zero /= 0 .and. 1/zero > 2) y(i) = 0
      if (x(i) < 700) y(i) = y(i) + exp(x(i)) + int(x(i))
      column = 1
      where (x(i) + [0, 1, 2] /= 0) column = 1/(x(i) + [0, 1, 2])
      y(i) = y(i) + sum(column) + abs(sqrt(cmplx(zero, zero, 8))) + 1d100**int(3 + zero, 8)*zero
    end do
    !$acc parallel loop
    do i = 1, n
      pairs(:, i) = real(zero + [1, 2])/real(zero + [i, 3])
      do k = 1, int(zero)
        y(i) = y(i) + 1/zero
      end do
      do k = 1, 20 + mod(i, 3)
        if (x(i) /= 0) y(i) = y(i) + k/x(i)
      end do
    end do
    y(1) = y(1) + pairs(1, 1)
  end subroutine

  ! The exception comes of the last element, which is a worker's.
  subroutine faulty(how, n, x, y)
    character(*) :: how
    integer :: n, i
    real(8) :: x(n), y(n)
    x = 1
    x(n) = 0
    !$acc data copyin(x) copyout(y)
    select case (how)
    case ('zero')
      !$acc parallel loop
      do i = 1, n
        y(i) = 1/x(i)
      end do
    case ('routine')
      !$acc parallel loop
      do i = 1, n
        y(i) = inverse(x(i))
      end do
    case ('invalid')
      !$acc kernels
      y = log(x - 0.5d0)
      !$acc end kernels
    case ('overflow')
      !$acc parallel loop async(1)
      do i = 1, n
        y(i) = exp(1000*(1 - x(i)))
      end do
      !$acc wait
    end select
    !$acc end data
  end subroutine

  subroutine divide(n, x, y)
    integer :: n, i
    real(8) :: x(n), y(n)
    !$acc parallel loop async(2)
    do i = 1, n
      y(i) = x(i)/3
    end do
    !$acc wait
  end subroutine
end module
