! An implicit copy finds the members of records that are present, whether or not those are too.
program members_of_present_records
  implicit none
  type :: cell
    real, allocatable :: v(:)
  end type
  type(cell) :: cells(3)
  integer :: k, round
  do k = 1, 3
    allocate(cells(k)%v(4), source=real(k))
  end do
  !$acc enter data copyin(cells(1)%v)
  !$acc enter data copyin(cells)
  !$acc enter data copyin(cells(2)%v)
  do round = 1, 2
    !$acc parallel loop
    do k = 1, 3
      cells(k)%v = 2 * cells(k)%v
    end do
  end do
  !$acc exit data copyout(cells(1)%v, cells(2)%v) delete(cells)
  if (any([(cells(k)%v(4) /= 4 * k, k = 1, 3)])) error stop 1
  print '(a)', 'ok'
end program
