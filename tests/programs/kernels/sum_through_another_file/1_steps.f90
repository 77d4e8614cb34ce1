! A sum that another file's routine keeps is carried by the loop, whatever the routine declares.
module steps
  implicit none
contains
  pure subroutine add(s, x)
    !$acc routine seq
    integer, intent(inout) :: s
    integer, intent(in) :: x
    s = s + x
  end subroutine

  subroutine add_without_intent(s, x)
    !$acc routine seq
    integer :: s, x
    s = s + x
  end subroutine
end module
