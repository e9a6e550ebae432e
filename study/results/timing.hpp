#pragma once

#include "sim/simulate.hpp"
#include "study/results/result.hpp"
#include "workloads/job.hpp"

namespace fabricsim {

/// Condenses the outcome of `simulation`, which ran `job`.
[[nodiscard]] RunTiming timing_of(const Job& job, const Simulation& simulation,
                                  const Outcome& outcome);

// What each kind of workload adds to that.

/// Sets `limited_by`, `ops`, `phases` and `imbalance`.
void add_summary(RunTiming& timing, const OpsPlan& plan, const Simulation& simulation,
                 const Outcome& outcome);
/// Sets `limited_by` and `flows`.
void add_summary(RunTiming& timing, const FlowsPlan& plan, const Simulation& simulation,
                 const Outcome& outcome);
/// A checkpoint is one step, limited as that of a list of ops is.
inline void add_summary(RunTiming& timing, const CheckpointPlan& /*plan*/,
                        const Simulation& simulation, const Outcome& outcome) {
  add_summary(timing, OpsPlan(), simulation, outcome);
}
/// Sets `trace` and `limited_by`.
void add_summary(RunTiming& timing, const TracePlan& plan, const Simulation& simulation,
                 const Outcome& outcome);
/// Sets `training`, `limited_by` and `approximate`.
void add_summary(RunTiming& timing, const StepPlan& plan, const Simulation& simulation,
                 const Outcome& outcome);

}  // namespace fabricsim
