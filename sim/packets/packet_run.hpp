#pragma once

#include "sim/packets/work_meter.hpp"

namespace fabricsim::packets {

/// Runs a simulation on the packet engine. Throws Refusal for a fabric that it cannot carry.
[[nodiscard]] Outcome run_packets(const Simulation& simulation, WorkLimits limits = {});

/// Roughly the CPU time of a run that skips nothing. Throws the Refusal that it would start with.
[[nodiscard]] Duration forecast_packets(const Simulation& simulation);

}  // namespace fabricsim::packets
