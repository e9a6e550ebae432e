#include <numeric>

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

/// Which takes most of the critical path: compute, with the adding under a reduction rate; latency;
/// or the links. An idle busiest link alone does not show that latency binds, since phases may load
/// different links in turn.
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

/// The groups of one op share its name, and count as one.
std::vector<OpTime> op_times(const Workload& workload, const Outcome& outcome) {
  std::vector<OpTime> ops;
  std::map<std::string_view, std::size_t> position;
  for (std::size_t op = 0; op < std::min(workload.op_names.size(), outcome.ops.size()); ++op) {
    const auto [start, end] = outcome.ops[op];
    const auto [entry, fresh] = position.emplace(workload.op_names[op], ops.size());
    if (fresh) ops.push_back({workload.op_names[op], start, end});
    OpTime& time = ops[entry->second];
    time.start = std::min(time.start, start);
    time.end = std::max(time.end, end);
  }
  if (ops.size() == 1) ops.clear();
  return ops;
}

double peak_over_mean(const Outcome& outcome, std::vector<Bytes> Traffic::*direction) {
  std::vector<Bytes> by_rank;
  for (const Traffic& account : outcome.accounts) {
    const std::vector<Bytes>& bytes = account.*direction;
    by_rank.resize(std::max(by_rank.size(), bytes.size()));
    for (std::size_t rank = 0; rank < bytes.size(); ++rank) by_rank[rank] += bytes[rank];
  }
  const Bytes total = std::accumulate(by_rank.begin(), by_rank.end(), Bytes());
  if (total == Bytes()) return 1;
  return std::ranges::max(by_rank) / total * static_cast<double>(by_rank.size());
}

}  // namespace

void add_summary(RunTiming& timing, const OpsPlan& plan, const Simulation& simulation,
                 const Outcome& outcome) {
  timing.limited_by = limit_of(simulation, outcome);
  timing.ops = op_times(simulation.workload, outcome);
  if (outcome.phases.size() > 1 && timing.ops.empty()) {
    for (const auto& [name, time] : outcome.phases) timing.phases.push_back({name, time});
  }
  if (plan.uneven) {
    timing.imbalance = {peak_over_mean(outcome, &Traffic::sent),
                        peak_over_mean(outcome, &Traffic::received)};
  }
}

}  // namespace fabricsim
