#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/errors.hpp"
#include "hwprobe/results.hpp"

namespace fabricsim {

using ProbeReport = std::function<void(const ProbeResult&)>;

/// Runs `measure` in a child process, so that neither an error nor a driver's crash loses what it
/// has reported. Hands each report to `keep`, and from the first one on asks `stop` whether to end
/// early. Returns what cut the measurement short, or throws that if nothing was reported.
[[nodiscard]] std::optional<Error> run_probe_process(
    const std::function<void(const ProbeReport&)>& measure, const ProbeReport& keep,
    const std::function<bool()>& stop);

[[nodiscard]] std::string host_name();

}  // namespace fabricsim
