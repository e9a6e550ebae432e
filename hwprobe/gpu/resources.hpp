#pragma once

// The runtime's handles, each released by its owner. Failures throw Unfinished.

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>

#include "hwprobe/gpu/runtime.hpp"

namespace fabricsim {

/// `action` completes "cannot ...".
void check_gpu(hipError_t status, std::string_view action);

void select_gpu(int gpu);

template <class Handle>
using GpuHandle = std::unique_ptr<std::remove_pointer_t<Handle>, hipError_t (*)(Handle)>;

/// Memory on a GPU, or pinned host memory for it.
class GpuBuffer {
 public:
  GpuBuffer(int gpu, bool on_host, std::size_t size);

  [[nodiscard]] void* data() const { return memory_.get(); }
  void write(std::span<const std::byte> bytes) const;
  void read(std::span<std::byte> bytes) const;

 private:
  int gpu_;
  GpuHandle<void*> memory_;
};

}  // namespace fabricsim
