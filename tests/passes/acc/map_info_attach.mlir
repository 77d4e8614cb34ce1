// RUN: accfort-opt --passes=acc-map-info %s | filecheck %s
// RUN: accfort-opt --passes=acc-map-info,acc-map-info %s | filecheck %s
// Attach points, descriptors and sizes, for forms of IR that lowering does not produce.

// CHECK-LABEL: func.func @attach_points
func.func @attach_points role(host) {
  %p = fir.host_variable name("p") : !fir.ref<!fir.box<!fir.ptr<!fir.array<?xf64>>>>
  %q = fir.host_variable name("q") : !fir.ref<!fir.ref<f64>>
  %x = fir.host_variable name("x") : !fir.ref<f64>
  // CHECK: [[BOX:%[0-9]+]] = fir.load %p
  // CHECK: [[DATA:%[0-9]+]] = fir.box_addr [[BOX]]
  %box = fir.load %p : !fir.box<!fir.ptr<!fir.array<?xf64>>>
  %data = fir.box_addr %box : !fir.ref<!fir.array<?xf64>>

  // One that the entry op gives is kept.
  // CHECK: acc.map_info varPtr(%x) varPtrPtr(%q) size(%c8) elementSize(8) name("given") mapFlags(to,ptr_and_obj)
  %0 = acc.copyin varPtr(%x) varPtrPtr(%q) name("given") : !fir.ref<f64>
  // CHECK: acc.map_info varPtr([[DATA]]) varPtrPtr(%q) desc([[BOX]]) {{.*}} name("preferred")
  %1 = acc.copyin varPtr(%data) varPtrPtr(%q) name("preferred") : !fir.ref<!fir.array<?xf64>>

  // Data that was reached through a descriptor attaches there, and the descriptor gives its size.
  // CHECK: acc.map_info varPtr([[DATA]]) varPtrPtr(%p) desc([[BOX]]) size(%c0{{[.0-9]*}}) elementSize(8) name("data") descKind(cfi) mapFlags(to,ptr_and_obj)
  %2 = acc.copyin varPtr(%data) name("data") : !fir.ref<!fir.array<?xf64>>
  // CHECK: acc.map_info varPtr([[BOX]]) varPtrPtr(%p) size(%c0{{[.0-9]*}}) elementSize(8) name("value") descKind(cfi) mapFlags(to,ptr_and_obj)
  %3 = acc.copyin varPtr(%box) name("value") : !fir.box<!fir.ptr<!fir.array<?xf64>>>

  // The storage itself has none, and an implicit clause infers none.
  // CHECK: acc.map_info varPtr(%p) size(%c0{{[.0-9]*}}) elementSize(8) name("storage") descKind(cfi) mapFlags(to,ptr_and_obj)
  %4 = acc.copyin varPtr(%p) name("storage") : !fir.ref<!fir.box<!fir.ptr<!fir.array<?xf64>>>>
  // CHECK: acc.map_info varPtr([[DATA]]) size(%cm1) elementSize(8) name("implicit data") mapFlags(to,implicit)
  %5 = acc.copyin varPtr(%data) name("implicit data") implicit : !fir.ref<!fir.array<?xf64>>
  // CHECK: acc.map_info varPtr([[BOX]]) size(%c0{{[.0-9]*}}) elementSize(8) name("implicit value") descKind(cfi) mapFlags(to,implicit)
  %6 = acc.copyin varPtr(%box) name("implicit value") implicit : !fir.box<!fir.ptr<!fir.array<?xf64>>>
  acc.enter_data dataOperands(%0, %1, %2, %3, %4, %5, %6)
}

// CHECK-LABEL: func.func @dummy_data
func.func @dummy_data role(host) {
  %d = fir.host_variable name("d") : !fir.box<!fir.array<?xf32>>
  %data = fir.box_addr %d : !fir.ref<!fir.array<?xf32>>
  // CHECK: acc.map_info varPtr({{%[0-9]+}}) size(%cm1) elementSize(4) name("explicit") mapFlags(present)
  %0 = acc.present varPtr(%data) name("explicit") : !fir.ref<!fir.array<?xf32>>
  // CHECK: acc.map_info varPtr({{%[0-9]+}}) size(%c0) elementSize(4) name("implicit") mapFlags(present,implicit)
  %1 = acc.present varPtr(%data) name("implicit") implicit : !fir.ref<!fir.array<?xf32>>
  acc.data dataOperands(%0, %1)
}

// CHECK-LABEL: func.func @private_storage
func.func @private_storage role(host) {
  %n = fir.host_value "n" : i64
  // CHECK: [[ROOM:%[0-9]+]] = acc.privatize {{.*}} name("known")
  // CHECK: [[SIZE:%[0-9]+]] = arith.muli {{(%c24, %0|%0, %c24)}}
  // CHECK-NEXT: acc.map_info varPtr([[ROOM]]) size([[SIZE]]) elementSize(8) name("known") mapFlags(private,worker_private)
  // CHECK-NOT: acc.map_info
  %0 = acc.privatize !fir.array<3x?xf64> extents(%n) levels(worker) name("known") : !acc.token
  %1 = acc.privatize !fir.array<?xf64> levels(gang) name("no extent") : !acc.token
  %2 = acc.privatize !fir.char<1,?> levels(gang) name("no length") : !acc.token
}
