#include "hwprobe/net/memory.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

#include <fmt/core.h>

#include "core/errors.hpp"

namespace fabricsim::netprobe {

NetMemory::NetMemory(MemoryKind kind, const std::string& gpu_bus_id, std::size_t size)
    : kind_(kind), size_(size) {
  if (kind == MemoryKind::host) {
    constexpr std::size_t page = 4096;
    void* memory = nullptr;
    if (posix_memalign(&memory, page, size) != 0) throw std::bad_alloc();
    on_host_.reset(static_cast<std::byte*>(memory), std::free);
    return;
  }
  const GpuRuntime& runtime = gpu_runtime(name_of(kind));
  const auto gpu = gpu_bus_id.empty()
                       ? runtime.gpus.begin()
                       : std::ranges::find(runtime.gpus, gpu_bus_id, &PeerDevice::bus_id);
  if (gpu == runtime.gpus.end()) {
    throw MissingHardware(fmt::format("{} cannot see the GPU at {}", name_of(kind), gpu_bus_id));
  }
  on_gpu_.emplace(runtime, gpu->index, false, size);
}

MemoryKind NetMemory::best_kind() {
  for (const MemoryKind kind : {MemoryKind::cuda, MemoryKind::hip}) {
    try {
      static_cast<void>(gpu_runtime(name_of(kind)));
      return kind;
    } catch (const MissingHardware&) {
      // --memory cuda or hip shows the cause.
    }
  }
  return MemoryKind::host;
}

void NetMemory::select() const {
  if (on_gpu_) on_gpu_->select();
}

void NetMemory::write(std::size_t offset, std::span<const std::byte> bytes) const {
  if (on_gpu_) return on_gpu_->write(offset, bytes);
  std::memcpy(data() + offset, bytes.data(), bytes.size());
}

void NetMemory::read(std::size_t offset, std::span<std::byte> bytes) const {
  if (on_gpu_) return on_gpu_->read(offset, bytes);
  std::memcpy(bytes.data(), data() + offset, bytes.size());
}

}  // namespace fabricsim::netprobe
