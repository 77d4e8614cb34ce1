// RUN: accfort-opt --passes=dead-code %s | filecheck %s

// CHECK-LABEL: func.func @routine
// CHECK-NEXT: ^([[X:%[0-9]+]]: !fir.ref<i32>):
// CHECK-NEXT: %c1 = arith.constant 1
// CHECK-NEXT: fir.store %c1, [[X]]
// CHECK-NEXT: }
func.func @routine {
^(%x: !fir.ref<i32>):
  %one = arith.constant 1 : i32
  %unused = fir.alloca : !fir.ref<i32>
  %old = fir.load %x : i32
  %sum = arith.addi %old, %one : i32
  fir.store %one, %x
}

// A site's facts keep their places, used or not.
// CHECK-LABEL: func.func @site
// CHECK-NEXT: fir.host_value "n"
// CHECK-NEXT: }
func.func @site role(site) {
  %n = fir.host_value "n" : i32
  %twice = arith.addi %n, %n : i32
}
