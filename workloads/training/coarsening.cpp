#include "workloads/training/coarsening.hpp"

#include <algorithm>
#include <cmath>

#include "core/lists.hpp"
#include "sim/analysis/schedule_walk.hpp"
#include "sim/estimate.hpp"
#include "workloads/refinement.hpp"
#include "workloads/training/layers.hpp"
#include "workloads/training/link_use.hpp"
#include "workloads/training/pipeline_sample.hpp"

namespace fabricsim {
namespace {

/// Merging layers hides their single ops from a trace, so small steps keep them.
constexpr double share_of_work_to_merge = 0.03;
constexpr double share_of_work_to_sample = 0.1;
constexpr double messages_per_op = 2;  ///< That take as long to simulate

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

  /// Of the stages whose steps can go as one.
  [[nodiscard]] std::uint32_t most_steps() const { return longest_; }

  [[nodiscard]] double at(std::uint32_t steps_at_once) const {
    double messages = 0;
    for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
      messages += per_step_[stage] * Batching{.steps = steps_at_once}.rounds_of(stages_[stage]);
    }
    return messages;
  }

 private:
  std::vector<Stage> stages_;
  std::vector<double> per_step_;  ///< By stage
  std::uint32_t longest_ = 1;
};

std::uint32_t divided_up(std::uint32_t whole, std::uint32_t parts) {
  return (whole - 1) / parts + 1;
}

/// By each group in a step.
double runs_of(const TrainingSpec& spec, const StepExchange& exchange,
               std::uint32_t layers_at_once) {
  if (layers_at_once == 1 || !exchange.is_per_layer()) return exchange.uses;
  return 2.0 * spec.microbatches() * spec.interleave *
         divided_up(spec.whole_layers(), layers_at_once);
}

/// Of the exchange's groups.
double simulated_share(const TrainingSpec& spec, const StepExchange& exchange,
                       const Coarsening& coarsening) {
  if (coarsening.pipelines.empty() || exchange.dimension == Parallelism::dp) return 1;
  return static_cast<double>(coarsening.pipelines.size()) / RankGrid(spec).pipelines();
}

/// Roughly how many of a group's runs the engine must simulate. It replays the others, which have
/// their links to themselves, as long as routes stay the same.
double runs_to_simulate(const TrainingSpec& spec, const PlannedStep& step, std::size_t index) {
  const StepExchange& exchange = step.exchanges.all[index];
  if (!step.paths.has_fixed_routes()) return exchange.uses;
  // One layer's weights and gradients take turns.
  const auto stays_apart = [&](const StepExchange& other) {
    const ExchangePlan& plan =
        step.plans[static_cast<std::size_t>(&other - step.exchanges.all.data())];
    return other.is_per_layer() ? plan.within_nodes : plan.groups.size() == 1;
  };
  if (spec.reduces_each_microbatch() && std::ranges::all_of(step.exchanges.all, stays_apart))
    return 1;
  if (!exchange.is_per_layer()) return exchange.uses;
  if (step.plans[index].within_nodes) return 1;
  if (groups_share_links(step, step.plans[index])) return exchange.uses;
  const double beside_dp = exchange.uses / spec.microbatches();
  const double beside_pp = spec.pp() > 1 ? 2.0 * spec.microbatches() * spec.interleave : 0;
  return std::min(exchange.uses, beside_dp + beside_pp);
}

/// Enough, by a guess at the rings' share of the step, that no finer run will be needed.
std::uint32_t likely_dp_rounds(const TrainingSpec& spec, const PlannedStep& step) {
  // Under overlap each chunk has its own rings. A third or more of them is hidden.
  const bool overlaps = spec.overlap[Parallelism::dp];
  const double chunks = overlaps ? spec.interleave : 1;
  const double fewest = std::ceil(4 / chunks);
  constexpr double most = 64;
  const Duration exposed = (overlaps ? 0.7 : 1) * least_dp_time(step) / std::sqrt(chunks);
  const double bubble = (spec.pp() - 1.0) / spec.microbatches() / spec.interleave;
  const double share = exposed / (exposed + (1 + bubble) * time_kernels(spec).compute);
  const double rounds = share * ring_error(1) / allowed_error(step.cluster.model.tolerance);
  return static_cast<std::uint32_t>(std::clamp(std::ceil(rounds), fewest, most));
}

}  // namespace

