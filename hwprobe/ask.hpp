#pragma once

// The GPU and network probes are programs of their own, so that fabricsim starts quickly and runs
// where their libraries are absent. Each of these runs one from this program's folder, and returns
// its answer or throws its error.

#include <string>

#include "hwprobe/net_request.hpp"
#include "hwprobe/peer/plan.hpp"
#include "hwprobe/results.hpp"

namespace fabricsim {

/// With no transfers, it asks only which GPUs there are.
[[nodiscard]] PeerResult ask_gpu_probe(const std::string& runtime,
                                       const std::vector<Transfer>& transfers,
                                       const Effort& effort);

/// The GPUs of the runtime wanted or, for "auto", of the first that has any.
[[nodiscard]] PeerResult find_gpus(const std::string& wanted);

[[nodiscard]] NetResult ask_net_probe(const NetRequest& request);

}  // namespace fabricsim
