! What the openacc module and openacc_lib.h share. No line is continued,
! so that it is valid in free form and in fixed form of any width.
!
! Integer arguments are of assumed type, so that they may have any
! kind; the runtime checks them. Data has the target attribute, or
! gfortran would assume that no queue keeps its address.

      integer(4), parameter :: openacc_version = 202506

      integer(4), parameter :: acc_device_kind = 4
      integer(4), parameter :: acc_device_property_kind = 4
      integer(4), parameter :: acc_device_property = 4
      integer(4), parameter :: acc_handle_kind = 4

      integer(4), parameter :: acc_device_current = -1
      integer(4), parameter :: acc_device_none = 0
      integer(4), parameter :: acc_device_default = 1
      integer(4), parameter :: acc_device_host = 2
      integer(4), parameter :: acc_device_not_host = 4
      integer(4), parameter :: acc_device_nvidia = 5
      integer(4), parameter :: acc_device_radeon = 8
      integer(4), parameter :: acc_device_multicore = 16
      integer(4), parameter :: acc_device_discrete = 17
      integer(4), parameter :: acc_device_simt = 18

      integer(4), parameter :: acc_property_memory = 1
      integer(4), parameter :: acc_property_free_memory = 2
      integer(4), parameter :: acc_property_shared_memory_support = 3
      integer(4), parameter :: acc_property_name = 65537
      integer(4), parameter :: acc_property_vendor = 65538
      integer(4), parameter :: acc_property_driver = 65539

      integer(4), parameter :: acc_async_noval = -1
      integer(4), parameter :: acc_async_sync = -2
      integer(4), parameter :: acc_async_default = -3

! ---- Devices ----

      interface acc_get_num_devices
        function accfort_get_num_devices(dev_type)
          integer(4) :: accfort_get_num_devices
          type(*), intent(in) :: dev_type(..)
        end function
      end interface

      interface acc_set_device_type
        subroutine accfort_set_device_type(dev_type)
          type(*), intent(in) :: dev_type(..)
        end subroutine
      end interface

      interface acc_get_device_type
        function accfort_get_device_type()
          integer(4) :: accfort_get_device_type
        end function
      end interface

      interface acc_set_device_num
        subroutine accfort_set_device_num(dev_num, dev_type)
          type(*), intent(in) :: dev_num(..), dev_type(..)
        end subroutine
      end interface

      interface acc_get_device_num
        function accfort_get_device_num(dev_type)
          integer(4) :: accfort_get_device_num
          type(*), intent(in) :: dev_type(..)
        end function
      end interface

      interface acc_get_property
        function accfort_get_property(dev_num, dev_type, property)
          integer(8) :: accfort_get_property
          type(*), intent(in) :: dev_num(..), dev_type(..), property(..)
        end function
      end interface

      interface acc_get_property_string
      subroutine accfort_property_text(dev_num,dev_type,property,string)
          type(*), intent(in) :: dev_num(..), dev_type(..), property(..)
          character(*), intent(out) :: string
        end subroutine
      end interface

      interface acc_init
        subroutine accfort_init_type(dev_type)
          type(*), intent(in) :: dev_type(..)
        end subroutine
      end interface

      interface acc_init_device
        subroutine accfort_init_device(dev_num, dev_type)
          type(*), intent(in) :: dev_num(..), dev_type(..)
        end subroutine
      end interface

      interface acc_shutdown
        subroutine accfort_shutdown_type(dev_type)
          type(*), intent(in) :: dev_type(..)
        end subroutine
      end interface

      interface acc_shutdown_device
        subroutine accfort_shutdown_device(dev_num, dev_type)
          type(*), intent(in) :: dev_num(..), dev_type(..)
        end subroutine
      end interface

      interface acc_on_device
        pure function accfort_on_device_4(dev_type)
          logical(4) :: accfort_on_device_4
          integer(4), intent(in) :: dev_type
        end function
        pure function accfort_on_device_8(dev_type)
          logical(4) :: accfort_on_device_8
          integer(8), intent(in) :: dev_type
        end function
      end interface

