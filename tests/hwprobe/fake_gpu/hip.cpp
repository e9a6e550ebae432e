// A stand-in for libamdhip64, for tests only. It keeps a virtual clock, on which a copy takes 2 us
// plus its size over 100 GB/s (25 GB/s with the host, 10 GB/s without peer access), and the host
// takes 5 us to issue one. It refuses misuse that the real runtime forgives or hides. FAKE_GPU
// holds words that shape the machine:
//
//   gpus=4        how many; 0 gives hipErrorNoDevice
//   switch        a GPU's copies share one port
//   slow=0>1      that pair runs at half rate
//   corrupt=0>1   its last byte arrives wrong
//   lost=0>1      its copies take time and move nothing
//   nopeer=0>1    it has no peer access
//   pcie=0>1      it is not xGMI, though no slower
//   full=2        allocations on that GPU fail
//   shallow       the host waits for the GPU when 8 commands are queued
//   crash=0>1     a copy of that pair kills the process
//   signal=0>1    it sends SIGTERM to the parent process, and hangs

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <hip/hip_runtime_api.h>
#include <unistd.h>

struct ihipStream_t {
  int gpu;
  double clock = 0;
  bool has_copied = false;  ///< since its last event; repeating a copy would change nothing
};

struct ihipEvent_t {
  int gpu;
  double time = 0;
};

namespace {

thread_local int current_gpu = 0;
double host_clock = 0;
std::map<int, double> port_clocks;
std::set<std::pair<int, int>> mappings;

std::string settings() {
  const char* words = std::getenv("FAKE_GPU");
  return " " + std::string(words ? words : "") + " ";
}

bool is_set(const std::string& word) {
  static const std::string words = settings();
  return words.find(" " + word + " ") != std::string::npos;
}

bool is_set(const std::string& name, int src, int dst) {
  return is_set(name + "=" + std::to_string(src) + ">" + std::to_string(dst));
}

int gpu_count() {
  for (int count = 0; count <= 16; ++count) {
    if (is_set("gpus=" + std::to_string(count))) return count;
  }
  return 4;
}

hipError_t succeeds_if(bool valid) { return valid ? hipSuccess : hipErrorInvalidValue; }

/// The GPUs run their commands only when the host waits, so that it can release a hold first.
std::vector<std::function<void()>> commands;

void run_commands() {
  for (const auto& command : std::exchange(commands, {})) command();
}

void submit(hipStream_t stream, const std::function<void()>& command) {
  commands.emplace_back([=, issued = host_clock] {
    stream->clock = std::max(stream->clock, issued);
    command();
  });
  if (is_set("shallow") && commands.size() == 8) run_commands();
}

void advance(hipStream_t stream, size_t size, double rate) {
  host_clock += 5e-6;
  submit(stream, [=] {
    if (is_set("switch")) stream->clock = std::max(stream->clock, port_clocks[stream->gpu]);
    port_clocks[stream->gpu] = stream->clock += 2e-6 + static_cast<double>(size) / rate;
  });
}

}  // namespace

// The header names these parameters in its own style.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

const char* hipGetErrorString(hipError_t error) {
  if (error == hipErrorNoDevice) return "hipErrorNoDevice";
  return error == hipErrorOutOfMemory ? "hipErrorOutOfMemory" : "hipErrorInvalidValue";
}

hipError_t hipRuntimeGetVersion(int* version) {
  *version = 0;
  return hipSuccess;
}

hipError_t hipGetDeviceCount(int* count) {
  *count = gpu_count();
  return *count == 0 ? hipErrorNoDevice : hipSuccess;
}

hipError_t hipSetDevice(int gpu) {
  static const int count = gpu_count();
  current_gpu = gpu;
  return succeeds_if(gpu >= 0 && gpu < count);
}

hipError_t hipDeviceGetName(char* name, int length, hipDevice_t /*gpu*/) {
  return succeeds_if(std::snprintf(name, length, "fake GPU") < length);
}

hipError_t hipDeviceGetPCIBusId(char* id, int length, int gpu) {
  return succeeds_if(std::snprintf(id, length, "FA00:%X3:00.0", gpu + 1) < length);
}

