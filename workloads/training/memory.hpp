#pragma once

#include <optional>
#include <string>

#include "workloads/training/result.hpp"
#include "workloads/training/spec.hpp"

namespace fabricsim {

/// Of the fullest GPU, at its peak. The spec's layout must fit.
[[nodiscard]] GpuMemory peak_memory(const TrainingSpec& spec);

/// True also where the GPU is unknown, or `check_memory` is off.
[[nodiscard]] bool fits_in_memory(const TrainingSpec& spec);

/// For a spec that does not fit: the figures, and the least change that would.
struct MemoryShortfall {
  std::string problem;
  std::string remedy;
};
[[nodiscard]] MemoryShortfall memory_shortfall(const TrainingSpec& spec);

}  // namespace fabricsim