! ---- Queues ----

      interface acc_get_cuda_stream
        function accfort_get_cuda_stream(async_arg)
          integer(8) :: accfort_get_cuda_stream
          type(*), intent(in) :: async_arg(..)
        end function
      end interface

      interface acc_set_cuda_stream
        subroutine accfort_set_cuda_stream(async_arg, stream)
          type(*), intent(in) :: async_arg(..), stream(..)
        end subroutine
      end interface

      interface acc_async_test
        function accfort_async_test(wait_arg)
          logical(4) :: accfort_async_test
          type(*), intent(in) :: wait_arg(..)
        end function
      end interface

      interface acc_async_test_device
        function accfort_async_test_device(wait_arg, dev_num)
          logical(4) :: accfort_async_test_device
          type(*), intent(in) :: wait_arg(..), dev_num(..)
        end function
      end interface

      interface acc_async_test_all
        function accfort_async_test_all()
          logical(4) :: accfort_async_test_all
        end function
      end interface

      interface acc_async_test_all_device
        function accfort_async_test_all_device(dev_num)
          logical(4) :: accfort_async_test_all_device
          type(*), intent(in) :: dev_num(..)
        end function
      end interface

      interface acc_wait
        subroutine accfort_wait_one(wait_arg)
          type(*), intent(in) :: wait_arg(..)
        end subroutine
      end interface

      interface acc_wait_device
        subroutine accfort_wait_device(wait_arg, dev_num)
          type(*), intent(in) :: wait_arg(..), dev_num(..)
        end subroutine
      end interface

      interface acc_wait_async
        subroutine accfort_wait_async(wait_arg, async_arg)
          type(*), intent(in) :: wait_arg(..), async_arg(..)
        end subroutine
      end interface

      interface acc_wait_device_async
        subroutine accfort_wait_device_async(wait_arg,async_arg,dev_num)
          type(*),intent(in) :: wait_arg(..),async_arg(..),dev_num(..)
        end subroutine
      end interface

      interface acc_wait_all
        subroutine accfort_wait_all()
        end subroutine
      end interface

      interface acc_wait_all_device
        subroutine accfort_wait_all_device(dev_num)
          type(*), intent(in) :: dev_num(..)
        end subroutine
      end interface

      interface acc_wait_all_async
        subroutine accfort_wait_all_async(async_arg)
          type(*), intent(in) :: async_arg(..)
        end subroutine
      end interface

      interface acc_wait_all_device_async
        subroutine accfort_wait_all_device_async(async_arg, dev_num)
          type(*), intent(in) :: async_arg(..), dev_num(..)
        end subroutine
      end interface

      interface acc_wait_any
        function accfort_wait_any(count, wait_arg)
          integer(4) :: accfort_wait_any
          type(*), intent(in) :: count(..), wait_arg(..)
        end function
      end interface

      interface acc_wait_any_device
        function accfort_wait_any_device(count, wait_arg, dev_num)
          integer(4) :: accfort_wait_any_device
          type(*), intent(in) :: count(..), wait_arg(..), dev_num(..)
        end function
      end interface

      interface acc_get_default_async
        function accfort_get_default_queue()
          integer(4) :: accfort_get_default_queue
        end function
      end interface

      interface acc_set_default_async
        subroutine accfort_set_default_queue(async_arg)
          type(*), intent(in) :: async_arg(..)
        end subroutine
      end interface

