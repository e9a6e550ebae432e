#include "study/results/timing.hpp"
#include "workloads/trace/timeline.hpp"

namespace fabricsim {

void add_summary(RunTiming& timing, const TracePlan& plan, const Simulation& simulation,
                 const Outcome& outcome) {
  // The limit is that of any list of ops, but these are not the user's to be listed.
  RunTiming as_ops;
  add_summary(as_ops, OpsPlan(), simulation, outcome);
  timing.limited_by = as_ops.limited_by;
  const TraceResult& trace = timing.trace.emplace(
      traces::result_of(plan, static_cast<std::uint32_t>(simulation.placement.size()), outcome));
  if (timing.limited_by == Limit::compute && trace.predicted.idle > trace.predicted.compute)
    timing.limited_by = Limit::cpu;
}

}  // namespace fabricsim
