#include "hwprobe/gpu/runtime.hpp"

#include <array>
#include <cctype>
#include <chrono>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/format.hpp"

namespace fabricsim {
namespace {

GpuRuntime with_its_gpus(GpuRuntime runtime) {
  int count = 0;
  if (const int status = runtime.count_gpus(&count); status != 0 || count == 0) {
    throw MissingHardware(fmt::format("{} sees no GPU{}{}", runtime.library,
                                      status == 0 ? "" : ": ",
                                      status == 0 ? "" : runtime.error_text(status)));
  }
  runtime.check(runtime.get_version(&runtime.version), "ask for the runtime's version");
  for (int gpu = 0; gpu < count; ++gpu) {
    constexpr int length = 256;
    std::array<char, length + 1> name{}, bus_id{};
    runtime.check(runtime.get_name(name.data(), length, gpu), "name a GPU");
    runtime.check(runtime.get_bus_id(bus_id.data(), length, gpu), "locate a GPU");
    for (char& digit : bus_id) digit = static_cast<char>(std::tolower(digit));
    runtime.gpus.push_back({name.data(), bus_id.data(), gpu});
  }
  return runtime;
}

}  // namespace

void GpuRuntime::check(int status, std::string_view action) const {
  if (status != 0) throw Unfinished(fmt::format("cannot {}: {}", action, error_text(status)));
}

const GpuRuntime& gpu_runtime(std::string_view name) {
  if (name == "cuda") {
    static const GpuRuntime cuda = with_its_gpus(load_cuda());
    return cuda;
  }
  static const GpuRuntime hip = with_its_gpus(load_hip());
  return hip;
}

void StreamHold::wait(void* hold) {
  constexpr std::chrono::milliseconds longest(200);
  const std::unique_ptr<std::shared_ptr<StreamHold>> owner(
      static_cast<std::shared_ptr<StreamHold>*>(hold));
  StreamHold& own = **owner;
  own.ran_out = own.queued.get_future().wait_for(longest) == std::future_status::timeout;
}

GpuBuffer::GpuBuffer(const GpuRuntime& runtime, int gpu, bool on_host, std::size_t size)
    : runtime_(&runtime), gpu_(gpu) {
  select();
  void* memory = nullptr;
  runtime.check((on_host ? runtime.allocate_pinned : runtime.allocate)(&memory, size),
                fmt::format("allocate {} {} GPU {}", to_text(Bytes(static_cast<double>(size))),
                            on_host ? "of pinned memory for" : "on", gpu));
  memory_.reset(memory, [&runtime, gpu, on_host](void* block) {
    // CUDA frees nothing for a thread that has chosen no GPU.
    runtime.set_gpu(gpu);
    (on_host ? runtime.release_pinned : runtime.release)(block);
  });
}

void GpuBuffer::write(std::size_t offset, std::span<const std::byte> bytes) const {
  select();
  runtime_->check(runtime_->copy(data() + offset, bytes.data(), bytes.size()), "fill a buffer");
  // A copy from pageable memory may return before it has landed.
  runtime_->check(runtime_->synchronize(), "fill a buffer");
}

void GpuBuffer::read(std::size_t offset, std::span<std::byte> bytes) const {
  select();
  runtime_->check(runtime_->copy(bytes.data(), data() + offset, bytes.size()), "read a buffer");
}

}  // namespace fabricsim
