! RUN: accfort -DLEVEL=gang -DOUTER=worker -DINNER=vector -DCALLEE=seq -emit=mapped %s -o - | filecheck %s --check-prefix=FINE
! RUN: accfort -DLEVEL=gang(dim:2) -DOUTER=gang(dim:2) -DINNER=gang -DCALLEE=worker -emit=mapped %s -o - | filecheck %s --check-prefix=FINE
! RUN: not accfort -DLEVEL=gang -DOUTER=vector -DINNER=worker -DCALLEE=seq -emit=mapped %s -o - | filecheck %s --check-prefix=ORDER
! RUN: not accfort -DLEVEL=gang -DOUTER=gang -DINNER=gang -DCALLEE=seq -emit=mapped %s -o - | filecheck %s --check-prefix=TWICE
! RUN: not accfort -DLEVEL=worker -DOUTER=gang -DINNER=vector -DCALLEE=seq -emit=mapped %s -o - | filecheck %s --check-prefix=ROUTINE
! RUN: not accfort -DLEVEL=gang -DOUTER=gang -DINNER=vector -DCALLEE=vector -emit=mapped %s -o - | filecheck %s --check-prefix=CALL
! RUN: accfort -DLEVEL=gang -DOUTER=vector -DINNER=vector -DCALLEE=seq -emit=mapped %s -o - | filecheck %s --check-prefix=LANES
! LANES: acc.loop {{.*}}vector mode(independent)
! LANES: acc.loop {{.*}}mode(seq)
! FINE: func.func
subroutine nest
  !$acc routine LEVEL
  external callee
  !$acc routine(callee) CALLEE
  ! ROUTINE: :[[# @LINE + 1]]:9: error: a gang loop cannot be inside a worker routine
  !$acc loop OUTER
  do j = 1, 8
    ! TWICE: :[[# @LINE + 3]]:11: error: a gang loop cannot be inside a gang loop
    ! ORDER: :[[# @LINE + 2]]:11: error: a worker loop cannot be inside a vector loop
    ! ORDER: :[[# @LINE - 4]]:9: note: this is a vector loop
    !$acc loop INNER
    do i = 1, 8
      ! CALL: :[[# @LINE + 1]]:{{[0-9]+}}: error: a call of a vector routine cannot be inside a vector loop
      call callee
    end do
  end do
end subroutine
