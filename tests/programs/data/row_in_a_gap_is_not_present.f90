! memory: separate
! expect-runtime-error: not present
program row_in_a_gap_is_not_present
  real :: q(9)
  q = 1
  !$acc enter data copyin(q(1:9:2))
  !$acc update self(q(2:8:2))
end program
