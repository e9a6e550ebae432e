#pragma once

#include "core/warnings.hpp"
#include "sim/simulate.hpp"

namespace fabricsim {

/// The settings that had no effect on the run's engine. For a run of flows on a fabric with a
/// transport, also any traffic in a sample of its steps for which flows differ from packets.
[[nodiscard]] Warnings congestion_warnings(const Simulation& simulation, const Outcome& outcome);

}  // namespace fabricsim
