! RUN: accfort -emit=acc %s -o in.mlir
! RUN: accfort-opt --passes=acc-device-type,dead-code in.mlir | filecheck %s
! The best match for the CPU replaces the default clause of the same name; others still apply.
subroutine chosen
  ! CHECK-NOT: acc.device_clauses
  ! CHECK: acc.parallel numGangs(%c4) vectorLength(%c2) source
  !$acc parallel num_gangs(1) vector_length(2) device_type(*) num_gangs(3) num_workers(9) &
  !$acc& device_type(multicore) num_gangs(4) device_type(nvidia) num_gangs(80)
  ! CHECK: acc.loop {{(private.%[0-9]+. )?}}mode(seq)
  !$acc loop gang device_type(*) seq
  do i = 1, 8
  end do
  ! CHECK: acc.loop {{(private.%[0-9]+. )?}}vector lowers
  !$acc loop seq device_type(host) vector
  do i = 1, 8
  end do
  ! CHECK: acc.loop {{(private.%[0-9]+. )?}}gang lowers
  !$acc loop gang device_type(nvidia) vector(32)
  do i = 1, 8
  end do
  !$acc end parallel
  ! CHECK: acc.update async(%c7) dataOperands
  !$acc update self(x) async device_type(discrete) async(7)
end subroutine
