! RUN: accfort -emit=mapped %s -o in.mlir
! RUN: accfort-opt --passes=acc-outline in.mlir | filecheck %s
! Each directive becomes a site function, and a compute construct a kernel too.
subroutine host(a, x, flag)
  real :: a(100)
  logical :: flag
  !$acc data copy(a) if(flag)
  !$acc parallel loop async(1)
  do i = 1, 100
    a(i) = x
  end do
  !$acc update self(a)
  call work(a)
  !$acc end data
  !$acc set device_num(2)
end subroutine

! CHECK-LABEL: func.func @host role(host)
! CHECK: acc.site @[[BEGIN:[^ ]+]] hostOperands({{.*}}) condition(
! CHECK: acc.site @[[LOOP:[^ ]+]] hostOperands({{.*}}) position(instead)
! CHECK: acc.site @[[UPDATE:[^ ]+]] hostOperands(
! CHECK: fir.host_code
! CHECK: acc.site @[[END:[^ ]+]] source(
! CHECK: acc.site @[[SET:[^ ]+]] source(

! CHECK: func.func @[[BEGIN]] role(site)
! CHECK: [[A:%[0-9]+]] = acc.map_info varPtr(%a)
! CHECK: acc.request dataOperands([[A]]) if({{.*}}) action(data_begin)

! CHECK: func.func @[[END]] role(site)
! CHECK-NEXT: fir.runtime data_end

! The scalar travels as an argument, so the runtime is not told of its map.
! CHECK: func.func @[[LOOP]] role(site)
! CHECK: [[A:%[0-9]+]] = acc.map_info varPtr(%a)
! CHECK: acc.request async(%c1) dataOperands([[A]]) action(data_begin)
! CHECK: [[X:%[0-9]+]] = fir.load
! CHECK: acc.launch @[[KERNEL:[^ ]+]] arguments({{.*}}[[X]]{{.*}}) automatic(1)
! CHECK-NEXT: fir.runtime data_end

! CHECK: func.func @[[KERNEL]] role(kernel) private noalias(
! CHECK: acc.compute_region
! CHECK: acc.loop

! CHECK: func.func @[[UPDATE]] role(site)
! CHECK: acc.request dataOperands({{.*}}) action(update)

! CHECK: func.func @[[SET]] role(site)
! CHECK: fir.runtime set_device
