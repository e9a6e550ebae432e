#include "sim/analysis/schedule_walk.hpp"
#include "study/results/timing.hpp"

namespace fabricsim {

void add_summary(RunTiming& timing, const FlowsPlan& /*plan*/, const Simulation& simulation,
                 const Outcome& outcome) {
  const Workload& workload = simulation.workload;
  for (std::size_t flow = 0; flow < std::min(workload.ops.size(), most_flow_times); ++flow) {
    const std::vector<JobRank>& ends = workload.groups[workload.ops[flow].group];
    timing.flows.push_back({workload.ops[flow].compute, outcome.ops[flow].end,
                            ends.front().number(), ends.back().number()});
  }

  // The limit is that of the flow which ends last.
  const auto last = std::ranges::max_element(outcome.ops, {}, &Span::end) - outcome.ops.begin();
  const Op& op = workload.ops[last];
  timing.limited_by = Limit::latency;
  if (op.pattern == Op::no_pattern) return;
  MessageRouter paths(simulation);
  Duration wait;
  route_schedule(paths,
                 {.pattern = &workload.patterns[op.pattern], .members = workload.groups[op.group]},
                 [&](const RoutedMessage& routed) { wait = routed.wait(); });
  if (outcome.time - op.compute > 2 * wait) timing.limited_by = Limit::link;
}

}  // namespace fabricsim
