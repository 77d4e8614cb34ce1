! RUN: accfort -cuda -emit=gpu %s -o gpu.mlir
! RUN: accfort-opt --passes=simt-rounding gpu.mlir | filecheck %s
! LLVM is not told what `pow` is, so the exact powers are made here.
attributes(global) subroutine powers(a)
  real :: a(3)
  ! CHECK: gpu.module
  ! CHECK-NOT: math.powf
  ! CHECK: arith.mulf
  ! CHECK: arith.divf
  ! CHECK: math.powf
  a(1) = a(1)**2.0
  a(2) = a(2)**(-1.0)
  a(3) = a(3)**0.3
end subroutine