bool Coarsening::is_exact() const {
  return (layers_at_once == 1 || merges_exactly) && pipelines.empty() &&
         std::ranges::all_of(steps_at_once, [](std::uint32_t steps) { return steps == 1; });
}

bool Coarsening::is_only_of_dp(const StepExchanges& step) const {
  for (std::size_t index = 0; index < step.all.size(); ++index) {
    if (step.all[index].is_per_layer() && steps_at_once[index] > 1) return false;
  }
  return layers_at_once == 1 || merges_exactly;
}

Coarsening Coarsening::finer(std::uint32_t times) const {
  return {merges_exactly ? layers_at_once : divided_up(layers_at_once, times), merges_exactly,
          mapped(steps_at_once, [&](std::uint32_t steps) { return divided_up(steps, times); }),
          pipelines, work / 2};
}

std::uint32_t most_layers_at_once(const TrainingSpec& spec) {
  return spec.reduces_each_microbatch() ? 1 : spec.whole_layers();
}

Coarsening first_coarsening(const TrainingSpec& spec, const PlannedStep& planned,
                            double most_work) {
  const StepExchanges& step = planned.exchanges;
  Coarsening finest{.steps_at_once = std::vector(step.all.size(), 1U)};
  std::vector<MessageCount> counts;
  std::vector<double> runs;
  for (std::size_t index = 0; index < step.all.size(); ++index) {
    counts.emplace_back(planned.plans[index]);
    runs.push_back(runs_to_simulate(spec, planned, index));
  }
  const auto work_of = [&](const Coarsening& coarsening) {
    double work = messages_per_op * count_ops(spec, step, coarsening);
    for (std::size_t index = 0; index < step.all.size(); ++index) {
      work += simulated_share(spec, step.all[index], coarsening) *
              std::min(runs[index], runs_of(spec, step.all[index], coarsening.layers_at_once)) *
              counts[index].at(coarsening.steps_at_once[index]);
    }
    return work;
  };
  const std::uint32_t layers = most_layers_at_once(spec);
  if (work_of(finest) > share_of_work_to_merge * most_work && layers_merge_exactly(spec, planned)) {
    finest.layers_at_once = layers;
    finest.merges_exactly = true;
  }
  Coarsening sampled = finest;
  sampled.pipelines = {0};
  if (work_of(finest) - work_of(sampled) > share_of_work_to_sample * most_work)
    finest.pipelines = sample_pipelines(spec, planned);
  finest.work = work_of(finest);
  if (finest.work <= (finest.pipelines.empty() ? 1 : share_of_work_to_sample) * most_work)
    return finest;

  const std::uint32_t rounds = likely_dp_rounds(spec, planned);
  const auto coarse = [&](std::uint32_t layers_at_once, bool in_layers) {
    Coarsening made{layers_at_once, finest.merges_exactly, {}, finest.pipelines};
    // What is coarse within layers is checked by a run that is twice as fine.
    const std::uint32_t first_rounds = in_layers ? divided_up(rounds, 2) : rounds;
    for (std::size_t index = 0; index < step.all.size(); ++index) {
      const std::uint32_t steps = counts[index].most_steps();
      made.steps_at_once.push_back(!step.all[index].is_per_layer() ? divided_up(steps, first_rounds)
                                   : in_layers                     ? steps
                                                                   : 1);
    }
    made.work = work_of(made) + (made.is_only_of_dp(step) ? 0 : work_of(made.finer(2)));
    return made;
  };
  const std::vector choices = {finest, coarse(finest.layers_at_once, false),
                               coarse(finest.layers_at_once, true), coarse(layers, true)};
  return std::ranges::min(choices, {}, &Coarsening::work);
}

double count_ops(const TrainingSpec& spec, const StepExchanges& step,
                 const Coarsening& coarsening) {
  const double pipelines = coarsening.pipelines.empty()
                               ? RankGrid(spec).pipelines()
                               : static_cast<double>(coarsening.pipelines.size());
  double ops = 2 * pipelines * spec.pp() * spec.microbatches() * spec.interleave;
  for (const StepExchange& exchange : step.all) {
    ops += (step.is_outline ? 1 : simulated_share(spec, exchange, coarsening)) *
           runs_of(spec, exchange, coarsening.layers_at_once) *
           static_cast<double>(exchange.groups.size());
  }
  return ops;
}

}  // namespace fabricsim
