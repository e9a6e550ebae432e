#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "sim/messages/message_router.hpp"
#include "sim/messages/traffic_counters.hpp"
#include "sim/shortcuts/bracket.hpp"

namespace fabricsim {

inline constexpr Bytes most_step_proof_memory = 768_MiB;

/// What one step takes when it has the fabric to itself.
struct StepBounds {
  Bracket time;                   ///< No less than Pattern::least_time
  std::vector<Bytes> link_bytes;  ///< By LinkId
  std::vector<Bytes> sent;        ///< By Rank
  std::vector<Bytes> received;    ///< By Rank

  void book(const BoundOp& op, TrafficCounters& counters) const;
};

/// Brackets a step from one pass over its routes, which keeps loads and no flows.
///
/// At least: a link cannot start on a flow before the flow's wait is over.
/// At most: max-min sharing gives no flow less than an even share of the fullest link on its path.
/// Nor does it give any flow less than an even share of the fullest link of all, so once each has
/// sent x bytes, only those larger than x still count.
///
/// Nothing if a message has no route or several legs, is followed by timed adding or queues behind
/// another, or if the sizes are too many. `routed` hears of each further batch of messages.
[[nodiscard]] std::optional<StepBounds> bound_step(const Simulation& simulation, const BoundOp& op,
                                                   const StepRange& step, MessageRouter& paths,
                                                   const std::function<void(double)>& routed = {});

}  // namespace fabricsim
