! memory: separate
! expect-runtime-error: 'field(:, 1:n)'
! The implicit copy has only the one column that is declared.
subroutine clear(field, rows, columns)
  integer :: rows, columns, field(rows, 1), i, j
  !$acc parallel loop collapse(2)
  do j = 1, columns
    do i = 1, rows
      field(i, j) = 0
    end do
  end do
end subroutine

program overrun
  integer :: field(5, 4)
  call clear(field, 5, 4)
  print *, field
end program
