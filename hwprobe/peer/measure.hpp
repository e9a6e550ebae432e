#pragma once

#include <string>
#include <vector>

#include "hwprobe/gpu/runtime.hpp"
#include "hwprobe/probe_process.hpp"
#include "hwprobe/sampling.hpp"

namespace fabricsim {

/// The runtime wanted or, for "auto", the first that has a GPU. Throws MissingHardware with what
/// each lacks.
[[nodiscard]] const GpuRuntime& find_gpus(const std::string& wanted);

/// Throws InputError if a transfer names an absent GPU or needs more memory than is free. Then
/// times each and compares every byte, and reports a PeerResult that holds that transfer alone.
void measure_transfers(const GpuRuntime& runtime, const std::vector<Transfer>& transfers,
                       const Effort& effort, const ProbeReport& report);

}  // namespace fabricsim
