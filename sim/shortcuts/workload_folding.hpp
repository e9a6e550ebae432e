#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "sim/messages/traffic_counters.hpp"
#include "sim/shortcuts/context.hpp"

namespace fabricsim {

/// A workload and its fabric with one op, flow and link for each class of a FlowGraph of them all.
/// Two ops are alike if they compute equally long, follow and precede alike ops, and send alike
/// flows. They keep their times whichever of them meet, and so a training step on a regular fabric
/// costs little more than the ops of one pipeline.
///
/// That is exact, but for a coarsened ring: each of its lanes keeps in step, where a rank would
/// wait only for the many ranks upstream of it.
class FoldedWorkload {
 public:
  /// Nothing unless routes are fixed, all members of each op start together, and ops recur often
  /// enough to pay for it.
  [[nodiscard]] static std::unique_ptr<FoldedWorkload> find(const Simulation& whole,
                                                            const ExactWorkBudget& budget);

  /// It must not outlive this.
  [[nodiscard]] Simulation simulation() const;
  /// Gives the outcome of simulation() the traffic of the whole workload. Call it once.
  [[nodiscard]] Outcome unfold(Outcome outcome);

  explicit FoldedWorkload(const Simulation& whole);

 private:
  class Folder;

  const Simulation& whole_;
  MessageRouter paths_;
  TrafficCounters counters_;
  std::unique_ptr<Fabric> fabric_;
  Workload workload_;
  std::vector<GpuId> placement_;
  std::vector<std::uint32_t> stand_ins_;  ///< By op of the whole
  bool approximate_ = false;
};

}  // namespace fabricsim
