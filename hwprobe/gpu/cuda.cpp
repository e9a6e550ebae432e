// CUDA through its driver API. Every node with an NVIDIA GPU has that library, whereas libcudart
// comes with a toolkit and must match the driver. A function whose arguments change gets a new
// name, as in cuMemAlloc_v2, so these types hold for CUDA 12 and 13 and need no header.

#include <functional>
#include <map>
#include <mutex>

#include "hwprobe/gpu/runtime.hpp"
#include "hwprobe/shared_library.hpp"

namespace fabricsim {
namespace {

using namespace std::placeholders;

/// The driver's functions return a status. Its device pointers are 64-bit addresses.
class CudaDriver {
 public:
  struct Context;

  [[nodiscard]] const std::string& path() const { return library_.path(); }

  template <class... Arguments>
  [[nodiscard]] auto find(const char* name) const {
    return library_.find<int(Arguments...)>(name);
  }

  /// For a function that has the arguments of our call.
  template <class... Arguments>
  void bind(GpuRuntime::Call<Arguments...>& call, const char* name) const {
    call = find<Arguments...>(name);
  }

  /// The driver's handle, or one that it refuses.
  [[nodiscard]] int device(int gpu) const {
    int handle = 0;
    return get_device_(&handle, gpu) == 0 ? handle : -1;
  }

  /// The GPU's primary context, which libfabric's own CUDA calls use too.
  int get_context(Context** context, int gpu) {
    const std::scoped_lock lock(mutex_);
    const int status = contexts_[gpu] != nullptr ? 0 : retain_(&contexts_[gpu], device(gpu));
    *context = contexts_[gpu];
    return status;
  }

 private:
  SharedLibrary library_{{"libcuda.so.1"}, {}};
  int (*get_device_)(int*, int) = library_.find<int(int*, int)>("cuDeviceGet");
  int (*retain_)(Context**, int) = library_.find<int(Context**, int)>("cuDevicePrimaryCtxRetain");
  std::mutex mutex_;
  std::map<int, Context*> contexts_;
};

using CudaContext = CudaDriver::Context*;

/// Turns a function of a context into one of a GPU's number.
GpuRuntime::Call<int> by_gpu(CudaDriver& cuda, const GpuRuntime::Call<CudaContext>& call) {
  return [&cuda, call](int gpu) {
    CudaContext context = nullptr;
    const int status = cuda.get_context(&context, gpu);
    return status != 0 ? status : call(context);
  };
}

void find_cuda_devices(CudaDriver& cuda, GpuRuntime& runtime) {
  const auto device = std::bind(&CudaDriver::device, &cuda, _3);
  runtime.error_text = [call = cuda.find<int, const char**>("cuGetErrorString")](int status) {
    const char* text = nullptr;
    return call(status, &text) == 0 ? text : "unknown error";
  };
  cuda.bind(runtime.get_version, "cuDriverGetVersion");
  runtime.count_gpus = [start = cuda.find<unsigned>("cuInit"),
                        call = cuda.find<int*>("cuDeviceGetCount")](int* count) {
    const int status = start(0);
    return status != 0 ? status : call(count);
  };
  runtime.get_name = std::bind(cuda.find<char*, int, int>("cuDeviceGetName"), _1, _2, device);
  runtime.get_bus_id = std::bind(cuda.find<char*, int, int>("cuDeviceGetPCIBusId"), _1, _2, device);
  runtime.has_direct_link = [](int /*src*/, int /*dst*/) { return false; };
  auto* can_access = cuda.find<int*, int, int>("cuDeviceCanAccessPeer");
  runtime.can_access_peer = [&cuda, can_access](int* capable, int gpu, int peer) {
    return can_access(capable, cuda.device(gpu), cuda.device(peer));
  };
  runtime.set_gpu = by_gpu(cuda, cuda.find<CudaContext>("cuCtxSetCurrent"));
  runtime.enable_peer =
      by_gpu(cuda, std::bind(cuda.find<CudaContext, unsigned>("cuCtxEnablePeerAccess"), _1, 0));
  runtime.disable_peer = by_gpu(cuda, cuda.find<CudaContext>("cuCtxDisablePeerAccess"));
}

void find_cuda_memory(const CudaDriver& cuda, GpuRuntime& runtime) {
  cuda.bind(runtime.get_memory, "cuMemGetInfo_v2");
  cuda.bind(runtime.allocate, "cuMemAlloc_v2");
  runtime.allocate_pinned =
      std::bind(cuda.find<void**, std::size_t, unsigned>("cuMemHostAlloc"), _1, _2, 0);
  cuda.bind(runtime.release, "cuMemFree_v2");
  cuda.bind(runtime.release_pinned, "cuMemFreeHost");
  cuda.bind(runtime.copy, "cuMemcpy");
  cuda.bind(runtime.synchronize, "cuCtxSynchronize");
}

void find_cuda_streams(CudaDriver& cuda, GpuRuntime& runtime) {
  constexpr unsigned non_blocking = 1;  // CU_STREAM_NON_BLOCKING
  runtime.create_stream =
      std::bind(cuda.find<GpuStream*, unsigned>("cuStreamCreate"), _1, non_blocking);
  cuda.bind(runtime.destroy_stream, "cuStreamDestroy_v2");
  cuda.bind(runtime.queue_copy, "cuMemcpyAsync");
  auto* peer_copy = cuda.find<void*, CudaContext, const void*, CudaContext, std::size_t, GpuStream>(
      "cuMemcpyPeerAsync");
  runtime.queue_peer_copy = [&cuda, peer_copy](void* to, int dst, const void* from, int src,
                                               std::size_t size, GpuStream stream) {
    // Both contexts exist, since each holds a buffer.
    CudaContext target = nullptr, source = nullptr;
    cuda.get_context(&target, dst);
    cuda.get_context(&source, src);
    return peer_copy(to, target, from, source, size, stream);
  };
  cuda.bind(runtime.queue_wait, "cuStreamWaitEvent");
  using Callback = void (*)(GpuStream, int, void*);
  const Callback hold = [](GpuStream, int, void* data) { StreamHold::wait(data); };
  runtime.queue_hold = std::bind(
      cuda.find<GpuStream, Callback, void*, unsigned>("cuStreamAddCallback"), _1, hold, _2, 0);
  cuda.bind(runtime.create_event, "cuEventCreate");
  cuda.bind(runtime.destroy_event, "cuEventDestroy_v2");
  cuda.bind(runtime.await_event, "cuEventSynchronize");
  cuda.bind(runtime.record_event, "cuEventRecord");
  // Its _v2 came only with CUDA 12.8.
  cuda.bind(runtime.get_elapsed, "cuEventElapsedTime");
}

}  // namespace

GpuRuntime load_cuda() {
  static CudaDriver cuda;
  GpuRuntime runtime{"cuda", cuda.path()};
  find_cuda_devices(cuda, runtime);
  find_cuda_memory(cuda, runtime);
  find_cuda_streams(cuda, runtime);
  return runtime;
}

}  // namespace fabricsim
