#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "hwprobe/gpu/runtime.hpp"
#include "hwprobe/net_request.hpp"

namespace fabricsim::netprobe {

/// Message buffers on the host or on a GPU.
class NetMemory {
 public:
  /// Takes the runtime's first GPU if `gpu_bus_id` is empty. Throws MissingHardware without it.
  NetMemory(MemoryKind kind, const std::string& gpu_bus_id, std::size_t size);

  /// The first GPU runtime here that has a device, or `host`.
  [[nodiscard]] static MemoryKind best_kind();

  [[nodiscard]] std::byte* data() const { return on_gpu_ ? on_gpu_->data() : on_host_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] MemoryKind kind() const { return kind_; }
  [[nodiscard]] int gpu() const { return on_gpu_ ? on_gpu_->gpu() : 0; }

  /// Makes its GPU current on this thread, which providers' own copies rely on.
  void select() const;
  void write(std::size_t offset, std::span<const std::byte> bytes) const;
  void read(std::size_t offset, std::span<std::byte> bytes) const;

 private:
  MemoryKind kind_;
  std::size_t size_;
  std::optional<GpuBuffer> on_gpu_;
  std::shared_ptr<std::byte> on_host_;
};

}  // namespace fabricsim::netprobe
