#pragma once

#include <cstdint>
#include <vector>

#include "sim/simulate.hpp"
#include "workloads/trace/replay.hpp"
#include "workloads/trace/result.hpp"
#include "workloads/trace/spec.hpp"

namespace fabricsim::traces {

/// When each node of one recorded rank runs, given when the run's exchanges ended.
[[nodiscard]] std::vector<Span> predicted_spans(const TracePlan& plan, std::uint32_t trace,
                                                const Outcome& outcome);
/// The same as the profiler saw it, on the lowest rank's clock.
[[nodiscard]] std::vector<Span> recorded_spans(const Replay& replay, std::uint32_t trace);

[[nodiscard]] TraceResult result_of(const TracePlan& plan, std::uint32_t ranks,
                                    const Outcome& outcome);

}  // namespace fabricsim::traces
