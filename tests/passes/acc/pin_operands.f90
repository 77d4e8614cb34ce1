! RUN: accfort -emit=acc %s -o in.mlir
! RUN: accfort-opt --passes=acc-pin-operands,acc-device-type,dead-code in.mlir | filecheck %s
! The CPU form has no use for `many`, but the host must supply it to both forms.

! CHECK: [[MANY:%[a-z0-9.]+]] = fir.host_{{.*}}"many"
! CHECK: acc.parallel
! CHECK-NOT: numGangs
! CHECK-SAME: hostOperands({{.*}}[[MANY]]
subroutine s(many)
  !$acc parallel device_type(nvidia) num_gangs(many)
  !$acc end parallel
end subroutine
