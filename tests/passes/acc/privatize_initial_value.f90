! RUN: accfort -emit=acc %s -o in.mlir
! RUN: accfort-opt --passes=acc-privatize in.mlir | filecheck %s
! A firstprivate copy starts from a value that is mapped.
subroutine initial_value(a)
  real :: a(4)
  ! CHECK: [[A:%[0-9]+]] = acc.firstprivate_map varPtr(%a) name("a") dataClause(acc_firstprivate)
  ! CHECK-NEXT: [[COPY:%[0-9]+]] = acc.firstprivate varPtr([[A]])
  ! CHECK-NEXT: acc.parallel firstprivate([[COPY]]) dataOperands([[A]])
  !$acc parallel firstprivate(a)
  !$acc end parallel
end subroutine
