#include <algorithm>
#include <unordered_map>

#include "sim/analysis/schedule_walk.hpp"
#include "sim/estimate.hpp"
#include "workloads/training/exchanges.hpp"

namespace fabricsim {
namespace {

/// With fewer, the fast links of a long ring run too far ahead of its slow ones.
constexpr std::uint32_t least_dp_rounds = 16;

/// The messages of one run of an exchange by all its groups, each counted like the first.
class MessageCount {
 public:
  explicit MessageCount(const ExchangePlan& plan) {
    const Schedule& schedule = *plan.plans.front()->pattern.schedule;
    stages_ = schedule.stages();
    for (const StepRange& range : step_ranges(stages_)) {
      per_step_.push_back(static_cast<double>(plan.groups.size()) *
                          messages_per_step(schedule, range));
      if (!schedule.has_dependencies()) longest_ = std::max(longest_, range.steps);
    }
  }

  [[nodiscard]] double least() const { return at(longest_); }

  [[nodiscard]] std::uint32_t steps_at_once_for(double messages, std::uint32_t least_rounds) const {
    std::uint32_t steps = 1;
    while (at(steps) > messages && (longest_ - 1) / steps + 1 >= 2 * least_rounds) steps *= 2;
    return steps;
  }

 private:
  [[nodiscard]] double at(std::uint32_t steps_at_once) const {
    double messages = 0;
    for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
      messages += per_step_[stage] * Batching{.steps = steps_at_once}.rounds_of(stages_[stage]);
    }
    return messages;
  }

  std::vector<Stage> stages_;
  std::vector<double> per_step_;  ///< By stage
  std::uint32_t longest_ = 1;
};

bool groups_share_links(const PlannedStep& step, const ExchangePlan& plan) {
  std::unordered_map<LinkId, std::size_t> users;
  bool shared = false;
  for (std::size_t part = 0; part < plan.groups.size() && !shared; ++part) {
    const auto claim = [&](LinkId link, double /*share*/) {
      shared |= users.try_emplace(link, part).first->second != part;
    };
    route_schedule(step.paths, step.builder.bind(*plan.plans[part], plan.groups[part]),
                   [&](const RoutedMessage& routed) { routed.for_each_link(claim); });
  }
  return shared;
}

/// Roughly how many of a group's runs the engine must simulate. It replays the others, which have
/// their links to themselves, as long as routes stay the same.
double runs_to_simulate(const TrainingSpec& spec, const PlannedStep& step, std::size_t index) {
  const StepExchange& exchange = step.exchanges.all[index];
  if (!step.paths.has_fixed_routes()) return exchange.uses;
  // One layer's weights and gradients take turns.
  if (spec.reduces_each_microbatch() && spec.gpus() == spec.dp() && spec.ep() == 1) return 1;
  if (!exchange.is_per_layer()) return exchange.uses;
  const Layout& layout = step.builder.layout(step.plans[index].groups.front());
  if (layout.nodes() == 1 && layout.wiring != NodeWiring::none) return 1;
  if (groups_share_links(step, step.plans[index])) return exchange.uses;
  const double beside_dp = exchange.uses / spec.microbatches();
  const double beside_pp = spec.pp() > 1 ? 2.0 * spec.microbatches() * spec.interleave : 0;
  return std::min(exchange.uses, beside_dp + beside_pp);
}

}  // namespace

bool Coarsening::is_exact() const {
  return !fuses_layers &&
         std::ranges::all_of(steps_at_once, [](std::uint32_t steps) { return steps == 1; });
}

Coarsening coarsening_within(const CoarseningLimits& limits, const TrainingSpec& spec,
                             const PlannedStep& planned) {
  const StepExchanges& step = planned.exchanges;
  const auto fused_runs = [&](const StepExchange& exchange) {
    return exchange.uses / (exchange.is_per_layer() ? spec.whole_layers() : 1);
  };
  std::vector<MessageCount> counts;
  std::vector<double> runs;
  Coarsening coarsening{.fuses_layers =
                            spec.whole_layers() > 1 && count_ops(spec, step, false) > limits.ops};
  for (std::size_t index = 0; index < step.all.size(); ++index) {
    counts.emplace_back(planned.plans[index]);
    runs.push_back(runs_to_simulate(spec, planned, index));
    const bool would_halve = 2 * fused_runs(step.all[index]) <= runs.back();
    coarsening.fuses_layers |= would_halve && runs.back() * counts.back().least() > limits.messages;
  }
  coarsening.fuses_layers &= !spec.reduces_each_microbatch();
  for (std::size_t index = 0; index < step.all.size(); ++index) {
    const StepExchange& exchange = step.all[index];
    if (coarsening.fuses_layers) runs[index] = std::min(runs[index], fused_runs(exchange));
    coarsening.steps_at_once.push_back(counts[index].steps_at_once_for(
        limits.messages / runs[index], exchange.is_per_layer() ? 1 : least_dp_rounds));
  }
  return coarsening;
}

double count_ops(const TrainingSpec& spec, const StepExchanges& step, bool fuses_layers) {
  const double stage_groups = spec.gpus() / spec.tp() / spec.cp() / spec.ep();
  double ops = 2 * stage_groups * spec.microbatches() * spec.interleave;
  for (const StepExchange& exchange : step.all) {
    const double runs = fuses_layers && exchange.is_per_layer() ? spec.whole_layers() : 1;
    ops += exchange.uses / runs * static_cast<double>(exchange.groups.size());
  }
  return ops;
}

}  // namespace fabricsim
