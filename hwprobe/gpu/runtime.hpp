#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <future>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hwprobe/results.hpp"

// HIP's opaque handles, which also stand for CUDA's.
struct ihipStream_t;
struct ihipEvent_t;

namespace fabricsim {

using GpuStream = ihipStream_t*;
using GpuEvent = ihipEvent_t*;

/// What the probes use of HIP or CUDA. Each call returns the library's status, which is 0 on
/// success. None passes a struct, since those change from one release to the next.
struct GpuRuntime {
  template <class... Arguments>
  using Call = std::function<int(Arguments...)>;

  std::string name;     ///< "hip" or "cuda"
  std::string library;  ///< The file that was loaded
  int version = 0;
  std::vector<PeerDevice> gpus;

  std::function<const char*(int status)> error_text;
  Call<int*> get_version, count_gpus;
  Call<char*, int /*length*/, int /*gpu*/> get_name, get_bus_id;
  std::function<bool(int src, int dst)> has_direct_link;  ///< False if it does not say
  Call<int*, int /*gpu*/, int /*peer*/> can_access_peer;

  /// Chooses the GPU on which this thread's later calls act.
  Call<int> set_gpu;
  Call<int /*peer*/> enable_peer, disable_peer;
  Call<std::size_t* /*free*/, std::size_t* /*total*/> get_memory;
  Call<void**, std::size_t> allocate, allocate_pinned;
  Call<void*> release, release_pinned;
  Call<void* /*to*/, const void*, std::size_t> copy;
  Call<> synchronize;

  Call<GpuStream*> create_stream;
  Call<GpuStream> destroy_stream;
  Call<void* /*to*/, const void*, std::size_t, GpuStream> queue_copy;
  Call<void* /*to*/, int /*dst*/, const void*, int /*src*/, std::size_t, GpuStream> queue_peer_copy;
  Call<GpuStream, GpuEvent, unsigned /*flags*/> queue_wait;
  /// The stream goes on once the runtime has called StreamHold::wait with that pointer.
  Call<GpuStream, void*> queue_hold;

  Call<GpuEvent*, unsigned /*flags*/> create_event;
  Call<GpuEvent> destroy_event, await_event;
  Call<GpuEvent, GpuStream> record_event;
  Call<float* /*ms*/, GpuEvent, GpuEvent> get_elapsed;

  /// Throws Unfinished unless `status` is 0. `action` completes "cannot ...".
  void check(int status, std::string_view action) const;
  void select(int gpu) const { check(set_gpu(gpu), "select a GPU"); }
};

/// Loads "hip" or "cuda" once. Throws MissingHardware unless it has a GPU.
[[nodiscard]] const GpuRuntime& gpu_runtime(std::string_view name);
[[nodiscard]] GpuRuntime load_hip();
[[nodiscard]] GpuRuntime load_cuda();

/// Keeps a stream from starting until the host has queued its work.
struct StreamHold {
  std::promise<void> queued;
  /// A runtime may block the host on a held stream, as when its queue is full, so a hold runs out.
  std::atomic<bool> ran_out = false;

  /// Takes over a std::shared_ptr<StreamHold> on the heap.
  static void wait(void* hold);
};

/// Memory on a GPU, or pinned host memory for it. Failures throw Unfinished.
class GpuBuffer {
 public:
  GpuBuffer(const GpuRuntime& runtime, int gpu, bool on_host, std::size_t size);

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(memory_.get()); }
  [[nodiscard]] int gpu() const { return gpu_; }
  void select() const { runtime_->select(gpu_); }
  void write(std::size_t offset, std::span<const std::byte> bytes) const;
  void read(std::size_t offset, std::span<std::byte> bytes) const;

 private:
  const GpuRuntime* runtime_;
  int gpu_;
  std::shared_ptr<void> memory_;
};

}  // namespace fabricsim
