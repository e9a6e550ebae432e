#pragma once

#include <string>
#include <vector>

#include "workloads/training/result.hpp"
#include "workloads/training/spec.hpp"

namespace fabricsim {

/// Of one GPU of each, at its peak. The spec's layout must fit.
[[nodiscard]] std::vector<GpuMemory> memory_by_stage(const TrainingSpec& spec);
/// The fullest of those.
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
