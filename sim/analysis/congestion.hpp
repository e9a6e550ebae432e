#pragma once

#include "core/warnings.hpp"
#include "sim/simulate.hpp"

namespace fabricsim {

/// What a run of flows cannot show: its priorities and, on a fabric with a transport, any traffic
/// in a sample of its steps for which flows are known to differ from packets.
[[nodiscard]] Warnings congestion_warnings(const Simulation& simulation, const Outcome& outcome);

}  // namespace fabricsim
