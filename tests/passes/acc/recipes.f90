! RUN: accfort -emit=acc %s -o in.mlir
! RUN: accfort-opt --passes=acc-recipes,acc-recipes in.mlir | filecheck %s
! Recipes initialize, copy and combine. Each is put first, so they appear in reverse.

! CHECK: acc.private.recipe @private_ref_type_{{.*}}_default
! CHECK-NEXT: ^([[OWN:%[0-9]+]]: {{.*}}, [[DEFAULT:%[0-9]+]]: {{.*}}):
! CHECK-NEXT: fir.copy [[DEFAULT]], [[OWN]]

! A composite is reduced member by member.
! CHECK: acc.reduction.recipe @reduction_mul_ref_type_
! CHECK: arith.constant 1.0 : f32
! CHECK: arith.constant 1 : i32
! CHECK: combiner {
! CHECK: arith.mulf
! CHECK: arith.muli

! CHECK: acc.reduction.recipe @reduction_iand_ref_i32
! CHECK: arith.constant -1 : i32
! CHECK: combiner {
! CHECK: arith.andi

! One recipe serves arrays of any shape.
! CHECK: acc.reduction.recipe @reduction_add_box_array_xf32
! CHECK: fir.do_loop
! CHECK: arith.constant 0.0 : f32
! CHECK: combiner {
! CHECK: fir.do_loop
! CHECK: arith.addf

! CHECK: acc.reduction.recipe @reduction_min_ref_i32
! CHECK: arith.constant 2147483647 : i32

! CHECK: acc.reduction.recipe @reduction_max_ref_f32
! CHECK-NEXT: ^([[OWN:%[0-9]+]]: !fir.ref<f32>):
! CHECK-NEXT: [[LEAST:%[0-9]+]] = arith.constant -inf : f32
! CHECK-NEXT: fir.store [[LEAST]], [[OWN]]
! CHECK-NEXT: } combiner {
! CHECK-NEXT: ^([[TOTAL:%[0-9]+]]: !fir.ref<f32>, [[PART:%[0-9]+]]: !fir.ref<f32>):
! CHECK: [[LARGER:%[0-9]+]] = arith.maxnumf
! CHECK-NEXT: fir.store [[LARGER]], [[TOTAL]]

! CHECK: acc.firstprivate.recipe @firstprivate_ref_f32 {{.*}}copy {
! CHECK-NEXT: ^([[ORIGINAL:%[0-9]+]]: !fir.ref<f32>, [[OWN:%[0-9]+]]: !fir.ref<f32>):
! CHECK-NEXT: [[VALUE:%[0-9]+]] = fir.load [[ORIGINAL]]
! CHECK-NEXT: fir.store [[VALUE]], [[OWN]]

! CHECK: acc.private.recipe @private_ref_f32
! CHECK-NOT: .recipe
subroutine clauses(x, y, z, top, low, a, b, mask)
  type pair
    real :: x
    integer :: k = 7
  end type
  type(pair) :: t, u
  real :: a(4), b(:)
  ! CHECK: name("x") {{.*}} recipe(@private_ref_f32)
  ! CHECK: name("y") {{.*}} recipe(@private_ref_f32)
  ! CHECK: name("z") {{.*}} recipe(@firstprivate_ref_f32)
  ! CHECK: name("a") {{.*}} recipe(@reduction_add_box_array_xf32)
  ! CHECK: name("b(2:3)") {{.*}} recipe(@reduction_add_box_array_xf32)
  !$acc parallel private(x, y) firstprivate(z) reduction(max:top) reduction(min:low) &
  !$acc& reduction(+:a, b(2:3)) reduction(iand:mask) reduction(*:t) private(u)
  top = max(top, 1.0)
  !$acc end parallel
end subroutine
