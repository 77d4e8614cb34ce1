// RUN: accfort-opt --passes=cuf-device-globals %s | filecheck %s
// RUN: accfort-opt --passes=cuf-device-globals,cuf-device-globals %s | filecheck %s

!fir.type<held> = {x: f32}
!fir.type<boxed> = {link: !fir.box<!fir.ptr<!fir.type<linked>>>}
!fir.type<linked> = {back: !fir.box<!fir.ptr<!fir.type<boxed>>>}
!fir.type<ignored> = {x: f32}

// The copies are in the order of the originals, and nothing else is among them.
// CHECK: gpu.module

// Its address is taken. Another file defines the next, so it stays a declaration.
// CHECK-NEXT: fir.global @saved
// CHECK-NEXT: acc.global @elsewhere
// CHECK-NOT: dataClause
fir.global @saved, i32
acc.global @elsewhere holds(i32)
fir.global @only_declared, i32
fir.global @never_named, i32

// A registered variable brings its type's descriptor, through a descriptor and an array.
// CHECK: acc.global @registered
// CHECK-NEXT: fir.type_info @type.held
acc.global @registered holds(!fir.box<!fir.heap<!fir.array<?x!fir.type<held>>>>) dataClause(acc_create)
fir.type_info @type.held, !fir.type<held> constant size(4)

// So does a type that is put in a descriptor, with all that it refers to, round a cycle.
// CHECK-NEXT: fir.type_info @type.boxed
// CHECK-NEXT: fir.dt_component "link"
// CHECK-NEXT: }
// CHECK-NEXT: fir.type_info @type.linked
// CHECK-NEXT: fir.dt_component "back"
// CHECK-NEXT: }
fir.type_info @type.boxed, !fir.type<boxed> constant size(8) {
  fir.dt_component "link" offset(0) descriptorSize(8) derived(@type.linked)
}
fir.type_info @type.linked, !fir.type<linked> constant size(8) {
  fir.dt_component "back" offset(0) descriptorSize(8) derived(@type.boxed)
}
fir.type_info @type.ignored, !fir.type<ignored> constant size(4)

// One that is there already is skipped, and the constant array after it is still copied.
// CHECK-NEXT: fir.global @table
// CHECK-NEXT: fir.global @present
// CHECK-NEXT: func.func @routine
fir.global @present, !fir.array<1xi8> data("01") constant
fir.global @table, !fir.array<2xi8> data("0102") constant

gpu.module {
  fir.global @present, !fir.array<1xi8> data("01") constant
  func.func @routine {
  ^(%record: !fir.ref<!fir.type<boxed>>):
    %saved = fir.address_of @saved : !fir.ref<i32>
    %named = fir.declare name("saved") memory(%saved) : !fir.ref<i32>
    %value = fir.load %named : i32
    %elsewhere = fir.address_of @elsewhere : !fir.ref<i32>
    fir.store %value, %elsewhere
    %address = fir.address_of @only_declared : !fir.ref<i32>
    %unused = fir.declare name("only_declared") memory(%address) : !fir.ref<i32>
    %box = fir.embox %record : !fir.box<!fir.type<boxed>>
  }
}
