#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "sim/engines/fast_model.hpp"
#include "sim/messages/message_layer.hpp"
#include "sim/workload_run.hpp"

namespace fabricsim {

/// How much the fast engine simulates exactly before it spends any tolerance. Work is counted, not
/// timed, so that a result never depends on the machine.
struct ExactWorkBudget {
  std::uint64_t rate_updates = 2'000'000;  ///< Times that a flow is given a rate
  double repeated_messages = 200'000;      ///< In steps whose time can be bracketed but not proved
  double step_messages = 200'000;          ///< Likewise, in one step
  double traced_messages = 200'000;        ///< A run this small shows an observer every flow
  /// A workload is folded if its ops send so many messages that replay may not spare, and the mean
  /// one recurs so many times.
  double recurring_messages = 5e5;
  double recurrences = 8;
  double first_grid = 1;  ///< Scales the grids of batching in the first try
};

/// The parts of a run that shortcuts work on.
struct ShortcutContext {
  const Simulation& simulation;
  ExactWorkBudget budget;
  MessageRouter& paths;
  FastModel& flows;
  MessageLayer& transport;
  TrafficCounters& counters;
  WorkloadRun& run;
  bool approximate = false;

  /// The first date at which a failure or another op may change the traffic; infinite if none may.
  [[nodiscard]] Duration next_disturbance() const {
    constexpr Duration never(std::numeric_limits<double>::infinity());
    return std::min(transport.next_change().value_or(never), run.next_start().value_or(never));
  }

  [[nodiscard]] bool shows_flows() const {
    return simulation.observer != nullptr && simulation.observer->wants_flows();
  }

  /// Tells the observer of the bytes that were booked but not simulated since the last report.
  void report_skipped(std::uint32_t op, Duration from, Duration to) const {
    if (shows_flows()) simulation.observer->skipped(op, from, to, counters.take_unseen());
  }
};

}  // namespace fabricsim
