#include "hwprobe/gpu/resources.hpp"

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/format.hpp"

namespace fabricsim {
namespace {

GpuHandle<void*> allocate_for_gpu(int gpu, bool on_host, std::size_t size) {
  select_gpu(gpu);
  void* memory = nullptr;
  check_gpu(on_host ? hipHostMalloc(&memory, size, hipHostMallocDefault) : hipMalloc(&memory, size),
            fmt::format("allocate {} {} GPU {}", to_text(Bytes(static_cast<double>(size))),
                        on_host ? "of pinned memory for" : "on", gpu));
  return {memory, on_host ? hipHostFree : hipFree};
}

}  // namespace

void check_gpu(hipError_t status, std::string_view action) {
  if (status == hipSuccess) return;
  throw Unfinished(fmt::format("cannot {}: {}", action, hipGetErrorString(status)));
}

void select_gpu(int gpu) { check_gpu(hipSetDevice(gpu), "select a GPU"); }

GpuBuffer::GpuBuffer(int gpu, bool on_host, std::size_t size)
    : gpu_(gpu), memory_(allocate_for_gpu(gpu, on_host, size)) {}

void GpuBuffer::write(std::span<const std::byte> bytes) const {
  select_gpu(gpu_);
  check_gpu(hipMemcpy(data(), bytes.data(), bytes.size(), hipMemcpyDefault), "fill a buffer");
  // A copy from pageable memory may return before it has landed.
  check_gpu(hipDeviceSynchronize(), "fill a buffer");
}

void GpuBuffer::read(std::span<std::byte> bytes) const {
  select_gpu(gpu_);
  check_gpu(hipMemcpy(bytes.data(), data(), bytes.size(), hipMemcpyDefault), "read a buffer");
}

}  // namespace fabricsim
