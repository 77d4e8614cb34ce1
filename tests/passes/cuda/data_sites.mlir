// RUN: accfort-opt --passes=cuf-data-sites %s | filecheck %s
// Each step becomes a site, which the host calls in the place of the step's statement.

acc.global @g holds(!fir.array<3xf32>) dataClause(cuf_device)

// CHECK-LABEL: func.func @steps role(host)
// CHECK: acc.site @accfort__d1 hostOperands(%x, %a) source(1)
// CHECK: acc.site @accfort__d2 hostOperands(%a, %status, {{.*}}) source(2)
// CHECK: acc.site @accfort__d3 source(3)
func.func @steps role(host) {
  %x = fir.host_variable name("x") : !fir.ref<f32>
  %a = fir.host_variable name("a") guard(allocated) : !fir.ref<!fir.box<!fir.heap<!fir.array<?xf32>>>>
  %status = fir.host_variable name("status") : !fir.ref<i32>
  %n = fir.host_value "n" : i64

  // A scalar fills the target, which must have memory.
  // CHECK-LABEL: func.func @accfort__d1 role(site)
  // CHECK: fir.is_present
  // CHECK: fir.runtime fail
  // CHECK: fir.runtime cuda_transfer
  cuf.data_transfer %x, %a statement(1) toDevice

  // The descriptor changes only if there was memory.
  // CHECK-LABEL: func.func @accfort__d2 role(site)
  // CHECK: [[CODE:%[0-9]+]] = cuf.alloc {{.*}} memory(managed) mayFail
  // CHECK: fir.store [[CODE]], %status
  // CHECK: fir.if
  // CHECK: [[BOX:%[0-9]+]] = fir.embox
  // CHECK: fir.store [[BOX]], %a
  cuf.allocate %a statement(2) memory(managed) lowers(%n) uppers(%n) status(%status)

  // CHECK-LABEL: func.func @accfort__d3 role(site)
  // CHECK: [[DESCRIPTOR:%[0-9]+]] = cuf.host_address @g
  // CHECK: cuf.device_address @g
  // CHECK: fir.store {{.*}} [[DESCRIPTOR]]
  cuf.bind @g, !fir.array<3xf32> statement(3) lowers(0)
}
