! RUN: accfort -emit=mapped %s -o - | filecheck %s
! RUN: accfort -emit=mapped %s -o once.mlir
! RUN: accfort-opt --passes=acc-privatize,acc-map-info once.mlir | filecheck %s
! Room for private copies: its size, and the levels that have a copy each.

! CHECK-LABEL: func.func @levels
subroutine levels
  real :: a(10), b(20), c(30), d(40)
  ! CHECK: [[A:%[0-9]+]] = acc.privatize !fir.array<10xf32> levels(gang) name("a")
  ! CHECK: [[MAP:%[0-9]+]] = acc.map_info varPtr([[A]]) size(%c40) elementSize(4) name("a") mapFlags(private,gang_private) :
  ! CHECK-NEXT: acc.private varPtr(%a) {{.*}} storage([[MAP]])
  ! CHECK: acc.privatize !fir.array<20xf32> levels(gang) name("b")
  ! CHECK: size(%c80) {{.*}} mapFlags(private,gang_private) :
  ! CHECK: acc.privatize !fir.array<30xf32> levels(gang,worker) name("c")
  ! CHECK: size(%c120) {{.*}} mapFlags(private,gang_private,worker_private) :
  ! CHECK: acc.privatize !fir.array<40xf32> levels(gang,worker,vector) name("d")
  ! CHECK: size(%c160) {{.*}} mapFlags(private,gang_private,worker_private,vector_private) :
  ! CHECK-NEXT: acc.parallel
  !$acc parallel private(a)
  !$acc loop gang private(b)
  do k = 1, 8
    !$acc loop worker private(c)
    do j = 1, 8
      !$acc loop vector private(d)
      do i = 1, 8
        d(i) = 0
      end do
    end do
  end do
  !$acc end parallel
end subroutine

! CHECK-LABEL: func.func @run_time_sizes
subroutine run_time_sizes(n, s)
  type padded
    real(8) :: x
    integer(1) :: tag
  end type
  type(padded) :: work(3, n)
  character(*) :: s
  ! CHECK: [[N:%[0-9]+]] = fir.box_dims %work, 1, extent
  ! CHECK: [[ROOM:%[0-9]+]] = acc.privatize !fir.array<3x?x!fir.type<{{.*}}>> extents([[N]]) levels(gang)
  ! CHECK: [[SIZE:%[0-9]+]] = arith.muli {{.*}}%c48
  ! CHECK: acc.map_info varPtr([[ROOM]]) size([[SIZE]]) elementSize(16)
  ! CHECK: [[LENGTH:%[0-9]+]] = fir.box_elesize %s
  ! CHECK: [[ROOM:%[0-9]+]] = acc.privatize !fir.char<1,?> elementSize([[LENGTH]])
  ! CHECK: acc.map_info varPtr([[ROOM]]) size([[LENGTH]]) name("s")
  !$acc parallel private(work, s)
  !$acc end parallel
end subroutine

! A copy keeps the whole array's subscripts.
! CHECK-LABEL: func.func @section
subroutine section
  real :: a(10)
  ! CHECK: acc.privatize !fir.array<10xf32>
  ! CHECK: acc.map_info {{.*}} size(%c40) elementSize(4) name("a(2:5)") mapFlags(private,gang_private)
  !$acc parallel private(a(2:5))
  !$acc end parallel
end subroutine

! CHECK-LABEL: func.func @scalar
subroutine scalar
  ! CHECK-NOT: acc.privatize
  !$acc parallel private(x)
  !$acc end parallel
end subroutine

! Where only device code knows the shape, the storage stands there, and the host has no map of it.
! CHECK-LABEL: func.func @shaped_inside
subroutine shaped_inside(h)
  real :: h(*)
  ! CHECK: acc.parallel
  ! CHECK: acc.loop
  ! CHECK: [[ROOM:%[0-9]+]] = acc.privatize !fir.array<?xf32> extents({{%[0-9]+}}) levels(gang,vector)
  ! CHECK-NEXT: acc.private {{.*}} storage([[ROOM]])
  !$acc parallel loop gang
  do j = 1, 8
    !$acc loop vector private(h(1:j))
    do i = 1, 8
      h(j) = i
    end do
  end do
end subroutine
