#pragma once

#include <string>

#include "core/warnings.hpp"
#include "input/scenario.hpp"

namespace fabricsim {

struct StepFit {
  double gpu_efficiency = 1;
  Duration measured;
  Duration unfitted;  ///< The prediction at an efficiency of 1
  Warnings warnings;
};

/// The efficiency at which the scenario's training step takes the measured time. Throws InputError
/// if it has no step timed by kernels, or if its traffic alone takes longer.
[[nodiscard]] StepFit fit_step(Scenario scenario, Duration measured);

/// The text of a profile, or of a new one if that is empty, with this fit in place of any earlier.
[[nodiscard]] std::string with_step_fit(const std::string& profile, const StepFit& fit);

}  // namespace fabricsim
