// HIP, from ROCm 5 to 7. Each function takes its type from the real header.

#include "core/errors.hpp"
#include "hwprobe/gpu/runtime.hpp"

#ifdef FABRICSIM_HAS_HIP

#include <cstdint>
#include <cstdlib>
#include <functional>

#include <hip/hip_runtime_api.h>

#include "hwprobe/shared_library.hpp"

namespace fabricsim {
namespace {

using namespace std::placeholders;

// The header adds templates of these names, so a cast picks the C function.
using HipMalloc = decltype(static_cast<hipError_t (*)(void**, std::size_t)>(hipMalloc));
using HipHostMalloc =
    decltype(static_cast<hipError_t (*)(void**, std::size_t, unsigned)>(hipHostMalloc));

void find_hip_devices(const SharedLibrary& hip, GpuRuntime& runtime) {
  runtime.error_text = [call = hip.find<decltype(hipGetErrorString)>("hipGetErrorString")](
                           int status) { return call(static_cast<hipError_t>(status)); };
  runtime.get_version = hip.find<decltype(hipRuntimeGetVersion)>("hipRuntimeGetVersion");
  runtime.count_gpus = hip.find<decltype(hipGetDeviceCount)>("hipGetDeviceCount");
  runtime.get_name = hip.find<decltype(hipDeviceGetName)>("hipDeviceGetName");
  runtime.get_bus_id = hip.find<decltype(hipDeviceGetPCIBusId)>("hipDeviceGetPCIBusId");
  auto* link_type =
      hip.find<decltype(hipExtGetLinkTypeAndHopCount)>("hipExtGetLinkTypeAndHopCount");
  runtime.has_direct_link = [=](int src, int dst) {
    constexpr std::uint32_t xgmi = 4;  // HSA_AMD_LINK_INFO_TYPE_XGMI
    std::uint32_t type = 0, hops = 0;
    return link_type(src, dst, &type, &hops) == hipSuccess && type == xgmi;
  };
  runtime.can_access_peer = hip.find<decltype(hipDeviceCanAccessPeer)>("hipDeviceCanAccessPeer");
  runtime.set_gpu = hip.find<decltype(hipSetDevice)>("hipSetDevice");
  runtime.enable_peer =
      std::bind(hip.find<decltype(hipDeviceEnablePeerAccess)>("hipDeviceEnablePeerAccess"), _1, 0);
  runtime.disable_peer =
      hip.find<decltype(hipDeviceDisablePeerAccess)>("hipDeviceDisablePeerAccess");
}

void find_hip_memory(const SharedLibrary& hip, GpuRuntime& runtime) {
  runtime.get_memory = hip.find<decltype(hipMemGetInfo)>("hipMemGetInfo");
  runtime.allocate = hip.find<HipMalloc>("hipMalloc");

  runtime.allocate_pinned =
      std::bind(hip.find<HipHostMalloc>("hipHostMalloc"), _1, _2, hipHostMallocDefault);
  runtime.release = hip.find<decltype(hipFree)>("hipFree");
  runtime.release_pinned = hip.find<decltype(hipHostFree)>("hipHostFree");
  runtime.copy =
      std::bind(hip.find<decltype(hipMemcpy)>("hipMemcpy"), _1, _2, _3, hipMemcpyDefault);
  runtime.synchronize = hip.find<decltype(hipDeviceSynchronize)>("hipDeviceSynchronize");
}

void find_hip_streams(const SharedLibrary& hip, GpuRuntime& runtime) {
  runtime.create_stream =
      std::bind(hip.find<decltype(hipStreamCreateWithFlags)>("hipStreamCreateWithFlags"), _1,
                hipStreamNonBlocking);
  runtime.destroy_stream = hip.find<decltype(hipStreamDestroy)>("hipStreamDestroy");
  runtime.queue_copy = std::bind(hip.find<decltype(hipMemcpyAsync)>("hipMemcpyAsync"), _1, _2, _3,
                                 hipMemcpyDefault, _4);
  runtime.queue_peer_copy = hip.find<decltype(hipMemcpyPeerAsync)>("hipMemcpyPeerAsync");
  runtime.queue_wait = hip.find<decltype(hipStreamWaitEvent)>("hipStreamWaitEvent");
  const hipStreamCallback_t hold = [](hipStream_t, hipError_t, void* data) {
    StreamHold::wait(data);
  };
  runtime.queue_hold =
      std::bind(hip.find<decltype(hipStreamAddCallback)>("hipStreamAddCallback"), _1, hold, _2, 0);
  runtime.create_event = hip.find<decltype(hipEventCreateWithFlags)>("hipEventCreateWithFlags");
  runtime.destroy_event = hip.find<decltype(hipEventDestroy)>("hipEventDestroy");
  runtime.await_event = hip.find<decltype(hipEventSynchronize)>("hipEventSynchronize");
  runtime.record_event = hip.find<decltype(hipEventRecord)>("hipEventRecord");
  runtime.get_elapsed = hip.find<decltype(hipEventElapsedTime)>("hipEventElapsedTime");
}

}  // namespace

GpuRuntime load_hip() {
  const char* rocm = std::getenv("ROCM_PATH");
  const SharedLibrary hip({"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"},
                          {rocm != nullptr ? std::string(rocm) + "/lib" : "", "/opt/rocm/lib"});
  GpuRuntime runtime{"hip", hip.path()};
  find_hip_devices(hip, runtime);
  find_hip_memory(hip, runtime);
  find_hip_streams(hip, runtime);
  return runtime;
}

}  // namespace fabricsim

#else

fabricsim::GpuRuntime fabricsim::load_hip() {
  throw MissingHardware("this program was built without HIP's headers");
}

#endif
