! Pointer components that a region assigns reach the host, in each element of an assumed-size section.
program main
  implicit none
  type node
    integer, pointer :: p => null()
  end type
  type(node) :: nodes(4)
  integer, target :: values(4) = [10, 20, 30, 40]
  integer :: i
  call point(nodes, 4)
  do i = 1, 4
    if (.not. associated(nodes(i)%p, values(i))) error stop 'a target is wrong'
  end do
  print '(a)', 'ok'
contains
  subroutine point(list, n)
    type(node) :: list(*)
    integer :: n, k
    !$acc parallel loop copy(list(1:n), values)
    do k = 1, n
      list(k)%p => values(k)
    end do
  end subroutine
end program
