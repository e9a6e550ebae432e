// A stand-in for CUDA 12's libcuda.so.1, for tests only, on the machine of hip.cpp. Its device
// handles are not the GPUs' numbers, and a thread must set a context before it does any work.
// Where a toolkit is installed, its header checks these signatures.

#include <array>
#include <cstddef>

#include <hip/hip_runtime_api.h>

#if __has_include(<cuda.h>)
#include <cuda.h>
#undef cuEventElapsedTime
#else
enum CUresult : int {};
using CUdevice = int;
using CUdeviceptr = unsigned long long;
using CUcontext = struct CUctx_st*;
using CUstream = struct CUstream_st*;
using CUevent = struct CUevent_st*;
using CUstreamCallback = void (*)(CUstream, CUresult, void*);
#endif

struct CUctx_st {
  int gpu;
};

namespace {

constexpr CUdevice first_device = 100;
std::array<CUctx_st, 16> contexts;
bool started = false;
thread_local bool has_context = false;

CUresult result(hipError_t status, bool allowed = has_context) {
  return static_cast<CUresult>(allowed ? status : hipErrorInvalidContext);
}

hipStream_t hip(CUstream stream) { return reinterpret_cast<hipStream_t>(stream); }
hipEvent_t hip(CUevent event) { return reinterpret_cast<hipEvent_t>(event); }
// NOLINTNEXTLINE(performance-no-int-to-ptr)
void* hip(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

struct Callback {
  CUstreamCallback function;
  void* data;
};

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

CUresult cuInit(unsigned flags) {
  int count = 0;
  started = true;
  return result(hipGetDeviceCount(&count), flags == 0);
}

CUresult cuGetErrorString(CUresult status, const char** text) {
  *text = hipGetErrorString(static_cast<hipError_t>(status));
  return {};
}

CUresult cuDriverGetVersion(int* version) {
  *version = 12020;
  return {};
}

CUresult cuDeviceGetCount(int* count) { return result(hipGetDeviceCount(count), started); }

CUresult cuDeviceGet(CUdevice* device, int gpu) {
  *device = first_device + gpu;
  return result(hipSuccess, started);
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  return result(hipDeviceGetName(name, length, device - first_device), device >= first_device);
}

CUresult cuDeviceGetPCIBusId(char* id, int length, CUdevice device) {
  return result(hipDeviceGetPCIBusId(id, length, device - first_device), device >= first_device);
}

CUresult cuDeviceCanAccessPeer(int* capable, CUdevice device, CUdevice peer) {
  return result(hipDeviceCanAccessPeer(capable, device - first_device, peer - first_device),
                started);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  *context = &contexts.at(static_cast<std::size_t>(device - first_device));
  (*context)->gpu = device - first_device;
  return {};
}

CUresult cuCtxSetCurrent(CUcontext context) {
  has_context = true;
  return result(hipSetDevice(context->gpu));
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  return result(hipDeviceEnablePeerAccess(peer->gpu, flags));
}
CUresult cuCtxDisablePeerAccess(CUcontext peer) {
  return result(hipDeviceDisablePeerAccess(peer->gpu));
}
CUresult cuCtxSynchronize() { return result(hipDeviceSynchronize()); }

CUresult cuMemGetInfo_v2(size_t* free, size_t* total) { return result(hipMemGetInfo(free, total)); }
CUresult cuMemAlloc_v2(CUdeviceptr* memory, size_t size) {
  return result(hipMalloc(reinterpret_cast<void**>(memory), size));
}
CUresult cuMemHostAlloc(void** memory, size_t size, unsigned flags) {
  return result(hipHostMalloc(memory, size, flags));
}
CUresult cuMemFree_v2(CUdeviceptr memory) { return result(hipFree(hip(memory))); }
CUresult cuMemFreeHost(void* memory) { return result(hipHostFree(memory)); }

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return result(hipMemcpy(hip(to), hip(from), size, hipMemcpyDefault));
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return result(hipMemcpyAsync(hip(to), hip(from), size, hipMemcpyDefault, hip(stream)));
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext dst, CUdeviceptr from, CUcontext src,
                           size_t size, CUstream stream) {
  return result(hipMemcpyPeerAsync(hip(to), dst->gpu, hip(from), src->gpu, size, hip(stream)));
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return result(hipStreamCreateWithFlags(reinterpret_cast<hipStream_t*>(stream), flags));
}

CUresult cuStreamDestroy_v2(CUstream stream) { return result(hipStreamDestroy(hip(stream))); }

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return result(hipStreamWaitEvent(hip(stream), hip(event), flags));
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback function, void* data,
                             unsigned flags) {
  const auto forward = [](hipStream_t from, hipError_t /*status*/, void* pointer) {
    const auto* callback = static_cast<Callback*>(pointer);
    callback->function(reinterpret_cast<CUstream>(from), {}, callback->data);
    delete callback;
  };
  return result(hipStreamAddCallback(hip(stream), forward, new Callback{function, data}, flags));
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return result(hipEventCreateWithFlags(reinterpret_cast<hipEvent_t*>(event), flags));
}

CUresult cuEventDestroy_v2(CUevent event) { return result(hipEventDestroy(hip(event))); }
CUresult cuEventRecord(CUevent event, CUstream stream) {
  return result(hipEventRecord(hip(event), hip(stream)));
}
CUresult cuEventSynchronize(CUevent event) { return result(hipEventSynchronize(hip(event))); }

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent stop) {
  return result(hipEventElapsedTime(milliseconds, hip(start), hip(stop)));
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
