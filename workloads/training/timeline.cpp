#include "workloads/training/timeline.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "sim/analysis/critical_path.hpp"
#include "workloads/training/grid.hpp"

namespace fabricsim {

std::vector<StageTimeline> stage_timelines(const StepPlan& plan, const Workload& workload,
                                           const Outcome& outcome) {
  const auto is_data_parallel = [&](std::uint32_t op) {
    return workload.ops[op].account == account_of(Parallelism::dp);
  };
  std::vector<StageTimeline> stages(plan.spec.pp(), {.optimizer = outcome.ops.back()});
  for (const auto& [pass, first, end] : plan.passes) {
    std::optional<Span> whole;
    for (std::uint32_t op = first; op < end; ++op) {
      const Span span = outcome.ops[op];
      if (is_data_parallel(op) || span.start == span.end) continue;
      const Span so_far = whole.value_or(span);
      whole = {std::min(so_far.start, span.start), std::max(so_far.end, span.end)};
    }
    if (whole) stages[pass.stage].passes.push_back({pass, *whole});
  }
  const RankGrid grid(plan.spec);
  const RankGroups stage_groups = grid.stage_groups();
  for (std::uint32_t op = 0; op < workload.ops.size(); ++op) {
    if (!is_data_parallel(op)) continue;
    const JobRank first = workload.groups[workload.ops[op].group].front();
    const std::uint32_t stage = grid.place(first, Parallelism::pp);
    if (first == stage_groups[stage].front())
      stages[stage].data_parallel.push_back(outcome.ops[op]);
  }
  return stages;
}

ByParallelism<ExposedTime> exposed_times(const StepPlan& plan, const Workload& workload,
                                         const Outcome& outcome) {
  struct Delay {
    Parallelism dimension;
    Duration time;
    double latency_share;
  };
  std::vector<Delay> delays;
  Duration free_date;
  std::vector<std::uint32_t> path = critical_path(workload, outcome);
  std::ranges::reverse(path);
  for (const std::uint32_t index : path) {
    const Op& op = workload.ops[index];
    const bool sends = op.pattern != Op::no_pattern;
    const CollectiveWaits waits = sends ? plan.waits.at({op.pattern, op.group}) : CollectiveWaits();
    const Duration free_start = plan.free_ends[index] - (op.compute - waits.start_up);
    Duration hidden = free_start - std::exchange(free_date, plan.free_ends[index]);
    while (hidden > Duration() && !delays.empty()) {
      const Duration part = std::min(hidden, delays.back().time);
      hidden -= part;
      delays.back().time -= part;
      if (delays.back().time <= Duration()) delays.pop_back();
    }
    const Duration sending = outcome.ops[index].end - outcome.ops[index].start - op.compute;
    const Duration time = waits.start_up + sending;
    if (!sends || time <= Duration()) continue;
    delays.push_back({parallelisms[op.account - account_of(parallelisms[0])], time,
                      (waits.start_up + std::min(sending, waits.in_steps)) / time});
  }
  ByParallelism<ExposedTime> exposed;
  for (const auto& [dimension, time, latency_share] : delays) {
    exposed[dimension].time += time;
    exposed[dimension].latency += latency_share * time;
  }
  return exposed;
}

}  // namespace fabricsim
