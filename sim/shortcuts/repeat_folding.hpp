#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "sim/shortcuts/flow_graph.hpp"
#include "sim/shortcuts/repeat_bounds.hpp"

namespace fabricsim {

/// Stages that repeat a step, with each class of their FlowGraph reduced to one. That is exact.
class RepeatFold {
 public:
  /// For stages that start together and have the fabric to themselves, under `sync: rank` or
  /// `receipt` and with routes that do not adapt. Nothing unless it at least halves the flows.
  [[nodiscard]] static std::optional<RepeatFold> find(std::span<const RepeatedStage> stages,
                                                      Sync sync, MessageRouter& paths);

  /// How many run() simulates.
  [[nodiscard]] double messages() const;

  struct Times {
    std::vector<Duration> of_stages;
    bool approximate = false;
  };
  /// Nothing if a stage passes `limit`. `done` hears of each further batch of the stages' own
  /// messages.
  [[nodiscard]] std::optional<Times> run(Duration limit, double tolerance,
                                         const std::function<void(double)>& done) const;

 private:
  class Run;
  using Flow = FlowGraph::Flow;

  /// It stands for a class.
  struct LaneRank {
    std::uint32_t steps = 0;
    std::vector<std::uint32_t> sends;
    std::vector<std::uint32_t> awaits;
  };

  std::vector<Flow> flows_;
  std::vector<LaneRank> ranks_;
  std::vector<Bandwidth> rates_;
  std::vector<std::vector<std::uint32_t>> flows_of_stage_;
};

}  // namespace fabricsim
