! RUN: not accfort -fno-acc-permissive -DUSED=x -emit=mapped %s -o - | filecheck %s -DNAME=x
! RUN: not accfort -DUSED=a(1) -emit=mapped %s -o - | filecheck %s -DNAME=a
! RUN: not accfort -DUSED=t%x -emit=mapped %s -o - | filecheck %s -DNAME=t
! Under default(none), also that of a data construct, a variable in no clause is an error at its use.
subroutine unnamed(x, a, y)
  type pair
    real :: x, y
  end type
  type(pair) :: t
  real :: a(4)
  !$acc data copy(y) default(none)
  !$acc parallel
  ! CHECK: :[[# @LINE + 2]]:7: error: '[[NAME]]' is in no clause, and default(none) applies
  ! CHECK: :[[# @LINE - 2]]:9: note: the construct starts here
  y = USED
  !$acc end parallel
  !$acc end data
end subroutine
