! expect-compile-error: 6 initial
module tables
  real, target :: defaults(3) = 1
  !$acc declare copyin(defaults)
  type :: lookup
    real, pointer :: values(:) => defaults
  end type
contains
  real function first()
    !$acc routine seq
    type(lookup) :: own
    first = own%values(1)
  end function
end module
