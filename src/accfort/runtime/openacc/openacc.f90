! The OpenACC 3.4 runtime API.
module openacc
  implicit none
  include "openacc_common.h"

  ! openacc_lib.h has the same with shorter argument names.

  interface acc_memcpy_to_device
    subroutine accfort_memcpy_to_device(data_dev_dest, data_host_src, bytes)
      use, intrinsic :: iso_c_binding, only: c_ptr
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_host_src
      type(*), dimension(*), target :: data_host_src
      type(c_ptr), value :: data_dev_dest
      type(*), intent(in) :: bytes(..)
    end subroutine
  end interface

  interface acc_memcpy_to_device_async
    subroutine accfort_memcpy_to_device_q(data_dev_dest, data_host_src, bytes, async_arg)
      use, intrinsic :: iso_c_binding, only: c_ptr
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_host_src
      type(*), dimension(*), target :: data_host_src
      type(c_ptr), value :: data_dev_dest
      type(*), intent(in) :: bytes(..), async_arg(..)
    end subroutine
  end interface

  interface acc_memcpy_from_device
    subroutine accfort_memcpy_from_device(data_host_dest, data_dev_src, bytes)
      use, intrinsic :: iso_c_binding, only: c_ptr
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_host_dest
      type(*), dimension(*), target :: data_host_dest
      type(c_ptr), value :: data_dev_src
      type(*), intent(in) :: bytes(..)
    end subroutine
  end interface

  interface acc_memcpy_from_device_async
    subroutine accfort_memcpy_from_device_q(data_host_dest, data_dev_src, bytes, async_arg)
      use, intrinsic :: iso_c_binding, only: c_ptr
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_host_dest
      type(*), dimension(*), target :: data_host_dest
      type(c_ptr), value :: data_dev_src
      type(*), intent(in) :: bytes(..), async_arg(..)
    end subroutine
  end interface

  interface acc_memcpy_device
    subroutine accfort_memcpy_device(data_dev_dest, data_dev_src, bytes)
      use, intrinsic :: iso_c_binding, only: c_ptr
      type(c_ptr), value :: data_dev_dest, data_dev_src
      type(*), intent(in) :: bytes(..)
    end subroutine
  end interface

  interface acc_memcpy_device_async
    subroutine accfort_memcpy_device_q(data_dev_dest, data_dev_src, bytes, async_arg)
      use, intrinsic :: iso_c_binding, only: c_ptr
      type(c_ptr), value :: data_dev_dest, data_dev_src
      type(*), intent(in) :: bytes(..), async_arg(..)
    end subroutine
  end interface

  interface acc_memcpy_d2d
    subroutine accfort_memcpy_d2d(data_arg_dest, data_arg_src, bytes, dev_num_dest, dev_num_src)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_arg_dest
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_arg_src
      type(*), dimension(*), target :: data_arg_dest, data_arg_src
      type(*), intent(in) :: bytes(..), dev_num_dest(..), dev_num_src(..)
    end subroutine
  end interface

  interface acc_memcpy_d2d_async
    subroutine accfort_memcpy_d2d_q(data_arg_dest, data_arg_src, bytes, dev_num_dest, dev_num_src, &
        async_arg_src)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_arg_dest
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_arg_src
      type(*), dimension(*), target :: data_arg_dest, data_arg_src
      type(*), intent(in) :: bytes(..), dev_num_dest(..), dev_num_src(..), async_arg_src(..)
    end subroutine
  end interface
end module
