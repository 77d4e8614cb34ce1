/* The device that CUDA Fortran works on, and its errors. */
#include "cudafor/cuda_device.h"

/* ---- Devices ---- */

/* A program that only asks about devices has no kernel to show that it needs simt or nvidia. */
static void register_needs(void) {
    accfort_register(&(accfort_object){.abi = ACCFORT_ABI,
                                       .size = sizeof(accfort_object),
                                       .file = "cudafor",
                                       .forms = ACCFORT_FORM_SIMT | ACCFORT_FORM_PTX});
}

const afrt_kind *afrt_cuda_kind(const accfort_place *place) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_needs);
    afrt_note_place(afrt_self(), place);
    const afrt_kind *kind = afrt_current_kind();
    if (AFRT_RARELY(!afrt_runs_cuda(kind)))
        afrt_fatal(place, "CUDA Fortran does not run on the device '%s'; set ACC_DEVICE_TYPE to "
                          "simt or nvidia", kind->name);
    return kind;
}

afrt_device *afrt_cuda_device(const accfort_place *place) {
    afrt_cuda_kind(place);
    return afrt_device_at(afrt_self(), place);
}

afrt_device *afrt_cuda_device_numbered(const accfort_place *place, int64_t number) {
    const afrt_kind *kind = afrt_cuda_kind(place);
    /* simt takes any number, since MPI ranks pick one each. */
    int64_t end = kind->type == AFRT_SIMT ? INT32_MAX : kind->ops->count();
    return number >= 0 && number < end ? afrt_device_numbered(place, kind, number) : NULL;
}

/* ---- Errors ---- */

static _Thread_local int last_error;

int afrt_keep_error(int code) {
    if (code && code != AFRT_NOT_READY) last_error = code;
    return code;
}

int afrt_last_error(bool clears) {
    afrt_device *device = afrt_self()->device ? afrt_self()->device : afrt_process_device;
    int code = device && device->fault ? device->fault : last_error;
    if (clears) last_error = 0;
    return code;
}

/* cudafor_constants.h has the same. Programs compare the texts, so they are the ones that CUDA
 * gives. */
static const struct error {
    int code;
    const char *name, *text;
} errors[] = {
    {0, "cudaSuccess", "no error"},
    {1, "cudaErrorInvalidValue", "invalid argument"},
    {2, "cudaErrorMemoryAllocation", "out of memory"},
    {3, "cudaErrorInitializationError", "initialization error"},
    {4, "cudaErrorCudartUnloading", "driver shutting down"},
    {9, "cudaErrorInvalidConfiguration", "invalid configuration argument"},
    {12, "cudaErrorInvalidPitchValue", "invalid pitch argument"},
    {13, "cudaErrorInvalidSymbol", "invalid device symbol"},
    {16, "cudaErrorInvalidHostPointer", "invalid host pointer"},
    {17, "cudaErrorInvalidDevicePointer", "invalid device pointer"},
    {21, "cudaErrorInvalidMemcpyDirection", "invalid copy direction for memcpy"},
    {35, "cudaErrorInsufficientDriver",
     "CUDA driver version is insufficient for CUDA runtime version"},
    {46, "cudaErrorDevicesUnavailable", "CUDA-capable device(s) is/are busy or unavailable"},
    {98, "cudaErrorInvalidDeviceFunction", "invalid device function"},
    {100, "cudaErrorNoDevice", "no CUDA-capable device is detected"},
    {101, "cudaErrorInvalidDevice", "invalid device ordinal"},
    {200, "cudaErrorInvalidKernelImage", "device kernel image is invalid"},
    {201, "cudaErrorDeviceUninitialized", "invalid device context"},
    {209, "cudaErrorNoKernelImageForDevice",
     "no kernel image is available for execution on the device"},
    {214, "cudaErrorECCUncorrectable", "uncorrectable ECC error encountered"},
    {215, "cudaErrorUnsupportedLimit", "limit is not supported on this architecture"},
    {217, "cudaErrorPeerAccessUnsupported",
     "peer access is not supported between these two devices"},
    {218, "cudaErrorInvalidPtx", "a PTX JIT compilation failed"},
    {304, "cudaErrorOperatingSystem", "OS call failed or operation not supported on this OS"},
    {400, "cudaErrorInvalidResourceHandle", "invalid resource handle"},
    {500, "cudaErrorSymbolNotFound", "named symbol not found"},
    {600, "cudaErrorNotReady", "device not ready"},
    {700, "cudaErrorIllegalAddress", "an illegal memory access was encountered"},
    {701, "cudaErrorLaunchOutOfResources", "too many resources requested for launch"},
    {702, "cudaErrorLaunchTimeout", "the launch timed out and was terminated"},
    {704, "cudaErrorPeerAccessAlreadyEnabled", "peer access is already enabled"},
    {705, "cudaErrorPeerAccessNotEnabled", "peer access has not been enabled"},
    {708, "cudaErrorSetOnActiveProcess", "cannot set while device is active in this process"},
    {710, "cudaErrorAssert", "device-side assert triggered"},
    {711, "cudaErrorTooManyPeers", "peer mapping resources exhausted"},
    {712, "cudaErrorHostMemoryAlreadyRegistered",
     "part or all of the requested memory range is already mapped"},
    {713, "cudaErrorHostMemoryNotRegistered",
     "pointer does not correspond to a registered memory region"},
    {714, "cudaErrorHardwareStackError", "hardware stack error"},
    {715, "cudaErrorIllegalInstruction", "an illegal instruction was encountered"},
    {716, "cudaErrorMisalignedAddress", "misaligned address"},
    {717, "cudaErrorInvalidAddressSpace", "operation not supported on global/shared address space"},
    {718, "cudaErrorInvalidPc", "invalid program counter"},
    {719, "cudaErrorLaunchFailure", "unspecified launch failure"},
    {800, "cudaErrorNotPermitted", "operation not permitted"},
    {801, "cudaErrorNotSupported", "operation not supported"},
    {999, "cudaErrorUnknown", "unknown error"},
};

static const struct error *error_numbered(int code) {
    static const struct error unknown = {0, "unrecognized error code", "unrecognized error code"};
    for (size_t i = 0; i < AFRT_COUNT(errors); i++)
        if (errors[i].code == code) return &errors[i];
    return &unknown;
}

const char *afrt_error_name(int code) { return error_numbered(code)->name; }

const char *afrt_error_text(int code) { return error_numbered(code)->text; }
