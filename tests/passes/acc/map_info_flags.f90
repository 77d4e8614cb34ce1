! RUN: accfort -emit=mapped %s -o - | filecheck %s
! The flags of acc.map_info.

! CHECK-LABEL: func.func @structured
subroutine structured(a, b, c, d, e, f, g, p)
  real :: g(4)
  real, pointer :: p(:)
  ! CHECK: name("a") exitLoc({{.*}}) mapFlags(to,from) :
  ! CHECK: name("b") exitLoc({{.*}}) mapFlags(to) :
  ! CHECK: name("c") exitLoc({{.*}}) mapFlags(from) :
  ! CHECK: name("d") exitLoc({{[^)]*}}) :
  ! CHECK: name("e") exitLoc({{.*}}) mapFlags(present) :
  ! CHECK: name("f") exitLoc({{.*}}) mapFlags(no_create) :
  ! CHECK: name("g") mapFlags(devptr) :
  ! CHECK: name("p") exitLoc({{.*}}) descKind(cfi) mapFlags(ptr_and_obj,attach) :
  !$acc data copy(a) copyin(b) copyout(c) create(d) present(e) no_create(f) deviceptr(g) attach(p)
  !$acc end data
end subroutine

! A copyin or create is copied out if its construct has a copyout of the same variable.
! CHECK-LABEL: func.func @in_and_out
subroutine in_and_out(a, b, c)
  real :: c(10)
  ! CHECK: name("a") {{.*}} mapFlags(to,from) :
  ! CHECK: name("b") {{.*}} mapFlags(from) :
  ! CHECK: name("a") {{.*}} mapFlags(from) :
  ! CHECK: name("b") {{.*}} mapFlags(from) :
  ! CHECK: name("c(1:5)") {{.*}} mapFlags(to) :
  !$acc data copyin(a) create(b) copyout(a, b) copyin(c(1:5)) copyout(c(6:10))
  !$acc end data
end subroutine

! CHECK-LABEL: func.func @modifiers
subroutine modifiers(a, b, c, d, e, f, g, h)
  ! CHECK: name("a") {{.*}} mapFlags(init_zero) :
  ! CHECK: name("b") {{.*}} mapFlags(from,init_zero) :
  ! CHECK: name("c") {{.*}} mapFlags(to,readonly) :
  ! CHECK: name("d") {{.*}} mapFlags(to,from,always_to,always_from) :
  ! CHECK: name("e") {{.*}} mapFlags(to,from,always_to) :
  ! CHECK: name("f") {{.*}} mapFlags(to,from,always_from) :
  ! CHECK: name("g") {{.*}} mapFlags(to,always_to) :
  ! CHECK: name("h") {{.*}} mapFlags(to,from,capture) :
  !$acc data create(zero: a) copyout(zero: b) copyin(readonly: c) copy(always: d) &
  !$acc& copy(alwaysin: e) copy(alwaysout: f) copyin(always: g) copy(capture: h)
  !$acc end data
end subroutine

! CHECK-LABEL: func.func @updates
subroutine updates(a, b)
  ! CHECK: name("a") mapFlags(to) :
  ! CHECK: name("b") mapFlags(from) :
  !$acc update device(a) self(b)
  ! CHECK: name("a") mapFlags(to,if_present) :
  ! CHECK: name("b") mapFlags(from,if_present) :
  !$acc update device(a) host(b) if_present
end subroutine

! A plain delete only lowers the count.
! CHECK-LABEL: func.func @exits
subroutine exits(a, b)
  ! CHECK: name("a") :
  ! CHECK: name("b") mapFlags(from) :
  !$acc exit data delete(a) copyout(b)
  ! CHECK: name("a") mapFlags(delete) :
  ! CHECK: name("b") mapFlags(from,delete) :
  !$acc exit data delete(a) copyout(b) finalize
end subroutine

! CHECK-LABEL: func.func @added
subroutine added(a, s, x)
  real :: a(4)
  ! CHECK: name("s") {{.*}} mapFlags(to,from,reduction,implicit) :
  ! CHECK: name("a") {{.*}} mapFlags(to,from,implicit) unmodified :
  ! CHECK: name("x") mapFlags(to,implicit,private) :
  !$acc parallel reduction(+:s)
  s = s + a(1) * x
  !$acc end parallel
end subroutine

! The declaration allocates, once; a kernel only looks the variable up.
! CHECK-LABEL: func.func @resident
subroutine resident
  real :: a(4)
  ! CHECK: [[ONCE:%[0-9]+]] = acc.map_info varPtr(%a) size(%c16) {{.*}} mapFlags(device_resident) :
  ! CHECK-NEXT: acc.declare_enter dataOperands([[ONCE]])
  ! CHECK: [[AGAIN:%[0-9]+]] = acc.map_info varPtr(%a.1) size(%c16.1) {{.*}} mapFlags(present,implicit) :
  ! CHECK-NEXT: acc.serial dataOperands([[AGAIN]])
  !$acc declare device_resident(a)
  !$acc serial
  a(1) = 0
  !$acc end serial
end subroutine
