! flags: -fno-automatic
subroutine step(is_first, total)
  logical :: is_first
  real :: total
  real, pointer :: history(:)
  if (is_first) allocate(history(9), source=0.0)
  !$acc kernels
  history = history + 1
  !$acc end kernels
  total = sum(history)
end subroutine

program pointer_kept_by_no_automatic
  call step(.true., total)
  call step(.false., total)
  if (total /= 18) error stop 1
  print '(a)', 'ok'
end program
