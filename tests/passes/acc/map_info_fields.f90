! RUN: accfort -emit=mapped %s -o - | filecheck %s
! RUN: accfort -emit=mapped %s -o once.mlir
! RUN: accfort-opt --passes=acc-map-info once.mlir | filecheck %s
! The fields of acc.map_info. A second run of the pass changes nothing.

module records
  type padded
    real(8) :: x
    integer(1) :: tag
  end type
  type holder
    real, pointer :: p(:)
    real :: fixed(6)
  end type
end module

! CHECK-LABEL: func.func @allocatable_scalar
subroutine allocatable_scalar
  real(8), allocatable :: dt
  ! CHECK-NOT: acc.copyin
  ! CHECK: [[M:%[0-9]+]] = acc.map_info varPtr(%dt) size(%c0) elementSize(8) name("dt") exitLoc("{{.*}}":[[# @LINE + 6]]:9) descKind(cfi) mapFlags(to,from,ptr_and_obj)
  ! CHECK-NEXT: acc.serial dataOperands([[M]])
  ! CHECK: fir.load [[M]]
  ! CHECK-NOT: acc.copyout
  !$acc serial copy(dt)
  dt = 1
  !$acc end serial
end subroutine

! With no exit op, or one at the same directive, there is no exitLoc.
! CHECK-LABEL: func.func @static_sizes
subroutine static_sizes(x, z)
  use records
  real(8) :: a(3, 5)
  complex :: z
  character(7) :: s
  type(padded) :: t(2)
  ! CHECK: acc.map_info varPtr(%x) size(%c4) elementSize(4) name("x") mapFlags(to) :
  ! CHECK: acc.map_info varPtr(%z) size(%c8) elementSize(8) name("z") mapFlags(to) :
  ! CHECK: acc.map_info varPtr(%a) size(%c120) elementSize(8) name("a") mapFlags(to) :
  ! CHECK: acc.map_info varPtr(%s) size(%c7) elementSize(7) name("s") mapFlags(to) :
  ! CHECK: acc.map_info varPtr(%t) size(%c32) elementSize(16) name("t") mapFlags(to) :
  !$acc enter data copyin(x, z, a, s, t)
  ! CHECK: acc.map_info varPtr(%x.1) size(%c4.1) elementSize(4) name("x") mapFlags(from) :
  ! CHECK-NEXT: acc.exit_data
  ! CHECK-NEXT: }
  !$acc exit data &
  !$acc& copyout(x)
end subroutine

! Bounds give the size, and gain the array's extent where its type states one.
! CHECK-LABEL: func.func @sections
subroutine sections(d)
  real :: a(10, 20), d(:)
  ! CHECK: [[ROWS:%[0-9]+]] = acc.bounds {{.*}} sourceExtent(%c10{{[.0-9]*}})
  ! CHECK: [[COLUMNS:%[0-9]+]] = acc.bounds {{.*}} sourceExtent(%c20{{[.0-9]*}})
  ! CHECK: acc.map_info varPtr(%a) bounds([[ROWS]], [[COLUMNS]]) size(%c0{{[.0-9]*}}) elementSize(4) name("a(2:5,3)")
  ! CHECK: [[BOUND:%[0-9]+]] = acc.bounds {{.*}} startIdx(%c1{{[.0-9]*}}) : !acc.token
  ! CHECK: acc.map_info varPtr(%d) bounds([[BOUND]]) size(%c0{{[.0-9]*}}) elementSize(4) name("d(2:5)") mapFlags(to) :
  !$acc enter data copyin(a(2:5,3), d(2:5))
end subroutine

! A descriptor's own storage has no attach point. A dummy's descriptor is not kept on the device.
! CHECK-LABEL: func.func @descriptors
subroutine descriptors(p, h, t, d)
  use records
  real, pointer :: p(:)
  real, allocatable :: h(:, :)
  type(holder) :: t
  real :: d(:)
  ! CHECK: acc.map_info varPtr(%p) size(%c0) elementSize(4) name("p") descKind(cfi) mapFlags(to,ptr_and_obj)
  ! CHECK: acc.map_info varPtr(%h) bounds({{.*}}) size(%c0{{[.0-9]*}}) elementSize(4) name("h(:,2)") descKind(cfi) mapFlags(to,ptr_and_obj)
  ! CHECK: acc.map_info varPtr(%t_p) size(%c0{{[.0-9]*}}) elementSize(4) name("t%p") descKind(cfi) mapFlags(to,ptr_and_obj)
  ! CHECK: acc.map_info varPtr(%t_fixed) size(%c24) elementSize(4) name("t%fixed") mapFlags(to) :
  ! CHECK: acc.map_info varPtr(%d) size(%c0{{[.0-9]*}}) elementSize(4) name("d") mapFlags(to) :
  !$acc enter data copyin(p, h(:,2), t%p, t%fixed, d)
  ! CHECK: acc.map_info varPtr(%p.1) {{.*}} descKind(cfi) mapFlags(to,from,implicit,ptr_and_obj)
  !$acc serial
  p(1) = 0
  !$acc end serial
end subroutine

! The size of a polymorphic dummy is its dynamic type's, times its element count.
! CHECK-LABEL: func.func @polymorphic
subroutine polymorphic(one, many)
  use records
  class(padded) :: one, many(:)
  ! CHECK: [[SIZE:%[0-9]+]] = fir.box_elesize %one
  ! CHECK: acc.map_info varPtr(%one) size([[SIZE]]) name("one") mapFlags(to) :
  ! CHECK: [[EACH:%[0-9]+]] = fir.box_elesize %many
  ! CHECK: [[COUNT:%[0-9]+]] = fir.box_dims %many, 0, extent
  ! CHECK: [[SIZE:%[0-9]+]] = arith.muli [[EACH]], [[COUNT]]
  ! CHECK: acc.map_info varPtr(%many) size([[SIZE]]) name("many") mapFlags(to) :
  !$acc enter data copyin(one, many)
end subroutine

! An unknown size is -1, but an implicit `present` matches by address alone.
! CHECK-LABEL: func.func @unknown_sizes
subroutine unknown_sizes(a)
  real :: a(*)
  ! CHECK: acc.map_info varPtr(%a) size(%cm1) {{.*}} mapFlags(to,from,implicit)
  !$acc serial
  a(1) = 0
  !$acc end serial
  ! CHECK: acc.map_info varPtr(%a.1) size(%c0{{[.0-9]*}}) {{.*}} mapFlags(present,implicit) byAddress
  !$acc serial default(present)
  a(1) = 0
  !$acc end serial
end subroutine

! CHECK-LABEL: func.func @private_section
subroutine private_section(x, d)
  real :: a(10), d(:)
  ! CHECK: acc.map_info varPtr(%a) bounds({{.*}}) size(%c40{{[.0-9]*}}) elementSize(4) name("a(2:5)") mapFlags(to,private)
  ! CHECK: name("d(2:5)") mapFlags(private,gang_private)
  ! CHECK: [[SIZE:%[0-9]+]] = arith.muli
  ! CHECK-NEXT: acc.map_info varPtr(%d) bounds({{.*}}) size([[SIZE]]) elementSize(4) name("d(2:5)") mapFlags(to,private)
  !$acc serial firstprivate(a(2:5), d(2:5))
  x = a(2) + d(2)
  !$acc end serial
end subroutine

! CHECK-LABEL: func.func @clauses_that_stay
subroutine clauses_that_stay(a, t, x, s)
  real :: a(100)
  ! CHECK: acc.use_device varPtr(%a)
  !$acc host_data use_device(a)
  call library(a)
  !$acc end host_data
  ! CHECK: acc.private varPtr(%t)
  ! CHECK: [[X:%[0-9]+]] = acc.map_info varPtr(%x) size(%c4{{[.0-9]*}}) elementSize(4) name("x") mapFlags(to,private)
  ! CHECK: acc.firstprivate varPtr([[X]])
  ! CHECK: acc.reduction varPtr(
  ! CHECK: acc.cache varPtr(
  !$acc parallel private(t) firstprivate(x) reduction(+:s)
  !$acc loop
  do i = 1, 100
    !$acc cache(a(i))
    t = a(i) * x
    s = s + t
  end do
  !$acc end parallel
end subroutine
