! RUN: accfort -emit=mapped %s -o in.mlir
! RUN: accfort-opt --passes=acc-tile,dead-code in.mlir | filecheck %s
! RUN: accfort-opt --passes=cpu-tile in.mlir | filecheck %s --check-prefix=CPU
! CPU: acc.loop {{.*}} collapse(2) {{.*}} uppers(%c20, %c100)
! Gangs take the tiles, and vector lanes the elements of one. The first size is the inner loop's.

! CHECK-LABEL: func.func @tiled
subroutine tiled(a)
  real :: a(100, 20)
  ! CHECK: acc.loop gang mode(independent) lowers(%c0{{[.0-9]*}}, %c0{{[.0-9]*}}) uppers(%c2{{[.0-9]*}}, %c3{{[.0-9]*}})
  ! CHECK-NEXT: ^([[J:%[0-9]+]]: i64, [[I:%[0-9]+]]: i64):
  ! CHECK: arith.muli [[J]], %c8
  ! CHECK: arith.muli [[I]], %c32
  ! CHECK: acc.loop private({{.*}}) vector mode(independent)
  ! CHECK: fir.array_coor
  !$acc parallel loop tile(32, 8)
  do j = 1, 20
    do i = 1, 100
      a(i, j) = 0
    end do
  end do
end subroutine

! A loop that only another device type collapses is a plain inner loop here.
! CHECK-LABEL: func.func @peeled
subroutine peeled(a)
  real :: a(100, 20)
  ! CHECK: acc.loop {{.*}} gang {{.*}} uppers(%c20)
  ! CHECK: acc.loop mode(seq) {{.*}} uppers(%c100)
  !$acc parallel loop device_type(nvidia) collapse(2)
  do j = 1, 20
    do i = 1, 100
      a(i, j) = 0
    end do
  end do
end subroutine
