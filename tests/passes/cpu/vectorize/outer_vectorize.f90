! RUN: accfort -emit=mapped %s -o in.mlir
! RUN: accfort-opt --passes=acc-outline,dead-stores,cpu-materialize,cpu-estimate-work,cpu-map-to-threads,cpu-outer-vectorize in.mlir | filecheck %s
! The lanes go inside the recurrence, where that is estimated to be faster.
subroutine sweeps(a, x, n, m)
  real :: x(n), a(n, m), work(40)
  ! CHECK: role(kernel)
  ! CHECK: fir.alloca count(%c1024{{[.0-9]*}}) name("work") level(vector)
  ! CHECK: fir.do_loop %c2{{.*}}
  ! CHECK: fir.do_loop {{.*}} independent
  ! CHECK: fir.array_coor %a
  !$acc parallel loop private(work)
  do i = 1, n
    work(1) = 0
    do k = 2, m
      work(k) = work(k - 1) + a(i, k)
      a(i, k) = work(k)
    end do
  end do
  ! CHECK: role(kernel)
  ! CHECK-NOT: level(vector)
  !$acc parallel loop
  do j = 1, m
    do k = 2, n
      a(k, j) = 2 * a(k, j)
    end do
  end do
  ! A slow recurrence is worth loading the lanes one by one, in narrow strips.
  ! CHECK: role(kernel)
  ! CHECK: !fir.array<16xi32>
  !$acc parallel loop
  do j = 1, m
    do k = 2, n
      a(k, j) = 1 / (2 - a(k, j) * a(k - 1, j))
    end do
  end do
  ! One element for all lanes, under a condition, is read once for a strip and not gathered.
  ! CHECK: role(kernel)
  ! CHECK: level(vector)
  !$acc parallel loop
  do i = 1, n
    if (x(i) > 0) x(i) = a(1, m)
  end do
  ! An element that the inner loop keeps to is no reason to take that loop's lanes.
  ! CHECK: role(kernel)
  ! CHECK-NOT: level(vector)
  !$acc parallel loop gang private(total)
  do i = 1, n
    total = 0
    !$acc loop vector reduction(+:total)
    do j = 1, i - 1
      total = total + (x(i) - x(j))**2
    end do
    a(i, 1) = total
  end do
end subroutine

! What a later loop over the lanes needs is kept, and not all that it was made from.
subroutine kept(a, b, c, w, n, k)
  real :: a(n), b(n), c(n), w(n)
  ! CHECK: role(kernel)
  ! CHECK: fir.alloca {{.*}}!fir.array<256xf32>
  ! CHECK-NOT: !fir.ref<!fir.array<256xf32>>
  ! CHECK: fir.do_loop
  !$acc parallel loop
  do i = 1, n
    t = a(i) * b(i) + c(i)
    if (t > 0) a(i) = t * w(k)
  end do
end subroutine
