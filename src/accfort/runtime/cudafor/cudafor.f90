! CUDA Fortran's runtime API, for the devices simt and nvidia.
!
! To gfortran, device data is ordinary data at a device address. Arguments of assumed rank take it
! where it lies, with no packing and no reading. Data is class(*), whose container starts with the
! descriptor: for type(*), gfortran passes some c_ptr arguments by value and others by address.
! Integers are type(*), so that they may be of any kind.
module cudafor
  use, intrinsic :: iso_c_binding
  ! One type under two names, since c_f_pointer is an intrinsic that nothing can extend.
  use, intrinsic :: iso_c_binding, only: c_ptr, c_devptr => c_ptr
  use, intrinsic :: iso_c_binding, only: c_null_ptr, c_null_devptr => c_null_ptr
  implicit none
  ! Read from a module file, these have no type. The compiler gives them to users directly.
  private :: c_loc, c_funloc
  include "cudafor_constants.h"

  type, bind(C) :: dim3
    integer(c_int) :: x, y, z
  end type

  type, bind(C) :: cudaEvent
    integer(c_intptr_t) :: handle
  end type

  ! cuda_device.h has the same layout.
  type, bind(C) :: cudaFuncAttributes
    integer(c_size_t) :: sharedSizeBytes, constSizeBytes, localSizeBytes
    integer(c_int) :: maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, cacheModeCA
    integer(c_int) :: maxDynamicSharedSizeBytes, preferredShmemCarveout
  end type

  ! cudafor_devices.c fills these in this order.
  type cudaDeviceProp
    sequence
    character(256) :: name
    integer(8) :: totalGlobalMem, sharedMemPerBlock, memPitch, totalConstMem, textureAlignment, &
        sharedMemPerMultiprocessor, sharedMemPerBlockOptin, reservedSharedMemPerBlock
    integer(4) :: regsPerBlock, warpSize, maxThreadsPerBlock, maxThreadsDim(3), maxGridSize(3), &
        clockRate, major, minor, deviceOverlap, multiProcessorCount, kernelExecTimeoutEnabled, &
        integrated, canMapHostMemory, computeMode, concurrentKernels, ECCEnabled, pciBusID, &
        pciDeviceID, pciDomainID, tccDriver, asyncEngineCount, unifiedAddressing, memoryClockRate, &
        memoryBusWidth, l2CacheSize, persistingL2CacheMaxSize, maxThreadsPerMultiProcessor, &
        streamPrioritiesSupported, globalL1CacheSupported, localL1CacheSupported, &
        regsPerMultiprocessor, managedMemory, isMultiGpuBoard, multiGpuBoardGroupID, &
        hostNativeAtomicSupported, singleToDoublePrecisionPerfRatio, pageableMemoryAccess, &
        concurrentManagedAccess, computePreemptionSupported, canUseHostPointerForRegisteredMem, &
        cooperativeLaunch, pageableMemoryAccessUsesHostPageTables, directManagedMemAccessFromHost, &
        maxBlocksPerMultiProcessor, hostRegisterSupported, memoryPoolsSupported
  end type

  ! ---- Devices ----

  interface cudaGetDeviceCount
    integer(4) function accfort_cudafor_get_device_count(numdev)
      type(*), intent(inout) :: numdev(..)
    end function
  end interface

  interface cudaSetDevice
    integer(4) function accfort_cudafor_set_device(devnum)
      type(*), intent(in) :: devnum(..)
    end function
  end interface

  interface cudaGetDevice
    integer(4) function accfort_cudafor_get_device(devnum)
      type(*), intent(inout) :: devnum(..)
    end function
  end interface

  interface cudaSetDeviceFlags
    integer(4) function accfort_cudafor_set_device_flags(flags)
      type(*), intent(in) :: flags(..)
    end function
  end interface

  interface cudaGetDeviceFlags
    integer(4) function accfort_cudafor_get_device_flags(flags)
      type(*), intent(inout) :: flags(..)
    end function
  end interface

  interface cudaDeviceSynchronize
    integer(4) function accfort_cudafor_device_synchronize()
    end function
  end interface

  interface cudaThreadSynchronize
    procedure accfort_cudafor_device_synchronize
  end interface

  interface cudaDeviceReset
    integer(4) function accfort_cudafor_device_reset()
    end function
  end interface

  interface cudaThreadExit
    procedure accfort_cudafor_device_reset
  end interface

  interface cudaGetDeviceProperties
    integer(4) function accfort_cudafor_get_device_properties(prop, devnum)
      import
      type(cudaDeviceProp), intent(out) :: prop
      type(*), intent(in) :: devnum(..)
    end function
  end interface

  interface cudaDeviceGetAttribute
    integer(4) function accfort_cudafor_device_get_attribute(val, attribute, devnum)
      type(*), intent(inout) :: val(..)
      type(*), intent(in) :: attribute(..), devnum(..)
    end function
  end interface

  interface cudaMemGetInfo
    integer(4) function accfort_cudafor_mem_get_info(free, total)
      type(*), intent(inout) :: free(..), total(..)
    end function
  end interface

  interface cudaDriverGetVersion
    integer(4) function accfort_cudafor_driver_get_version(iversion)
      type(*), intent(inout) :: iversion(..)
    end function
  end interface

  interface cudaRuntimeGetVersion
    integer(4) function accfort_cudafor_runtime_get_version(iversion)
      type(*), intent(inout) :: iversion(..)
    end function
  end interface

  interface cudaDeviceGetLimit
    integer(4) function accfort_cudafor_device_get_limit(val, limit)
      type(*), intent(inout) :: val(..)
      type(*), intent(in) :: limit(..)
    end function
  end interface

  interface cudaDeviceSetLimit
    integer(4) function accfort_cudafor_device_set_limit(limit, val)
      type(*), intent(in) :: limit(..), val(..)
    end function
  end interface

  interface cudaDeviceSetCacheConfig
    integer(4) function accfort_cudafor_device_set_cache_config(cacheconfig)
      type(*), intent(in) :: cacheconfig(..)
    end function
  end interface

  interface cudaDeviceGetCacheConfig
    integer(4) function accfort_cudafor_device_get_cache_config(cacheconfig)
      type(*), intent(inout) :: cacheconfig(..)
    end function
  end interface

  interface cudaDeviceSetSharedMemConfig
    integer(4) function accfort_cudafor_device_set_shared_mem_config(config)
      type(*), intent(in) :: config(..)
    end function
  end interface

  interface cudaDeviceGetSharedMemConfig
    integer(4) function accfort_cudafor_device_get_shared_mem_config(config)
      type(*), intent(inout) :: config(..)
    end function
  end interface

  interface cudaDeviceCanAccessPeer
    integer(4) function accfort_cudafor_device_can_access_peer(canAccessPeer, device, peerDevice)
      type(*), intent(inout) :: canAccessPeer(..)
      type(*), intent(in) :: device(..), peerDevice(..)
    end function
  end interface

  interface cudaDeviceEnablePeerAccess
    integer(4) function accfort_cudafor_device_enable_peer_access(peerDevice, flags)
      type(*), intent(in) :: peerDevice(..), flags(..)
    end function
  end interface

  interface cudaDeviceDisablePeerAccess
    integer(4) function accfort_cudafor_device_disable_peer_access(peerDevice)
      type(*), intent(in) :: peerDevice(..)
    end function
  end interface

  ! ---- Errors ----

  interface cudaGetLastError
    integer(4) function accfort_cudafor_get_last_error()
    end function
  end interface

  interface cudaPeekAtLastError
    integer(4) function accfort_cudafor_peek_at_last_error()
    end function
  end interface

  interface cudaGetErrorString
    character(80) function accfort_cudafor_get_error_string(errcode)
      type(*), intent(in) :: errcode(..)
    end function
  end interface

  interface cudaGetErrorName
    character(80) function accfort_cudafor_get_error_name(errcode)
      type(*), intent(in) :: errcode(..)
    end function
  end interface

  ! ---- Streams ----

  interface cudaStreamCreate
    integer(4) function accfort_cudafor_stream_create(stream)
      type(*), intent(inout) :: stream(..)
    end function
  end interface

  interface cudaStreamCreateWithFlags
    integer(4) function accfort_cudafor_stream_create_with_flags(stream, flags)
      type(*), intent(inout) :: stream(..)
      type(*), intent(in) :: flags(..)
    end function
  end interface

  interface cudaStreamCreateWithPriority
    integer(4) function accfort_cudafor_stream_create_with_priority(stream, flags, priority)
      type(*), intent(inout) :: stream(..)
      type(*), intent(in) :: flags(..), priority(..)
    end function
  end interface

  interface cudaDeviceGetStreamPriorityRange
    integer(4) function accfort_cudafor_device_get_stream_priority_range(leastPriority, &
        greatestPriority)
      type(*), intent(inout) :: leastPriority(..), greatestPriority(..)
    end function
  end interface

  interface cudaStreamGetPriority
    integer(4) function accfort_cudafor_stream_get_priority(stream, priority)
      type(*), intent(in) :: stream(..)
      type(*), intent(inout) :: priority(..)
    end function
  end interface

  interface cudaStreamGetFlags
    integer(4) function accfort_cudafor_stream_get_flags(stream, flags)
      type(*), intent(in) :: stream(..)
      type(*), intent(inout) :: flags(..)
    end function
  end interface

  interface cudaStreamDestroy
    integer(4) function accfort_cudafor_stream_destroy(stream)
      type(*), intent(in) :: stream(..)
    end function
  end interface

  interface cudaStreamSynchronize
    integer(4) function accfort_cudafor_stream_synchronize(stream)
      type(*), intent(in), optional :: stream(..)
    end function
  end interface

  interface cudaStreamQuery
    integer(4) function accfort_cudafor_stream_query(stream)
      type(*), intent(in) :: stream(..)
    end function
  end interface

  interface cudaStreamWaitEvent
    integer(4) function accfort_cudafor_stream_wait_event(stream, event, flags)
      import
      type(*), intent(in) :: stream(..)
      type(cudaEvent), intent(in) :: event
      type(*), intent(in), optional :: flags(..)
    end function
  end interface

  interface cudaforSetDefaultStream
    integer(4) function accfort_cudafor_set_default_stream(stream)
      type(*), intent(in) :: stream(..)
    end function
    integer(4) function accfort_cudafor_set_stream_of(devptr, stream)
      class(*), intent(in) :: devptr(..)
      type(*), intent(in) :: stream(..)
    end function
  end interface

  interface cudaforGetDefaultStream
    integer(8) function accfort_cudafor_get_default_stream(devptr)
      class(*), intent(in), optional :: devptr(..)
    end function
  end interface

  ! ---- Events ----

  interface cudaEventCreate
    integer(4) function accfort_cudafor_event_create(event)
      import
      type(cudaEvent), intent(out) :: event
    end function
  end interface

  interface cudaEventCreateWithFlags
    integer(4) function accfort_cudafor_event_create_with_flags(event, flags)
      import
      type(cudaEvent), intent(out) :: event
      type(*), intent(in) :: flags(..)
    end function
  end interface

  interface cudaEventDestroy
    integer(4) function accfort_cudafor_event_destroy(event)
      import
      type(cudaEvent), intent(in) :: event
    end function
  end interface

  interface cudaEventRecord
    integer(4) function accfort_cudafor_event_record(event, stream)
      import
      type(cudaEvent), intent(in) :: event
      type(*), intent(in), optional :: stream(..)
    end function
  end interface

  interface cudaEventSynchronize
    integer(4) function accfort_cudafor_event_synchronize(event)
      import
      type(cudaEvent), intent(in) :: event
    end function
  end interface

  interface cudaEventQuery
    integer(4) function accfort_cudafor_event_query(event)
      import
      type(cudaEvent), intent(in) :: event
    end function
  end interface

  interface cudaEventElapsedTime
    integer(4) function accfort_cudafor_event_elapsed_time(time, start, end)
      import
      type(*), intent(inout) :: time(..)
      type(cudaEvent), intent(in) :: start, end
    end function
  end interface

  ! ---- Memory ----

  interface c_devloc
    type(c_ptr) function accfort_cudafor_devloc(x)
      import
      class(*), target :: x(..)
    end function
  end interface

  interface cudaMalloc
    integer(4) function accfort_cudafor_malloc(devptr, count)
      import
      type(c_ptr), intent(out) :: devptr
      type(*), intent(in) :: count(..)
    end function
    integer(4) function accfort_cudafor_malloc_i1(devptr, count)
      integer(1), allocatable, intent(inout) :: devptr(:)
      type(*), intent(in) :: count(..)
    end function
    integer(4) function accfort_cudafor_malloc_i2(devptr, count)
      integer(2), allocatable, intent(inout) :: devptr(:)
      type(*), intent(in) :: count(..)
    end function
    integer(4) function accfort_cudafor_malloc_i4(devptr, count)
      integer(4), allocatable, intent(inout) :: devptr(:)
      type(*), intent(in) :: count(..)
    end function
    integer(4) function accfort_cudafor_malloc_i8(devptr, count)
      integer(8), allocatable, intent(inout) :: devptr(:)
      type(*), intent(in) :: count(..)
    end function
    integer(4) function accfort_cudafor_malloc_l4(devptr, count)
      logical(4), allocatable, intent(inout) :: devptr(:)
      type(*), intent(in) :: count(..)
    end function
    integer(4) function accfort_cudafor_malloc_r4(devptr, count)
      real(4), allocatable, intent(inout) :: devptr(:)
      type(*), intent(in) :: count(..)
    end function
    integer(4) function accfort_cudafor_malloc_r8(devptr, count)
      real(8), allocatable, intent(inout) :: devptr(:)
      type(*), intent(in) :: count(..)
    end function
    integer(4) function accfort_cudafor_malloc_c4(devptr, count)
      complex(4), allocatable, intent(inout) :: devptr(:)
      type(*), intent(in) :: count(..)
    end function
    integer(4) function accfort_cudafor_malloc_c8(devptr, count)
      complex(8), allocatable, intent(inout) :: devptr(:)
      type(*), intent(in) :: count(..)
    end function
  end interface

  interface cudaMallocManaged
    integer(4) function accfort_cudafor_malloc_managed(devptr, count, flags)
      import
      type(c_ptr), intent(out) :: devptr
      type(*), intent(in) :: count(..)
      type(*), intent(in), optional :: flags(..)
    end function
    integer(4) function accfort_cudafor_malloc_managed_i1(devptr, count, flags)
      integer(1), allocatable, intent(inout) :: devptr(:)
      type(*), intent(in) :: count(..)
      type(*), intent(in), optional :: flags(..)
    end function
    integer(4) function accfort_cudafor_malloc_managed_i2(devptr, count, flags)
      integer(2), allocatable, intent(inout) :: devptr(:)
      type(*), intent(in) :: count(..)
      type(*), intent(in), optional :: flags(..)
    end function
    integer(4) function accfort_cudafor_malloc_managed_i4(devptr, count, flags)
      integer(4), allocatable, intent(inout) :: devptr(:)
      type(*), intent(in) :: count(..)
      type(*), intent(in), optional :: flags(..)
    end function
    integer(4) function accfort_cudafor_malloc_managed_i8(devptr, count, flags)
      integer(8), allocatable, intent(inout) :: devptr(:)
      type(*), intent(in) :: count(..)
      type(*), intent(in), optional :: flags(..)
    end function
    integer(4) function accfort_cudafor_malloc_managed_l4(devptr, count, flags)
      logical(4), allocatable, intent(inout) :: devptr(:)
      type(*), intent(in) :: count(..)
      type(*), intent(in), optional :: flags(..)
    end function
    integer(4) function accfort_cudafor_malloc_managed_r4(devptr, count, flags)
      real(4), allocatable, intent(inout) :: devptr(:)
      type(*), intent(in) :: count(..)
      type(*), intent(in), optional :: flags(..)
    end function
    integer(4) function accfort_cudafor_malloc_managed_r8(devptr, count, flags)
      real(8), allocatable, intent(inout) :: devptr(:)
      type(*), intent(in) :: count(..)
      type(*), intent(in), optional :: flags(..)
    end function
    integer(4) function accfort_cudafor_malloc_managed_c4(devptr, count, flags)
      complex(4), allocatable, intent(inout) :: devptr(:)
      type(*), intent(in) :: count(..)
      type(*), intent(in), optional :: flags(..)
    end function
    integer(4) function accfort_cudafor_malloc_managed_c8(devptr, count, flags)
      complex(8), allocatable, intent(inout) :: devptr(:)
      type(*), intent(in) :: count(..)
      type(*), intent(in), optional :: flags(..)
    end function
  end interface

  interface cudaMallocPitch
    integer(4) function accfort_cudafor_malloc_pitch(devptr, pitch, width, height)
      import
      type(c_ptr), intent(out) :: devptr
      type(*), intent(inout) :: pitch(..)
      type(*), intent(in) :: width(..), height(..)
    end function
  end interface

  interface cudaFree
    integer(4) function accfort_cudafor_free(devptr)
      import
      type(c_ptr), intent(in) :: devptr
    end function
    integer(4) function accfort_cudafor_free_i1(devptr)
      integer(1), allocatable, intent(inout) :: devptr(..)
    end function
    integer(4) function accfort_cudafor_free_i2(devptr)
      integer(2), allocatable, intent(inout) :: devptr(..)
    end function
    integer(4) function accfort_cudafor_free_i4(devptr)
      integer(4), allocatable, intent(inout) :: devptr(..)
    end function
    integer(4) function accfort_cudafor_free_i8(devptr)
      integer(8), allocatable, intent(inout) :: devptr(..)
    end function
    integer(4) function accfort_cudafor_free_l4(devptr)
      logical(4), allocatable, intent(inout) :: devptr(..)
    end function
    integer(4) function accfort_cudafor_free_r4(devptr)
      real(4), allocatable, intent(inout) :: devptr(..)
    end function
    integer(4) function accfort_cudafor_free_r8(devptr)
      real(8), allocatable, intent(inout) :: devptr(..)
    end function
    integer(4) function accfort_cudafor_free_c4(devptr)
      complex(4), allocatable, intent(inout) :: devptr(..)
    end function
    integer(4) function accfort_cudafor_free_c8(devptr)
      complex(8), allocatable, intent(inout) :: devptr(..)
    end function
  end interface

  interface cudaGetSymbolAddress
    integer(4) function accfort_cudafor_get_symbol_address(devptr, symbol)
      import
      type(c_ptr), intent(out) :: devptr
      class(*), target :: symbol(..)
    end function
  end interface

  interface cudaMallocHost
    integer(4) function accfort_cudafor_malloc_host(hostptr, size)
      import
      type(c_ptr), intent(out) :: hostptr
      type(*), intent(in) :: size(..)
    end function
  end interface

  interface cudaHostAlloc
    integer(4) function accfort_cudafor_host_alloc(hostptr, size, flags)
      import
      type(c_ptr), intent(out) :: hostptr
      type(*), intent(in) :: size(..), flags(..)
    end function
  end interface

  interface cudaFreeHost
    integer(4) function accfort_cudafor_free_host(hostptr)
      import
      type(c_ptr), intent(in) :: hostptr
    end function
  end interface

  interface cudaHostRegister
    integer(4) function accfort_cudafor_host_register(hostptr, count, flags)
      class(*), target :: hostptr(..)
      type(*), intent(in) :: count(..)
      type(*), intent(in), optional :: flags(..)
    end function
  end interface

  interface cudaHostUnregister
    integer(4) function accfort_cudafor_host_unregister(hostptr)
      class(*), target :: hostptr(..)
    end function
  end interface

  interface cudaHostGetDevicePointer
    integer(4) function accfort_cudafor_host_get_device_pointer(devptr, hostptr, flags)
      import
      type(c_ptr), intent(out) :: devptr
      class(*), target :: hostptr(..)
      type(*), intent(in), optional :: flags(..)
    end function
  end interface

  interface cudaHostGetFlags
    integer(4) function accfort_cudafor_host_get_flags(flags, hostptr)
      type(*), intent(inout) :: flags(..)
      class(*), target :: hostptr(..)
    end function
  end interface

  interface cudaMemAdvise
    integer(4) function accfort_cudafor_mem_advise(devptr, count, advice, device)
      class(*), target :: devptr(..)
      type(*), intent(in) :: count(..), advice(..), device(..)
    end function
  end interface

  interface cudaMemPrefetchAsync
    integer(4) function accfort_cudafor_mem_prefetch_async(devptr, count, device, stream)
      class(*), target :: devptr(..)
      type(*), intent(in) :: count(..), device(..)
      type(*), intent(in), optional :: stream(..)
    end function
  end interface

  interface cudaStreamAttachMemAsync
    integer(4) function accfort_cudafor_stream_attach_mem_async(stream, devptr, length, flags)
      type(*), intent(in) :: stream(..)
      class(*), target :: devptr(..)
      type(*), intent(in), optional :: length(..), flags(..)
    end function
  end interface

  ! ---- Copies and fills ----

  interface cudaMemcpy
    integer(4) function accfort_cudafor_memcpy(dst, src, count, kdir)
      class(*), target :: dst(..), src(..)
      type(*), intent(in) :: count(..)
      type(*), intent(in), optional :: kdir(..)
    end function
  end interface

  interface cudaMemcpyAsync
    integer(4) function accfort_cudafor_memcpy_async(dst, src, count, kdir, stream)
      class(*), target :: dst(..), src(..)
      type(*), intent(in) :: count(..)
      type(*), intent(in), optional :: kdir(..), stream(..)
    end function
  end interface

  interface cudaMemcpy2D
    integer(4) function accfort_cudafor_memcpy_2d(dst, dpitch, src, spitch, width, height, kdir)
      class(*), target :: dst(..), src(..)
      type(*), intent(in) :: dpitch(..), spitch(..), width(..), height(..)
      type(*), intent(in), optional :: kdir(..)
    end function
  end interface

  interface cudaMemcpy2DAsync
    integer(4) function accfort_cudafor_memcpy_2d_async(dst, dpitch, src, spitch, width, height, &
        kdir, stream)
      class(*), target :: dst(..), src(..)
      type(*), intent(in) :: dpitch(..), spitch(..), width(..), height(..)
      type(*), intent(in), optional :: kdir(..), stream(..)
    end function
  end interface

  interface cudaMemcpyPeer
    integer(4) function accfort_cudafor_memcpy_peer(dst, dstdev, src, srcdev, count)
      class(*), target :: dst(..), src(..)
      type(*), intent(in) :: dstdev(..), srcdev(..), count(..)
    end function
  end interface

  interface cudaMemcpyPeerAsync
    integer(4) function accfort_cudafor_memcpy_peer_async(dst, dstdev, src, srcdev, count, stream)
      class(*), target :: dst(..), src(..)
      type(*), intent(in) :: dstdev(..), srcdev(..), count(..)
      type(*), intent(in), optional :: stream(..)
    end function
  end interface

  interface cudaMemcpyToSymbol
    integer(4) function accfort_cudafor_memcpy_to_symbol(symbol, src, count, offset, kdir)
      class(*), target :: symbol(..), src(..)
      type(*), intent(in) :: count(..)
      type(*), intent(in), optional :: offset(..), kdir(..)
    end function
  end interface

  interface cudaMemcpyFromSymbol
    integer(4) function accfort_cudafor_memcpy_from_symbol(dst, symbol, count, offset, kdir)
      class(*), target :: dst(..), symbol(..)
      type(*), intent(in) :: count(..)
      type(*), intent(in), optional :: offset(..), kdir(..)
    end function
  end interface

  interface cudaMemcpyToSymbolAsync
    integer(4) function accfort_cudafor_memcpy_to_symbol_async(symbol, src, count, offset, kdir, &
        stream)
      class(*), target :: symbol(..), src(..)
      type(*), intent(in) :: count(..)
      type(*), intent(in), optional :: offset(..), kdir(..), stream(..)
    end function
  end interface

  interface cudaMemcpyFromSymbolAsync
    integer(4) function accfort_cudafor_memcpy_from_symbol_async(dst, symbol, count, offset, kdir, &
        stream)
      class(*), target :: dst(..), symbol(..)
      type(*), intent(in) :: count(..)
      type(*), intent(in), optional :: offset(..), kdir(..), stream(..)
    end function
  end interface

  interface cudaMemset
    integer(4) function accfort_cudafor_memset(devptr, value, count)
      class(*), target :: devptr(..)
      type(*), intent(in) :: value(..), count(..)
    end function
  end interface

  interface cudaMemsetAsync
    integer(4) function accfort_cudafor_memset_async(devptr, value, count, stream)
      class(*), target :: devptr(..)
      type(*), intent(in) :: value(..), count(..)
      type(*), intent(in), optional :: stream(..)
    end function
  end interface

  interface cudaMemset2D
    integer(4) function accfort_cudafor_memset_2d(devptr, pitch, value, width, height)
      class(*), target :: devptr(..)
      type(*), intent(in) :: pitch(..), value(..), width(..), height(..)
    end function
  end interface

  interface cudaMemset2DAsync
    integer(4) function accfort_cudafor_memset_2d_async(devptr, pitch, value, width, height, &
        stream)
      class(*), target :: devptr(..)
      type(*), intent(in) :: pitch(..), value(..), width(..), height(..)
      type(*), intent(in), optional :: stream(..)
    end function
  end interface

  ! ---- Kernels ----

  interface cudaFuncGetAttributes
    integer(4) function accfort_cudafor_func_get_attributes(attr, func)
      import
      type(cudaFuncAttributes), intent(out) :: attr
      external :: func
    end function
  end interface

  interface cudaFuncSetAttribute
    integer(4) function accfort_cudafor_func_set_attribute(func, attribute, value)
      external :: func
      type(*), intent(in) :: attribute(..), value(..)
    end function
  end interface

  interface cudaFuncSetCacheConfig
    integer(4) function accfort_cudafor_func_set_cache_config(func, cacheconfig)
      external :: func
      type(*), intent(in) :: cacheconfig(..)
    end function
  end interface

  interface cudaOccupancyMaxActiveBlocksPerMultiprocessor
    integer(4) function accfort_cudafor_occupancy(numBlocks, func, blockSize, dynamicSMemSize, &
        flags)
      type(*), intent(inout) :: numBlocks(..)
      external :: func
      type(*), intent(in) :: blockSize(..), dynamicSMemSize(..)
      type(*), intent(in), optional :: flags(..)
    end function
  end interface

  interface cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags
    procedure accfort_cudafor_occupancy
  end interface

  interface cudaOccupancyMaxPotentialBlockSize
    integer(4) function accfort_cudafor_best_block_size(minGridSize, blockSize, func, &
        dynamicSMemSize, blockSizeLimit)
      type(*), intent(inout) :: minGridSize(..), blockSize(..)
      external :: func
      type(*), intent(in), optional :: dynamicSMemSize(..), blockSizeLimit(..)
    end function
  end interface
end module
