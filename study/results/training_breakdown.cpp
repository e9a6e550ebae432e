#include <bit>

#include "sim/analysis/critical_path.hpp"
#include "sim/messages/unicast_message.hpp"
#include "study/results/timing.hpp"
#include "workloads/training/layers.hpp"
#include "workloads/training/memory.hpp"

namespace fabricsim {
namespace {

/// Folds the ranks by the least power of two that leaves at most `most_rows` rows.
TrafficMatrix traffic_matrix_of(const Workload& workload, std::uint32_t ranks) {
  constexpr std::uint32_t most_rows = 32;
  const std::uint32_t fold = std::bit_ceil((ranks - 1) / most_rows + 1);
  const std::uint32_t side = (ranks - 1) / fold + 1;
  TrafficMatrix matrix{fold, std::vector(side, std::vector<Bytes>(side))};

  std::vector<std::map<std::uint32_t, double>> uses_by_group(workload.groups.size());
  for (const Op& op : workload.ops) {
    if (op.pattern != Op::no_pattern) ++uses_by_group[op.group][op.pattern];
  }
  for (std::size_t group = 0; group < workload.groups.size(); ++group) {
    const std::vector<JobRank>& members = workload.groups[group];
    for (const auto& use : uses_by_group[group]) {
      const Schedule& schedule = *workload.patterns[use.first].schedule;
      const std::vector<Stage> stages = schedule.stages();
      for (const StepRange& range : step_ranges(stages)) {
        for_each_message(schedule, range, [&](const UnicastMessage& message) {
          matrix.rows[members[message.from].number() / fold][members[message.to].number() / fold] +=
              message.size * range.steps_of(message.lane) * use.second;
        });
      }
    }
  }
  return matrix;
}

/// What the critical path is spent on.
struct PathTimes {
  Duration compute;
  ByParallelism<Duration> messages;
  ByParallelism<Duration> latency;  ///< A part of `messages`
};

PathTimes path_times(const StepPlan& plan, const Workload& workload, const Outcome& outcome) {
  PathTimes path;
  for (const std::uint32_t index : critical_path(workload, outcome)) {
    const Op& op = workload.ops[index];
    path.compute += op.compute;
    if (op.pattern != Op::no_pattern) {
      const CollectiveWaits& waits = plan.waits.at({op.pattern, op.group});
      const Duration sending = outcome.ops[index].end - outcome.ops[index].start - op.compute;
      const Parallelism dimension = parallelisms[op.account - account_of(parallelisms[0])];
      path.compute -= waits.start_up;
      path.messages[dimension] += waits.start_up + sending;
      path.latency[dimension] += waits.start_up + std::min(sending, waits.in_steps);
    }
  }
  return path;
}

/// Sums of a million times differ by their rounding.
Duration unless_rounding(Duration part, Duration whole) {
  return part > whole * 1e-10 ? part : Duration();
}

/// Messages on the critical path are exposed, except for as long as the compute that they ran
/// beside would have taken anyway. Only `dp` and `pp` run beside their own ranks' compute.
ByParallelism<Duration> exposed_times(const PathTimes& path, Duration free_time) {
  ByParallelism<Duration> exposed = path.messages;
  Duration hidden = std::max(free_time - path.compute, Duration());
  using enum Parallelism;
  for (const Parallelism dimension : {dp, pp, ep, cp, tp}) {
    const Duration part = std::min(hidden, exposed[dimension]);
    exposed[dimension] = unless_rounding(exposed[dimension] - part, free_time);
    hidden -= part;
  }
  return exposed;
}

std::vector<DimensionLoad> dimension_loads(const StepPlan& plan, const Simulation& simulation,
                                           const Outcome& outcome) {
  const PathTimes path = path_times(plan, simulation.workload, outcome);
  const ByParallelism<Duration> exposed = exposed_times(path, plan.free_time);
  std::vector<DimensionLoad> loads;
  for (const Parallelism dimension : parallelisms) {
    const Traffic& traffic = outcome.accounts[account_of(dimension)];
    DimensionLoad& load = loads.emplace_back(
        DimensionLoad{std::string(name_of(dimension)), plan.spec.degrees[dimension],
                      std::ranges::max(traffic.sent), exposed[dimension]});
    if (load.exposed > Duration()) {
      load.exposed_latency = load.exposed * (path.latency[dimension] / path.messages[dimension]);
    }
    for (std::size_t tier = 0; tier < traffic.tier_bytes.size(); ++tier) {
      if (traffic.tier_bytes[tier] <= Bytes()) continue;
      load.tiers.emplace_back(simulation.fabric.tier_names()[tier], traffic.tier_bytes[tier]);
    }
  }
  return loads;
}

Limit limit_of_step(const TrainingResult& training, Duration time) {
  if (training.exposed() < time / 2) return Limit::compute;
  const Duration latency = sum_of(training.dimensions, &DimensionLoad::exposed_latency);
  return latency > training.exposed() / 2 ? Limit::latency : Limit::link;
}

}  // namespace

void add_summary(RunTiming& timing, const StepPlan& plan, const Simulation& simulation,
                 const Outcome& outcome) {
  const TrainingSpec& spec = plan.spec;
  const StepTimes times = time_kernels(spec);
  TrainingResult training{
      .model = spec.model.name,
      .microbatches = spec.microbatches(),
      .tokens_per_s = spec.tokens() / outcome.time.seconds(),
      .compute = times.compute,
      .bubble = unless_rounding(plan.steady_time - times.compute - times.serial, plan.steady_time),
      .serial = times.serial,
      .jitter = plan.free_time - plan.steady_time,
      .dimensions = dimension_loads(plan, simulation, outcome),
      .traffic = traffic_matrix_of(simulation.workload,
                                   static_cast<std::uint32_t>(simulation.placement.size()))};
  training.memory = peak_memory(spec);
  if (spec.gpu)
    training.mfu = model_flops(spec) / (spec.gpu->flops * spec.gpus() * outcome.time.seconds());
  if (!spec.gpu_flops) training.optimizer = times.optimizer;
  for (const Parallelism dimension : spec.order) {
    if (spec.degrees[dimension] > 1) training.order.emplace_back(name_of(dimension));
  }
  timing.approximate = timing.approximate || plan.approximate;
  timing.limited_by = limit_of_step(training, outcome.time);
  timing.training = std::move(training);
}

}  // namespace fabricsim
