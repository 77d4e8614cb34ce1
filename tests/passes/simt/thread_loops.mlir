// RUN: accfort-opt --passes=simt-thread-loops %s | filecheck %s

gpu.module {
  // CHECK-LABEL: func.func @plain role(kernel) wholeBlock
  // CHECK-COUNT-2: fir.do_loop
  // CHECK: fir.do_loop {{.*}} independent
  func.func @plain role(kernel) {
    %x = gpu.thread_id x : i32
  }

  // The barrier is at the far side of a cycle of calls.
  func.func @first {
    fir.call @second
    gpu.barrier
  }
  func.func @second {
    fir.call @first
  }
  // CHECK-LABEL: func.func @waits role(kernel)
  // CHECK-NOT: {{wholeBlock|fir.do_loop}}
  func.func @waits role(kernel) {
    fir.call @first
  }
  func.func @waits_too role(kernel) {
    fir.call @second
  }
}
