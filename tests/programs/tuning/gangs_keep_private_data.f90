! With one iteration for each gang, a gang loop finds what its own gang left in private memory.
! Only a section of a long array is on the device, and an element far from it is never read.
program gangs_keep_private_data
  implicit none
  integer, parameter :: gangs = 29, long = 40000000
  real, save :: far(long)
  integer :: kept(3), found(gangs), g
  !$acc parallel num_gangs(gangs) private(kept)
  !$acc loop gang
  do g = 1, gangs
    kept = [g, 2 * g, 3 * g]
  end do
  !$acc loop gang
  do g = 1, gangs
    found(g) = sum(kept)
  end do
  !$acc end parallel
  if (any(found /= [(6 * g, g = 1, gangs)])) error stop 1

  !$acc parallel num_gangs(gangs) private(kept)
  kept = 0
  !$acc loop gang
  do g = 1, gangs
    kept(mod(g, 3) + 1) = kept(mod(g, 3) + 1) + g
    found(g) = sum(kept)
  end do
  !$acc end parallel
  if (any(found /= [(g, g = 1, gangs)])) error stop 2

  far(long - 9:) = 1
  !$acc parallel loop copyin(far(long - 9:))
  do g = 1, gangs
    if (found(g) > 100) found(g) = int(far(9))
    found(g) = found(g) + int(far(long))
  end do
  if (any(found /= [(g + 1, g = 1, gangs)])) error stop 3
  print '(a)', 'ok'
end program
