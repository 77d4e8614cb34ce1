! RUN: accfort -emit=acc -stdpar=multicore %s -o in.mlir
! RUN: accfort-opt --passes=acc-concurrent-loops in.mlir | filecheck %s
! Iterations run at once unless they may write a place and read it back.

! CHECK-LABEL: func.func @apart
subroutine apart(w, b, p)
  integer :: w(3000), b(1000), p(1000), i, k
  ! CHECK-NOT: fir.if
  ! CHECK: acc.loop {{.*}}mode(independent)
  do concurrent (i = 1:1000)
    do k = 0, 2
      w(3 * i - k) = k
    end do
    b(p(i)) = b(p(i)) + w(3 * i)
  end do
end subroutine

! CHECK-LABEL: func.func @by_stride
subroutine by_stride(w, b, n)
  integer :: w(*), b(100, 100), n, i, j
  ! CHECK: fir.if
  ! CHECK: acc.loop {{.*}}mode(independent)
  ! CHECK: acc.loop {{.*}}mode(seq)
  do concurrent (i = 1:100, j = 1:100)
    w(i + n * j) = i
    b(i, j) = w(i + n * j)
  end do
end subroutine

! CHECK-LABEL: func.func @overlapping
subroutine overlapping(w, b)
  integer :: w(1001), b(1000), i
  ! CHECK-NOT: fir.if
  ! CHECK: acc.loop {{.*}}mode(auto)
  do concurrent (i = 1:1000)
    w(i) = 1
    w(i + 1) = 2
    b(i) = w(i)
  end do
end subroutine