! ---- Data ----
!
! Suffixes: a, an array; l, an address and a length; q, with a queue.
! Each body is written out: given procedure(interface), gfortran 12
! passes a descriptor only in a file's first call.

      interface acc_copyin
        subroutine accfort_copyin_a(data_arg)
          type(*), dimension(..), target :: data_arg
        end subroutine
        subroutine accfort_copyin_l(data_arg, bytes)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_arg
          type(*), dimension(*), target :: data_arg
          type(*), intent(in) :: bytes(..)
        end subroutine
      end interface

      interface acc_copyin_async
        subroutine accfort_copyin_aq(data_arg, async_arg)
          type(*), dimension(..), target :: data_arg
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_copyin_lq(data_arg, bytes, async_arg)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_arg
          type(*), dimension(*), target :: data_arg
          type(*), intent(in) :: bytes(..), async_arg(..)
        end subroutine
      end interface

      interface acc_create
        subroutine accfort_create_a(data_arg)
          type(*), dimension(..), target :: data_arg
        end subroutine
        subroutine accfort_create_l(data_arg, bytes)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_arg
          type(*), dimension(*), target :: data_arg
          type(*), intent(in) :: bytes(..)
        end subroutine
      end interface

      interface acc_create_async
        subroutine accfort_create_aq(data_arg, async_arg)
          type(*), dimension(..), target :: data_arg
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_create_lq(data_arg, bytes, async_arg)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_arg
          type(*), dimension(*), target :: data_arg
          type(*), intent(in) :: bytes(..), async_arg(..)
        end subroutine
      end interface

      interface acc_copyout
        subroutine accfort_copyout_a(data_arg)
          type(*), dimension(..), target :: data_arg
        end subroutine
        subroutine accfort_copyout_l(data_arg, bytes)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_arg
          type(*), dimension(*), target :: data_arg
          type(*), intent(in) :: bytes(..)
        end subroutine
      end interface

      interface acc_copyout_async
        subroutine accfort_copyout_aq(data_arg, async_arg)
          type(*), dimension(..), target :: data_arg
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_copyout_lq(data_arg, bytes, async_arg)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_arg
          type(*), dimension(*), target :: data_arg
          type(*), intent(in) :: bytes(..), async_arg(..)
        end subroutine
      end interface

      interface acc_copyout_finalize
        subroutine accfort_copyout_finalize_a(data_arg)
          type(*), dimension(..), target :: data_arg
        end subroutine
        subroutine accfort_copyout_finalize_l(data_arg, bytes)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_arg
          type(*), dimension(*), target :: data_arg
          type(*), intent(in) :: bytes(..)
        end subroutine
      end interface

      interface acc_copyout_finalize_async
        subroutine accfort_copyout_finalize_aq(data_arg, async_arg)
          type(*), dimension(..), target :: data_arg
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_copyout_finalize_lq(data_arg,bytes,async_arg)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_arg
          type(*), dimension(*), target :: data_arg
          type(*), intent(in) :: bytes(..), async_arg(..)
        end subroutine
      end interface

      interface acc_delete
        subroutine accfort_delete_a(data_arg)
          type(*), dimension(..), target :: data_arg
        end subroutine
        subroutine accfort_delete_l(data_arg, bytes)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_arg
          type(*), dimension(*), target :: data_arg
          type(*), intent(in) :: bytes(..)
        end subroutine
      end interface

      interface acc_delete_async
        subroutine accfort_delete_aq(data_arg, async_arg)
          type(*), dimension(..), target :: data_arg
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_delete_lq(data_arg, bytes, async_arg)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_arg
          type(*), dimension(*), target :: data_arg
          type(*), intent(in) :: bytes(..), async_arg(..)
        end subroutine
      end interface

      interface acc_delete_finalize
        subroutine accfort_delete_finalize_a(data_arg)
          type(*), dimension(..), target :: data_arg
        end subroutine
        subroutine accfort_delete_finalize_l(data_arg, bytes)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_arg
          type(*), dimension(*), target :: data_arg
          type(*), intent(in) :: bytes(..)
        end subroutine
      end interface

      interface acc_delete_finalize_async
        subroutine accfort_delete_finalize_aq(data_arg, async_arg)
          type(*), dimension(..), target :: data_arg
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_delete_finalize_lq(data_arg,bytes,async_arg)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_arg
          type(*), dimension(*), target :: data_arg
          type(*), intent(in) :: bytes(..), async_arg(..)
        end subroutine
      end interface

      interface acc_update_device
        subroutine accfort_update_device_a(data_arg)
          type(*), dimension(..), target :: data_arg
        end subroutine
        subroutine accfort_update_device_l(data_arg, bytes)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_arg
          type(*), dimension(*), target :: data_arg
          type(*), intent(in) :: bytes(..)
        end subroutine
      end interface

      interface acc_update_device_async
        subroutine accfort_update_device_aq(data_arg, async_arg)
          type(*), dimension(..), target :: data_arg
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_update_device_lq(data_arg, bytes, async_arg)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_arg
          type(*), dimension(*), target :: data_arg
          type(*), intent(in) :: bytes(..), async_arg(..)
        end subroutine
      end interface

      interface acc_update_self
        subroutine accfort_update_self_a(data_arg)
          type(*), dimension(..), target :: data_arg
        end subroutine
        subroutine accfort_update_self_l(data_arg, bytes)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_arg
          type(*), dimension(*), target :: data_arg
          type(*), intent(in) :: bytes(..)
        end subroutine
      end interface

      interface acc_update_self_async
        subroutine accfort_update_self_aq(data_arg, async_arg)
          type(*), dimension(..), target :: data_arg
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_update_self_lq(data_arg, bytes, async_arg)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_arg
          type(*), dimension(*), target :: data_arg
          type(*), intent(in) :: bytes(..), async_arg(..)
        end subroutine
      end interface

      interface acc_is_present
        function accfort_is_present_a(data_arg)
          logical(4) :: accfort_is_present_a
          type(*), dimension(..), target :: data_arg
        end function
        function accfort_is_present_l(data_arg, bytes)
          logical(4) :: accfort_is_present_l
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_arg
          type(*), dimension(*), target :: data_arg
          type(*), intent(in) :: bytes(..)
        end function
      end interface

