! RUN: accfort -cuda -emit=gpu %s -o gpu.mlir
! RUN: accfort-opt --passes=simt-polling gpu.mlir | filecheck %s

module m
contains
  ! CHECK-LABEL: func.func {{.*}}waits
  ! CHECK: fir.runtime simt_poll
  attributes(device) subroutine waits(flag)
    integer :: flag
    do while (flag == 0)
      call threadfence
    end do
  end subroutine

  ! Neither loop's end is up to another thread.
  ! CHECK-LABEL: func.func {{.*}}works
  ! CHECK-NOT: simt_poll
  attributes(device) subroutine works(a, next, n)
    real, volatile :: a(n)
    do
      i = atomicAdd(next, 1)
      if (i >= n) exit
      do while (i > 1)
        a(i) = a(i) + 1
        i = i / 2
      end do
    end do
  end subroutine
end module
