module grids
  implicit none
  type :: level
    real, allocatable :: weights(:)
  end type
  type :: grid
    real, pointer :: h(:) => null(), unused(:) => null()
    type(level), pointer :: coarse => null()
  end type
contains
  subroutine relax(g, i)
    !$acc routine seq
    type(grid), intent(in) :: g
    integer, intent(in) :: i
    g%h(i) = g%h(i) * g%coarse%weights(i)
  end subroutine
end module
