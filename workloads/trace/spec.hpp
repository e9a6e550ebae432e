#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collectives/request.hpp"

namespace fabricsim {
namespace traces {
struct Replay;
}

struct TracePlan {
  std::shared_ptr<const traces::Replay> replay;
  std::vector<std::uint32_t> last_ops;  ///< By exchange: the op that ends with it
};

/// The kind of workload that replays one step of a recorded job.
struct TraceSpec {
  using Plan = TracePlan;

  /// Null in a stored study, which keeps its results but not its trace.
  std::shared_ptr<const traces::Replay> replay;
  std::optional<std::uint32_t> ranks;      ///< Unset: those of the recorded job
  bool all_ranks = false;                  ///< As many as the placement has room for
  std::vector<std::string> data_parallel;  ///< The groups that widen; empty if it is left to us
  bool recorded_times = false;             ///< Collectives are not simulated
  Request request{.algorithm = ""};        ///< Their algorithm and its options; empty: the default
};

}  // namespace fabricsim
