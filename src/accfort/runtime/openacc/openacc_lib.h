! The OpenACC 3.4 runtime API, valid in fixed and in free form.
      include 'openacc_common.h'

! The standard's names for these arguments would not fit in 72 columns.
! The openacc module has them.

      interface acc_memcpy_to_device
        subroutine accfort_memcpy_to_device(to, from, bytes)
          use, intrinsic :: iso_c_binding, only: c_ptr
!GCC$ ATTRIBUTES NO_ARG_CHECK :: from
          type(*), dimension(*), target :: from
          type(c_ptr), value :: to
          type(*), intent(in) :: bytes(..)
        end subroutine
      end interface

      interface acc_memcpy_to_device_async
        subroutine accfort_memcpy_to_device_q(to, from, bytes, q)
          use, intrinsic :: iso_c_binding, only: c_ptr
!GCC$ ATTRIBUTES NO_ARG_CHECK :: from
          type(*), dimension(*), target :: from
          type(c_ptr), value :: to
          type(*), intent(in) :: bytes(..), q(..)
        end subroutine
      end interface

      interface acc_memcpy_from_device
        subroutine accfort_memcpy_from_device(to, from, bytes)
          use, intrinsic :: iso_c_binding, only: c_ptr
!GCC$ ATTRIBUTES NO_ARG_CHECK :: to
          type(*), dimension(*), target :: to
          type(c_ptr), value :: from
          type(*), intent(in) :: bytes(..)
        end subroutine
      end interface

      interface acc_memcpy_from_device_async
        subroutine accfort_memcpy_from_device_q(to, from, bytes, q)
          use, intrinsic :: iso_c_binding, only: c_ptr
!GCC$ ATTRIBUTES NO_ARG_CHECK :: to
          type(*), dimension(*), target :: to
          type(c_ptr), value :: from
          type(*), intent(in) :: bytes(..), q(..)
        end subroutine
      end interface

      interface acc_memcpy_device
        subroutine accfort_memcpy_device(to, from, bytes)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(c_ptr), value :: to, from
          type(*), intent(in) :: bytes(..)
        end subroutine
      end interface

      interface acc_memcpy_device_async
        subroutine accfort_memcpy_device_q(to, from, bytes, q)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(c_ptr), value :: to, from
          type(*), intent(in) :: bytes(..), q(..)
        end subroutine
      end interface

      interface acc_memcpy_d2d
        subroutine accfort_memcpy_d2d(to, from, bytes, to_num, from_num)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: to
!GCC$ ATTRIBUTES NO_ARG_CHECK :: from
          type(*), dimension(*), target :: to, from
          type(*), intent(in) :: bytes(..), to_num(..), from_num(..)
        end subroutine
      end interface

      interface acc_memcpy_d2d_async
        subroutine accfort_memcpy_d2d_q(to,from,bytes,to_num,from_num,q)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: to
!GCC$ ATTRIBUTES NO_ARG_CHECK :: from
          type(*), dimension(*), target :: to, from
          type(*),intent(in) :: bytes(..),to_num(..),from_num(..),q(..)
        end subroutine
      end interface
