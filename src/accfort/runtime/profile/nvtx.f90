! The ranges and marks of NVIDIA's nvtx module, which show in the profile and the trace.
!
! Many programs bring their own module of that name, whose symbols must not meet ours in a link.
! So nvtx itself defines nothing.
module accfort_nvtx
  use, intrinsic :: iso_c_binding, only: c_int16_t, c_int32_t, c_int64_t, c_null_ptr, c_ptr
  implicit none
  private :: c_int16_t, c_int32_t, c_int64_t, c_null_ptr, c_ptr

  integer(c_int32_t), parameter :: NVTX_COLOR_UNKNOWN = 0, NVTX_COLOR_ARGB = 1
  integer(c_int32_t), parameter :: NVTX_MESSAGE_UNKNOWN = 0, NVTX_MESSAGE_TYPE_ASCII = 1

  type, bind(C) :: nvtxEventAttributes
    integer(c_int16_t) :: version = 1, size = 48
    integer(c_int32_t) :: category = 0, colorType = NVTX_COLOR_ARGB, color = 0
    integer(c_int32_t) :: payloadType = 0, reserved0 = 0
    integer(c_int64_t) :: payload = 0
    integer(c_int32_t) :: messageType = NVTX_MESSAGE_TYPE_ASCII
    type(c_ptr) :: message = c_null_ptr
  end type

  type, bind(C) :: nvtxRangeId
    integer(c_int64_t) :: id
  end type

  interface nvtxStartRange
    subroutine accfort_nvtx_start_range(label, id)
      character(*), intent(in) :: label
      type(*), intent(in), optional :: id  ! picks a colour, which the trace does not have
    end subroutine
  end interface

  interface nvtxEndRange
    subroutine accfort_nvtx_end_range()
    end subroutine
  end interface

  interface nvtxRangePush
    function accfort_nvtx_push(label) result(r)
      import
      character(*), intent(in) :: label
      integer(c_int32_t) :: r
    end function
    procedure accfort_nvtx_push_ex
  end interface

  interface nvtxRangePushA
    procedure accfort_nvtx_push
  end interface

  interface nvtxRangePushEx
    function accfort_nvtx_push_ex(event) result(r)
      import
      type(nvtxEventAttributes), intent(in) :: event
      integer(c_int32_t) :: r
    end function
  end interface

  interface nvtxRangePop
    function accfort_nvtx_pop() result(r)
      import
      integer(c_int32_t) :: r
    end function
  end interface

  interface nvtxRangeStart
    function accfort_nvtx_start(label) result(r)
      import
      character(*), intent(in) :: label
      type(nvtxRangeId) :: r
    end function
    procedure accfort_nvtx_start_ex
  end interface

  interface nvtxRangeStartA
    procedure accfort_nvtx_start
  end interface

  interface nvtxRangeStartEx
    function accfort_nvtx_start_ex(event) result(r)
      import
      type(nvtxEventAttributes), intent(in) :: event
      type(nvtxRangeId) :: r
    end function
  end interface

  interface nvtxRangeEnd
    subroutine accfort_nvtx_end(rangeId)
      import
      type(nvtxRangeId), intent(in) :: rangeId
    end subroutine
  end interface

  interface nvtxMark
    subroutine accfort_nvtx_mark(label)
      character(*), intent(in) :: label
    end subroutine
    procedure accfort_nvtx_mark_ex
  end interface

  interface nvtxMarkA
    procedure accfort_nvtx_mark
  end interface

  interface nvtxMarkEx
    subroutine accfort_nvtx_mark_ex(event)
      import
      type(nvtxEventAttributes), intent(in) :: event
    end subroutine
  end interface
end module

module nvtx
  use accfort_nvtx
  implicit none
end module
