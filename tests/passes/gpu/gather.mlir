// RUN: accfort-opt --passes=gpu-gather %s | filecheck %s

// CHECK-LABEL: func.func @site
// CHECK: gpu.launch_func @k arguments(%c2)
func.func @site role(site) {
  %one = arith.constant 1 : i64
  %two = arith.constant 2 : i64
  gpu.launch_func @k arguments(%one, %two) grid(%one, %one, %one) block(%one, %one, %one)
}

// CHECK: gpu.module
// CHECK-NEXT: func.func @k
// CHECK-NEXT: ^(%{{[0-9]+}}: i64):
func.func @k role(kernel) private {
^(%unused: i64, %used: i64):
  %sum = arith.addi %used, %used : i64
}