! ---- Pointers ----
!
! One for each rank: an assumed-shape dummy gets the pointer's own
! descriptor, and an assumed-rank one only a copy.

      interface acc_attach
        subroutine accfort_attach_0(ptr_addr)
          type(*), target :: ptr_addr
        end subroutine
        subroutine accfort_attach_1(ptr_addr)
          type(*), target :: ptr_addr(:)
        end subroutine
        subroutine accfort_attach_2(ptr_addr)
          type(*), target :: ptr_addr(:,:)
        end subroutine
        subroutine accfort_attach_3(ptr_addr)
          type(*), target :: ptr_addr(:,:,:)
        end subroutine
        subroutine accfort_attach_4(ptr_addr)
          type(*), target :: ptr_addr(:,:,:,:)
        end subroutine
        subroutine accfort_attach_5(ptr_addr)
          type(*), target :: ptr_addr(:,:,:,:,:)
        end subroutine
        subroutine accfort_attach_6(ptr_addr)
          type(*), target :: ptr_addr(:,:,:,:,:,:)
        end subroutine
        subroutine accfort_attach_7(ptr_addr)
          type(*), target :: ptr_addr(:,:,:,:,:,:,:)
        end subroutine
      end interface

      interface acc_attach_async
        subroutine accfort_attach_0q(ptr_addr, async_arg)
          type(*), target :: ptr_addr
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_attach_1q(ptr_addr, async_arg)
          type(*), target :: ptr_addr(:)
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_attach_2q(ptr_addr, async_arg)
          type(*), target :: ptr_addr(:,:)
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_attach_3q(ptr_addr, async_arg)
          type(*), target :: ptr_addr(:,:,:)
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_attach_4q(ptr_addr, async_arg)
          type(*), target :: ptr_addr(:,:,:,:)
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_attach_5q(ptr_addr, async_arg)
          type(*), target :: ptr_addr(:,:,:,:,:)
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_attach_6q(ptr_addr, async_arg)
          type(*), target :: ptr_addr(:,:,:,:,:,:)
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_attach_7q(ptr_addr, async_arg)
          type(*), target :: ptr_addr(:,:,:,:,:,:,:)
          type(*), intent(in) :: async_arg(..)
        end subroutine
      end interface

      interface acc_detach
        subroutine accfort_detach_0(ptr_addr)
          type(*), target :: ptr_addr
        end subroutine
        subroutine accfort_detach_1(ptr_addr)
          type(*), target :: ptr_addr(:)
        end subroutine
        subroutine accfort_detach_2(ptr_addr)
          type(*), target :: ptr_addr(:,:)
        end subroutine
        subroutine accfort_detach_3(ptr_addr)
          type(*), target :: ptr_addr(:,:,:)
        end subroutine
        subroutine accfort_detach_4(ptr_addr)
          type(*), target :: ptr_addr(:,:,:,:)
        end subroutine
        subroutine accfort_detach_5(ptr_addr)
          type(*), target :: ptr_addr(:,:,:,:,:)
        end subroutine
        subroutine accfort_detach_6(ptr_addr)
          type(*), target :: ptr_addr(:,:,:,:,:,:)
        end subroutine
        subroutine accfort_detach_7(ptr_addr)
          type(*), target :: ptr_addr(:,:,:,:,:,:,:)
        end subroutine
      end interface

      interface acc_detach_async
        subroutine accfort_detach_0q(ptr_addr, async_arg)
          type(*), target :: ptr_addr
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_detach_1q(ptr_addr, async_arg)
          type(*), target :: ptr_addr(:)
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_detach_2q(ptr_addr, async_arg)
          type(*), target :: ptr_addr(:,:)
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_detach_3q(ptr_addr, async_arg)
          type(*), target :: ptr_addr(:,:,:)
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_detach_4q(ptr_addr, async_arg)
          type(*), target :: ptr_addr(:,:,:,:)
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_detach_5q(ptr_addr, async_arg)
          type(*), target :: ptr_addr(:,:,:,:,:)
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_detach_6q(ptr_addr, async_arg)
          type(*), target :: ptr_addr(:,:,:,:,:,:)
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_detach_7q(ptr_addr, async_arg)
          type(*), target :: ptr_addr(:,:,:,:,:,:,:)
          type(*), intent(in) :: async_arg(..)
        end subroutine
      end interface

      interface acc_detach_finalize
        subroutine accfort_detach_finalize_0(ptr_addr)
          type(*), target :: ptr_addr
        end subroutine
        subroutine accfort_detach_finalize_1(ptr_addr)
          type(*), target :: ptr_addr(:)
        end subroutine
        subroutine accfort_detach_finalize_2(ptr_addr)
          type(*), target :: ptr_addr(:,:)
        end subroutine
        subroutine accfort_detach_finalize_3(ptr_addr)
          type(*), target :: ptr_addr(:,:,:)
        end subroutine
        subroutine accfort_detach_finalize_4(ptr_addr)
          type(*), target :: ptr_addr(:,:,:,:)
        end subroutine
        subroutine accfort_detach_finalize_5(ptr_addr)
          type(*), target :: ptr_addr(:,:,:,:,:)
        end subroutine
        subroutine accfort_detach_finalize_6(ptr_addr)
          type(*), target :: ptr_addr(:,:,:,:,:,:)
        end subroutine
        subroutine accfort_detach_finalize_7(ptr_addr)
          type(*), target :: ptr_addr(:,:,:,:,:,:,:)
        end subroutine
      end interface

      interface acc_detach_finalize_async
        subroutine accfort_detach_finalize_0q(ptr_addr, async_arg)
          type(*), target :: ptr_addr
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_detach_finalize_1q(ptr_addr, async_arg)
          type(*), target :: ptr_addr(:)
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_detach_finalize_2q(ptr_addr, async_arg)
          type(*), target :: ptr_addr(:,:)
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_detach_finalize_3q(ptr_addr, async_arg)
          type(*), target :: ptr_addr(:,:,:)
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_detach_finalize_4q(ptr_addr, async_arg)
          type(*), target :: ptr_addr(:,:,:,:)
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_detach_finalize_5q(ptr_addr, async_arg)
          type(*), target :: ptr_addr(:,:,:,:,:)
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_detach_finalize_6q(ptr_addr, async_arg)
          type(*), target :: ptr_addr(:,:,:,:,:,:)
          type(*), intent(in) :: async_arg(..)
        end subroutine
        subroutine accfort_detach_finalize_7q(ptr_addr, async_arg)
          type(*), target :: ptr_addr(:,:,:,:,:,:,:)
          type(*), intent(in) :: async_arg(..)
        end subroutine
      end interface