hipError_t hipExtGetLinkTypeAndHopCount(int src, int dst, uint32_t* type, uint32_t* hops) {
  constexpr uint32_t pcie = 2, xgmi = 4;
  *type = is_set("pcie", src, dst) || is_set("pcie", dst, src) ? pcie : xgmi;
  *hops = 1;
  return hipSuccess;
}

hipError_t hipDeviceCanAccessPeer(int* capable, int gpu, int peer) {
  *capable = is_set("nopeer", gpu, peer) ? 0 : 1;
  return succeeds_if(gpu != peer);
}

hipError_t hipDeviceEnablePeerAccess(int peer, unsigned /*flags*/) {
  return succeeds_if(!is_set("nopeer", current_gpu, peer) &&
                     mappings.emplace(current_gpu, peer).second);
}

hipError_t hipDeviceDisablePeerAccess(int peer) {
  return succeeds_if(mappings.erase({current_gpu, peer}) == 1);
}

hipError_t hipMemGetInfo(size_t* free, size_t* total) {
  *free = *total = size_t{1} << 30;
  return hipSuccess;
}

hipError_t hipMalloc(void** memory, size_t size) {
  if (is_set("full=" + std::to_string(current_gpu))) return hipErrorOutOfMemory;
  *memory = std::malloc(size);
  return hipSuccess;
}

hipError_t hipHostMalloc(void** memory, size_t size, unsigned /*flags*/) {
  *memory = std::malloc(size);
  return hipSuccess;
}

hipError_t hipFree(void* memory) {
  std::free(memory);
  return hipSuccess;
}

hipError_t hipHostFree(void* memory) { return hipFree(memory); }

hipError_t hipDeviceSynchronize() { return hipSuccess; }

hipError_t hipMemcpy(void* to, const void* from, size_t size, hipMemcpyKind /*kind*/) {
  std::memcpy(to, from, size);
  return hipSuccess;
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t size, hipMemcpyKind /*kind*/,
                          hipStream_t stream) {
  if (!std::exchange(stream->has_copied, true)) std::memcpy(to, from, size);
  advance(stream, size, 25e9);
  return succeeds_if(mappings.empty());
}

hipError_t hipMemcpyPeerAsync(void* to, int dst, const void* from, int src, size_t size,
                              hipStream_t stream) {
  if (is_set("crash", src, dst)) std::raise(SIGKILL);
  if (is_set("signal", src, dst) && kill(getppid(), SIGTERM) == 0) pause();
  if (!std::exchange(stream->has_copied, true) && !is_set("lost", src, dst)) {
    std::memcpy(to, from, size);
    if (is_set("corrupt", src, dst)) static_cast<char*>(to)[size - 1] ^= 1;
  }
  const double rate = mappings.contains({src, dst}) ? 100e9 : 10e9;
  advance(stream, size, is_set("slow", src, dst) ? rate / 2 : rate);
  const auto is_own = [&](std::pair<int, int> ends) {
    return ends.first == src || ends.second == src;
  };
  return succeeds_if(std::ranges::all_of(mappings, is_own));
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned /*flags*/) {
  *stream = new ihipStream_t{current_gpu};
  return hipSuccess;
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  delete stream;
  return hipSuccess;
}

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void* data,
                                unsigned flags) {
  submit(stream, [=] {
    callback(stream, hipSuccess, data);
    stream->clock = std::max(stream->clock, host_clock);
  });
  return succeeds_if(flags == 0);
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
  submit(stream, [=] { stream->clock = std::max(stream->clock, event->time); });
  return succeeds_if(flags == 0);
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned /*flags*/) {
  *event = new ihipEvent_t{current_gpu};
  return hipSuccess;
}

hipError_t hipEventDestroy(hipEvent_t event) {
  delete event;
  return hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  submit(stream, [=] { event->time = stream->clock; });
  stream->has_copied = false;
  return succeeds_if(event->gpu == stream->gpu);
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  run_commands();
  host_clock = std::max(host_clock, event->time);
  return hipSuccess;
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  *milliseconds = static_cast<float>(1e3 * (stop->time - start->time));
  return succeeds_if(stop->time <= host_clock);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
