! RUN: accfort -emit=gpu %s -o - | filecheck %s

! CHECK: gpu.launch_func @nest
! CHECK: gpu.run_on_host
! CHECK: gpu.launch_func @strided{{.*}} block(%c128{{[.0-9]*}}, %c1

! One nest gets a thread for each iteration, with 32-bit indices and no loop.
! CHECK-LABEL: func.func @nest.line{{.*}} role(kernel)
! CHECK: gpu.thread_id x
! CHECK-NEXT: arith.addi {{.*}} : i32
! CHECK: gpu.thread_id y
! CHECK-NOT: loop
subroutine nest(a, n)
  real :: a(n, n)
  !$acc parallel loop collapse(2)
  do j = 1, n
    do i = 1, n
      a(i, j) = 0
    end do
  end do
end subroutine

! CHECK-LABEL: func.func @strided.line{{.*}} role(kernel)
! CHECK: gpu.grid_dim x
! CHECK: fir.loop
subroutine strided(a, n)
  real :: a(n)
  !$acc parallel loop num_gangs(4) if(n > 9)
  do i = 1, n
    a(i) = 0
  end do
end subroutine
