! expect-runtime-error: 'table(1:n)'
! Nothing says how much of the dummy a firstprivate copy needs.
subroutine look_up(table, found, n)
  integer :: n, table(3), found(n), i
  !$acc parallel loop firstprivate(table)
  do i = 1, n
    found(i) = table(i)
  end do
end subroutine

program overrun
  integer :: table(8), found(8)
  table = 1
  call look_up(table, found, 8)
  print *, found
end program
