! RUN: accfort -O0 -c -cpp -DLIBRARY %s -o library.o
! RUN: accfort -O0 -cpp -emit=llvm %s -o - | filecheck %s
! A routine comes along in its module file, unless it has a saved variable, which must stay one.
#ifdef LIBRARY
module library
  real, parameter :: weights(3) = [1, 2, 4]
contains
  real function weighted(x, k)
    !$acc routine seq
    weighted = x * weights(k)
  end function
  real function remembered(x)
    !$acc routine seq
    real, save :: last
    remembered = last
    last = x
  end function
end module
#else
subroutine user(a, n)
  use library
  real :: a(n)
  ! CHECK-NOT: call {{.*}}_MOD_weighted
  ! CHECK: call {{.*}}_MOD_remembered
  ! CHECK-NOT: call {{.*}}_MOD_weighted
  !$acc parallel loop
  do i = 1, n
    a(i) = weighted(a(i), 1 + mod(i, 3))
  end do
  !$acc parallel loop
  do i = 1, n
    a(i) = remembered(a(i))
  end do
end subroutine
#endif
