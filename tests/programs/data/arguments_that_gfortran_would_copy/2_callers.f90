! No directives here.
module callers
  use kernels
  implicit none
contains
  ! Adds 10 to all of `a`.
  subroutine every_way(a, absent)
    real, target :: a(:, :)
    real, optional :: absent(:, :)
    type(solver) :: s
    real, pointer :: p(:, :), none(:, :)
    real :: before
    type(bag) :: tally
    integer :: trips, merge ! the rewriting must not count on an intrinsic's name
    interface
      subroutine external_bump(x)
        real, contiguous :: x(:, :)
      end subroutine
    end interface
    before = total(a)
    p => a
    nullify (none)
    s%field => a
    s%chosen => bound
    call bump(a, absent)
    call bump(y=none, x=p)
    if (size(a) > 0) call generic_bump(s%field)
    call s%step(a(size(a, 1):1:-1, :))
    call s%chosen(p(:, :))
    go to 10
    error stop 'the label was lost'
10  do 20 trips = 1, 1
20  call external_bump(a)
    associate (left => a(1:1, :), rest => a(2:, :))
      call bump(left, rest)
    end associate
    trips = 0
    do while (total(p) < before + 9*size(a))
      trips = trips + 1
      if (trips > 2) error stop 'the function saw stale data'
      call bump_explicit(size(a), a)
    end do
    choice: if (total(a) < 0) then
      error stop 'the total is negative'
    else if (bumped(p)) then choice
      if (total(p) /= before + 10*size(a)) error stop 'the view ended too late'
    end if choice
    if (sum([(total(a(trips:trips, :)), trips=1, size(a, 1))]) /= total(a)) error stop 'rows'
    tally = a
    if (tally%count /= (.sum.a)) error stop 'operators'
    call bump(a(1:0, :))
  end subroutine

  subroutine bump_records(b, k)
    class(bag) :: b(:)
    integer :: k(:)
    call count_bags(b)
    call generic_bump(k)
  end subroutine

  pure subroutine relay_words(words)
    character(*), intent(inout) :: words(:)
    call shout(words)
  end subroutine
end module
