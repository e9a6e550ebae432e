#pragma once

#include "core/warnings.hpp"
#include "workloads/training/spec.hpp"

namespace fabricsim {

/// Of a step's compute and memory. The spec's layout must fit.
[[nodiscard]] Warnings caveats_of(const TrainingSpec& spec);

/// Of a fitted `gpu_efficiency`.
[[nodiscard]] Warnings efficiency_warnings(double gpu_efficiency);

}  // namespace fabricsim
