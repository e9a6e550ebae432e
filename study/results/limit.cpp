#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "sim/analysis/critical_path.hpp"
#include "sim/analysis/schedule_walk.hpp"
#include "study/results/timing.hpp"

namespace fabricsim {
namespace {

/// What collectives would take on links of unlimited rate.
struct Delays {
  Duration latency;
  Duration reducing;
};

/// The bytes that one rank adds up in a stage, if it receives what `sender` sends.
Bytes reduced_in(const Schedule& schedule, const StepRange& range, Rank sender) {
  Bytes reduced;
  std::vector<Message> messages;
  for (std::uint32_t lane = 0; lane < schedule.lane_count(); ++lane) {
    for (std::uint32_t step = 0; step < range.steps_of(lane); ++step) {
      messages.clear();
      schedule.sends(lane, range.first_step + step, sender, messages);
      for (const Message& message : messages) {
        if (message.reduces) reduced += message.size * message.fanout;
      }
    }
  }
  return reduced;
}

/// A step waits as long as its slowest message. A close look takes in every sender of a repeated
/// step, where one slow path counts many times over.
Delays delays_of(const BoundOp& op, const TimingOptions& model, MessageRouter& paths,
                 bool closely) {
  constexpr StepSample wide{251, 13};
  constexpr StepSample every_sender{std::numeric_limits<std::uint32_t>::max(), wide.receivers};
  const std::vector<Stage> stages = op.schedule().stages();
  Delays delays;
  for (const StepRange& range : step_ranges(stages)) {
    const StepSample sample = !closely ? StepSample{} : range.steps > 1 ? every_sender : wide;
    std::optional<Rank> sender;
    Duration longest;
    route_sample(paths, op, range, sample, [&](const RoutedMessage& routed, double /*messages*/) {
      longest = std::max(longest, routed.wait());
      sender = routed.message.from;
    });
    // In a pipeline few ranks send in some steps, and a sample may miss them all.
    if (!sender && range.first_step > 0) longest = delays.latency / range.first_step;
    delays.latency += std::max(longest * range.steps, op.pattern->least_time);
    if (sender && model.reduce_rate) {
      delays.reducing += reduced_in(op.schedule(), range, *sender) / *model.reduce_rate;
    }
  }
  return delays;
}

}  // namespace

Limit limit_of(const Simulation& simulation, const Outcome& outcome) {
  const Workload& workload = simulation.workload;
  Duration timers;
  std::map<std::pair<std::uint32_t, std::uint32_t>, double> runs;  // By pattern and group
  for (const std::uint32_t index : critical_path(workload, outcome)) {
    const Op& op = workload.ops[index];
    timers += op.compute;
    if (workload.kind_of(op) != OpKind::compute) ++runs[{op.pattern, op.group}];
  }
  if (timers > outcome.time / 2) return Limit::compute;
  if (outcome.lower_bound > outcome.time / 2) return Limit::link;
  if (!outcome.bottleneck) return Limit::latency;

  MessageRouter paths(simulation);
  // A closer look can only find more latency, so it is needed only before the links are blamed.
  for (const bool closely : {false, true}) {
    Duration compute = timers;
    Duration latency;
    for (const auto& [run, count] : runs) {
      const BoundOp op{.pattern = &workload.patterns[run.first],
                       .members = workload.groups[run.second]};
      const Delays delays = delays_of(op, simulation.model, paths, closely);
      latency += count * delays.latency;
      compute += count * delays.reducing;
    }
    const Duration draining = outcome.time - compute - latency;
    if (latency > std::max(compute, draining)) return Limit::latency;
    if (closely && compute > draining) return Limit::compute;
  }
  return Limit::link;
}

}  // namespace fabricsim
