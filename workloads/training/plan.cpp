#include "workloads/training/plan.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "core/lists.hpp"
#include "sim/messages/message_router.hpp"
#include "workloads/training/caveats.hpp"
#include "workloads/training/exchange_fusion.hpp"
#include "workloads/training/layout_space.hpp"
#include "workloads/training/place.hpp"
#include "workloads/training/step_graph.hpp"

namespace fabricsim {
namespace {

std::string algorithms_in(const StepExchanges& step) {
  std::vector<std::string> seen;
  for (const StepExchange& exchange : step.all) {
    const std::string& name = exchange.request.algorithm;
    if (!exchange.is_handover() && std::ranges::count(seen, name) == 0) seen.push_back(name);
  }
  return seen.empty() ? "none" : fmt::format("{}", fmt::join(seen, "+"));
}

PlacedStep place_in_order(const TrainingSpec& spec, const PlacementSpec& placement,
                          const Cluster& cluster) {
  PlacedStep placed = place_step(spec, placement, cluster);
  if (placement.order == PlacementSpec::Order::min_cut)
    placed.spec.order = min_cut_order(placed.spec, cluster, placed.gpus);
  return placed;
}

/// A step with its exchanges planned, ready to be laid out once. The arguments must outlive it.
class StepPlanner {
 public:
  StepPlanner(const TrainingSpec& spec, const PlacementSpec& placement, const Cluster& cluster,
              GroupListing listing = GroupListing::all_groups)
      : asked_(spec),
        placement_(placement),
        cluster_(cluster),
        placed_(place_in_order(spec, placement, cluster)),
        exchanges_(exchanges_of(placed_.spec, listing)) {
    // Results take the job's size from group 0.
    std::ignore = builder_.group(first_ranks(placed_.gpus.size()));
    check_exchanges(placed_.spec, exchanges_, builder_);
    for (StepExchange& exchange : exchanges_.all) {
      fuse_groups(exchange, plans_.emplace_back(plan_exchange(exchange, builder_)), placed_.spec,
                  builder_);
    }
  }

  Coarsening first(double most_work) {
    if (cluster_.model.tolerance == 0) most_work = std::numeric_limits<double>::infinity();
    return first_coarsening(placed_.spec, planned(), most_work);
  }

  /// A bound takes each op alone, so it loses nothing where layers go as one.
  [[nodiscard]] Coarsening by_pass() const {
    return {most_layers_at_once(placed_.spec), false, std::vector(plans_.size(), 1U), {0}};
  }

  [[nodiscard]] double ops_in(const Coarsening& coarsening) const {
    return count_ops(placed_.spec, exchanges_, coarsening);
  }

  Job lay_out(const Coarsening& coarsening) {
    Job job{.placement = placed_.gpus,
            .collective = "training",
            .algorithm = algorithms_in(exchanges_)};
    auto& plan = job.plan.emplace<StepPlan>(StepPlan{placed_.spec, !coarsening.is_exact()});
    const double ops = ops_in(coarsening);
    check_op_count(ops, "the step has", "raise microbatch, or lower global_batch or interleave");
    builder_.workload().ops.reserve(static_cast<std::size_t>(ops));
    lay_out_step(planned(), coarsening, cluster_.model.seed, plan);
    builder_.finish(job);
    if (exchanges_.is_outline) return job;

    job.workload.expected_work = coarsening.work;
    add_caveats(job.warnings);
    for (const auto& [pattern, rounds] : plan.rounds)
      job.coarse_errors[pattern] = ring_error(rounds);
    job.knows_its_errors = coarsening.is_only_of_dp(exchanges_);
    if (!plan.approximate) return job;
    job.finer = [coarsening, spec = asked_, placement = placement_, &fabric = cluster_.fabric,
                 model = cluster_.model, profile = cluster_.profile](std::uint32_t times) {
      const Cluster cluster{fabric, model, profile};
      return StepPlanner(spec, placement, cluster).lay_out(coarsening.finer(times));
    };
    return job;
  }

 private:
  PlannedStep planned() { return {exchanges_, plans_, builder_, paths_, cluster_}; }

  void add_caveats(Warnings& warnings) const {
    add_warnings(warnings, placed_.warnings);
    add_warnings(warnings, straddling_warnings(placed_, placement_, cluster_));
    if (!asked_.fold_experts && placed_.spec.ep_over_tp() > 1) {
      warnings.push_back({"folded-experts",
                          "ep does not divide dp, so each tp rank holds whole experts of its "
                          "own; give fold_experts: true if that is meant"});
    }
    add_warnings(warnings, caveats_of(placed_.spec));
  }

  const TrainingSpec& asked_;
  const PlacementSpec& placement_;
  const Cluster& cluster_;
  PlacedStep placed_;
  StepExchanges exchanges_;
  WorkloadBuilder builder_{cluster_, placed_.gpus};
  MessageRouter paths_{cluster_.fabric, placed_.gpus, cluster_.model};
  std::vector<ExchangePlan> plans_;
};

}  // namespace

std::vector<Job> plan_kind(const TrainingSpec& spec, const PlacementSpec& placement,
                           const Cluster& cluster, double most_work) {
  StepPlanner planner(spec, placement, cluster);
  std::vector<Job> jobs;
  jobs.push_back(planner.lay_out(planner.first(most_work)));
  return jobs;
}

SizedStep plan_if_small(const TrainingSpec& spec, const PlacementSpec& placement,
                        const Cluster& cluster, double most_ops) {
  StepPlanner planner(spec, placement, cluster);
  const Coarsening first = planner.first(most_exact_work);
  SizedStep step{planner.ops_in(first), first.work};
  if (step.ops <= most_ops) step.jobs.push_back(planner.lay_out(first));
  return step;
}

Job plan_outline(const TrainingSpec& spec, const PlacementSpec& placement, const Cluster& cluster) {
  StepPlanner planner(spec, placement, cluster, GroupListing::outline);
  return planner.lay_out(planner.by_pass());
}

bool uses_auto(const TrainingSpec& spec) {
  return std::ranges::any_of(parallelisms, [&](Parallelism dimension) {
    return spec.algorithms[dimension].name == auto_algorithm;
  });
}

std::vector<GpuId> check_kind(const TrainingSpec& spec, const PlacementSpec& placement,
                              const Cluster& cluster) {
  if (spec.open) return check_kind(likeliest_layout(spec, placement, cluster), placement, cluster);
  auto [training, gpus, warnings] = place_step(spec, placement, cluster);
  // Only a node limit can rule an order out, so check the order that suits one best: ep innermost.
  if (placement.order == PlacementSpec::Order::min_cut) {
    training.order = {Parallelism::ep, Parallelism::tp, Parallelism::cp, Parallelism::pp,
                      Parallelism::dp};
  }
  WorkloadBuilder builder(cluster, gpus);
  check_exchanges(training, exchanges_of(training), builder);
  return gpus;
}

}  // namespace fabricsim
