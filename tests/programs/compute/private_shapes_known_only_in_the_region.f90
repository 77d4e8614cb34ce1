! A private copy has the shape that its variable has where the loop starts, whoever knows it.
module shapes
  implicit none
  type holder
    integer, allocatable :: bins(:)
  end type
contains
  subroutine in_routine(total, n)
    !$acc routine vector
    integer, intent(out) :: total
    integer, value :: n
    integer :: work(n), fixed(3), i
    total = 0
    !$acc loop vector private(work, fixed) reduction(+:total)
    do i = 1, 40
      work = i
      fixed = -i
      total = total + sum(work) + sum(fixed) + size(work)
    end do
  end subroutine

  subroutine nested_sections(h, n, sums)
    integer :: n, h(2), sums(8), j, i
    !$acc parallel loop gang copyout(sums)
    do j = 1, 8
      sums(j) = 0
      !$acc loop vector private(h(1:n + j)) reduction(+:sums(j))
      do i = 1, 50
        h(n + j) = i
        h(n) = j
        sums(j) = sums(j) + h(n + j) * h(n)
      end do
    end do
  end subroutine

  subroutine merged_and_tiled(a, n, text)
    integer :: n, a(20, 20), work(n), i, j
    character(*) :: text
    !$acc parallel loop private(work) copyout(a)
    do j = 1, 20
      !$acc loop private(work, text)
      do i = 1, 20
        work = i + j
        text = 'x'
        a(i, j) = sum(work) + len(text) + len_trim(text)
      end do
    end do
    !$acc parallel loop tile(4, 4) private(work) copy(a)
    do j = 1, 20
      do i = 1, 20
        work = i
        a(i, j) = a(i, j) - sum(work)
      end do
    end do
  end subroutine
end module

program main
  use shapes
  implicit none
  integer, target :: short(2), long(9)
  integer, pointer :: p(:)
  type(holder) :: many(2)
  integer :: totals(6), sums(8), big(40), a(20, 20), i, j
  character(5) :: text

  !$acc parallel loop gang copyout(totals)
  do j = 1, 6
    call in_routine(totals(j), j)
  end do
  if (any(totals /= [(820 * (j - 3) + 40 * j, j = 1, 6)])) error stop 'in a routine'

  call nested_sections(big, 20, sums)
  if (any(sums /= [(1275 * j, j = 1, 8)])) error stop 'a section that the region computes'

  call merged_and_tiled(a, 7, text)
  if (any(a /= reshape([((7 * j + 6, i = 1, 20), j = 1, 20)], [20, 20]))) error stop 'merged and tiled'

  short = 0
  long = 0
  p => short
  !$acc parallel num_gangs(1) copy(short, long)
  p => long
  !$acc loop vector reduction(+:p)
  do i = 1, 90
    p(mod(i, 9) + 1) = p(mod(i, 9) + 1) + 1
  end do
  !$acc end parallel
  if (any(long /= 10) .or. any(short /= 0)) error stop 'a pointer that the region assigns'

  allocate(many(1)%bins(3), many(2)%bins(5), source=0)
  !$acc parallel loop gang copy(many, many(1)%bins, many(2)%bins)
  do j = 1, 2
    !$acc loop vector reduction(+:many(j)%bins)
    do i = 1, 60
      many(j)%bins(mod(i, 2 * j + 1) + 1) = many(j)%bins(mod(i, 2 * j + 1) + 1) + 1
    end do
  end do
  if (any(many(1)%bins /= 20) .or. any(many(2)%bins /= 12)) error stop 'a component of each element'
  print '(a)', 'ok'
end program
