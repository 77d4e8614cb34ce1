! What the code that accfort adds to a file needs besides Fortran's own intrinsics.
module accfort_intrinsics
  use, intrinsic :: iso_c_binding, only: c_int64_t, c_loc
  implicit none
  ! By way of a module, they can be renamed where a variable has taken their own name.
  intrinsic :: allocated, associated, is_contiguous, lbound, present, sizeof, storage_size, ubound
contains
  ! `loc` takes no variable of assumed rank.
  pure integer(c_int64_t) function loc_of_any_rank(x)
    type(*), intent(in), target :: x(..)
    loc_of_any_rank = transfer(c_loc(x), loc_of_any_rank)
  end function
end module
