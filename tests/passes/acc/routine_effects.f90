! RUN: accfort -emit=acc %s -o in.mlir
! RUN: accfort-opt --passes=acc-routine-effects in.mlir | filecheck %s
! What a call is taken to read and change, once the callee's body has been seen.
module callees
  type view
    real, pointer :: p(:)
  end type
  real :: total
  !$acc declare create(total)
contains
  subroutine double(x, y)
    y = 2 * x
  end subroutine

  subroutine maybe(x, y)
    if (x > 0) y = x
  end subroutine

  subroutine counting(x)
    total = total + x
  end subroutine

  subroutine peeking(x)
    x = total
  end subroutine

  subroutine through(v, x)
    type(view) :: v
    x = v%p(1)
  end subroutine

  subroutine through_copy(v)
    type(view) :: v, own
    own = v
    own%p(1) = 0
  end subroutine

  subroutine stopping(x)
    if (x < 0) error stop
  end subroutine

  ! CHECK-LABEL: func.func @callees.caller
  subroutine caller(v, x, y)
    type(view) :: v
    external unknown
    !$acc routine(unknown) seq
    !$acc serial
    ! CHECK: double{{.*}}) writes(1) defines(1) pure seen loc
    call double(x, y)
    ! CHECK: maybe{{.*}}) writes(1) pure seen loc
    call maybe(x, y)
    ! CHECK: counting{{[^ ]*}} arguments(%x) seen reads(callees.total) changes(callees.total) loc
    call counting(x)
    ! CHECK: peeking{{.*}}) writes(0) defines(0) pure seen reads(callees.total) loc
    call peeking(x)
    ! CHECK: through{{.*}}) writes(1) defines(1) pure seen reads(*) loc
    call through(v, x)
    ! CHECK: through_copy{{.*}}) pure seen changes(*) loc
    call through_copy(v)
    ! CHECK: stopping{{[^ ]*}} arguments(%x) seen loc
    call stopping(x)
    ! CHECK: unknown{{.*}}) writes(0,1) spans(0,1) loc
    call unknown(x, y)
    !$acc end serial
  end subroutine
end module