! ---- Device memory ----

      interface acc_malloc
        function accfort_malloc(bytes)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(c_ptr) :: accfort_malloc
          type(*), intent(in) :: bytes(..)
        end function
      end interface

      interface acc_free
        subroutine accfort_free(data_dev)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(c_ptr), value :: data_dev
        end subroutine
      end interface

      interface acc_map_data
        subroutine accfort_map_data(data_arg, data_dev, bytes)
          use, intrinsic :: iso_c_binding, only: c_ptr
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_arg
          type(*), dimension(*), target :: data_arg
          type(c_ptr), value :: data_dev
          type(*), intent(in) :: bytes(..)
        end subroutine
      end interface

      interface acc_unmap_data
        subroutine accfort_unmap_data(data_arg)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_arg
          type(*), dimension(*), target :: data_arg
        end subroutine
      end interface

      interface acc_deviceptr
        function accfort_deviceptr(data_arg)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(c_ptr) :: accfort_deviceptr
!GCC$ ATTRIBUTES NO_ARG_CHECK :: data_arg
          type(*), dimension(*), target :: data_arg
        end function
      end interface

      interface acc_hostptr
        function accfort_hostptr(data_dev)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(c_ptr) :: accfort_hostptr
          type(c_ptr), value :: data_dev
        end function
      end interface

! ---- Names from earlier versions ----

      interface acc_pcopyin
        procedure accfort_copyin_a, accfort_copyin_l
      end interface
      interface acc_present_or_copyin
        procedure accfort_copyin_a, accfort_copyin_l
      end interface
      interface acc_pcreate
        procedure accfort_create_a, accfort_create_l
      end interface
      interface acc_present_or_create
        procedure accfort_create_a, accfort_create_l
      end interface
      interface acc_async_wait
        procedure accfort_wait_one
      end interface
      interface acc_async_wait_all
        procedure accfort_wait_all
      end interface
