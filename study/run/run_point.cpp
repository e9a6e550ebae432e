#include "study/run/run_point.hpp"

#include <fmt/core.h>

#include "core/format.hpp"
#include "fabrics/build.hpp"
#include "sim/analysis/congestion.hpp"
#include "study/analysis/baseline.hpp"
#include "study/results/jobs_summary.hpp"
#include "study/results/timing.hpp"
#include "study/results/token_prices.hpp"
#include "study/run/checkpoints.hpp"
#include "study/run/layout_search.hpp"
#include "workloads/jobs/plan.hpp"

namespace fabricsim {
namespace {

std::vector<std::string> tiers_used(const RunTiming& timing) {
  std::vector<std::string> used;
  for (const TierLoad& load : timing.tiers) {
    if (load.bytes > Bytes()) used.push_back(load.tier);
  }
  return used;
}

/// Handovers that meet between switches hold each other up by their exact dates. Such steps have
/// moved by 2% for 10 ns of latency, and their coarsened runs by as much.
Warnings handover_warnings(const RunTiming& timing) {
  constexpr double large_share = 0.1;
  const auto waits_between_switches = [&](const DimensionLoad& load) {
    return load.name == name_of(Parallelism::pp) &&
           load.exposed - load.exposed_latency > large_share * timing.time &&
           load.tiers.back().first != "host" && load.tiers.back().first != "scale_up";
  };
  if (!timing.training || std::ranges::none_of(timing.training->dimensions, waits_between_switches))
    return {};
  return {{"unsteady",
           "the step waits long for pipeline messages that share links, so the least change of "
           "input may move "
           "the time by a few percent, and so may an approximate method; sweep fabric.link.latency "
           "to see the spread"}};
}

Subject subject_of(const Scenario& scenario, const FabricShape& shape, const Job& job) {
  const auto on_first_node = [&](GpuId gpu) {
    return shape.node_of(gpu) == shape.node_of(job.placement.front());
  };
  const Inventory inventory = cluster_inventory(scenario, shape);
  return {.gpus = shape.gpus(),
          .ranks = static_cast<std::uint32_t>(job.placement.size()) - job.storage_ranks,
          .ranks_per_node =
              static_cast<std::uint32_t>(std::ranges::count_if(job.placement, on_first_node)),
          .group_size = static_cast<std::uint32_t>(job.workload.groups.front().size()),
          .collective = job.collective,
          .algorithm = job.algorithm,
          .inter_node = job.inter_node,
          .protocol = job.protocol,

          .size = job.size,
          .step_count = job.step_count,
          .seed = scenario.model.seed,
          .cost_usd = inventory.cost_usd,
          .power_w = inventory.power_w,
          .costs = job.costs,
          .total_cost_usd = inventory.bill.total_cost_usd(),
          .prices_assume = inventory.bill.assumptions};
}

Warnings late_failure_warnings(std::span<const Failure> failures, Duration end) {
  const auto is_late = [&](const Failure& failure) { return failure.at > end; };
  const auto first = std::ranges::find_if(failures, is_late);
  if (first == failures.end()) return {};
  const auto others = std::ranges::count_if(failures, is_late) - 1;
  return {
      {"ignored-setting",
       fmt::format("failures[{}] comes at {}, after the run has ended{}", first - failures.begin(),
                   to_text(first->at), others > 0 ? fmt::format(", as do {} more", others) : "")}};
}

/// All that does not depend on whether the job is one or several.
Result result_of(const Scenario& scenario, const Fabric& fabric, const Trial& trial) {
  const auto& [job, outcome, error, candidates, ruled_out] = trial;
  Result result{.subject = subject_of(scenario, fabric.shape(), job),
                .candidates = candidates,
                .ruled_out = ruled_out,
                .warnings = cluster_warnings(fabric, scenario.fabric, scenario.storage)};
  add_warnings(result.warnings, scenario.profile.warnings);
  add_warnings(result.warnings, job.warnings);
  if (error) {
    result.status = status_of(error->code());
    result.message = error->what();
    return result;
  }
  if (outcome.unsteady) {
    result.warnings.push_back({"unsteady",
                               "ranks fell out of step, so the least change of input may move the "
                               "time by a few percent; sweep nearby sizes to see the spread"});
  }
  const Simulation simulation{fabric, job.workload, job.placement, scenario.model};
  add_warnings(result.warnings, congestion_warnings(simulation, outcome));
  add_warnings(result.warnings,
               late_failure_warnings(scenario.fabric.failures,
                                     job.parts.empty() ? outcome.time : foreground_end(trial)));
  add_warnings(result.warnings, storage_warnings(scenario, fabric, trial));
  if (const PortCounts seen = outcome.packets.total();
      job.costs == CostModel::library && seen.pauses + seen.marks + seen.trims > 0) {
    result.warnings.push_back({"streamed",
                               "under library costs each connection is one long message, without "
                               "NCCL's limit on the data in flight, so queues and congestion may "
                               "be overstated; compare with model.costs: ideal"});
  }
  result.timing = timing_of(job, simulation, outcome);
  add_warnings(result.warnings, handover_warnings(*result.timing));
  result.timing->unfitted = unfitted_tiers(scenario.profile, tiers_used(*result.timing));
  return result;
}

Result run_workload(const Scenario& scenario, const Fabric& fabric, const RunOptions& options) {
  std::optional<LayoutRanking> layouts;
  Trial trial = within_field("workload", [&] {
    if (searches_layout(scenario))
      return search_layouts(scenario, fabric, options, layouts.emplace());
    if (options.limit != nullptr) check_op_work(scenario, fabric, *options.limit);
    return run_fastest(plan_jobs(scenario.workload, fabric, scenario.model, scenario.profile),
                       fabric, scenario.model, options);
  });
  name_cut_off_storage(trial);
  Result result = result_of(scenario, fabric, trial);
  if (result.timing) result.layouts = std::move(layouts);
  if (!result.timing) return result;
  if (options.finished) options.finished(fabric, trial.job, trial.outcome);
  const auto job = std::make_shared<Job>(std::move(trial.job));
  if (scenario.reliability) {
    result.timing->reliability =
        reliability_among({Tenant{.part = {{"workload"}, job}}}, 0, scenario, fabric.shape(),
                          options, result.warnings);
  }
  price_tokens(result, *job, scenario, fabric.shape());
  return result;
}

Result run_jobs(const Scenario& scenario, const Fabric& fabric, const RunOptions& options) {
  SharedFabric shared(fabric, scenario.model, options);
  std::vector<Tenant> tenants;
  for (std::vector<Job>& each :
       plan_each(scenario.jobs, fabric, scenario.model, scenario.profile)) {
    tenants.push_back(shared.run_alone(scenario.jobs[tenants.size()], std::move(each)));
  }
  Trial together = shared.run_together(tenants);
  if (options.observer != nullptr && options.observer->wants_flows()) {
    together = run_fastest({together.job}, fabric, scenario.model, options);
  }
  Result result = result_of(scenario, fabric, together);
  if (!result.timing) return result;
  if (options.finished) options.finished(fabric, together.job, together.outcome);

  RunTiming& timing = *result.timing;
  const std::vector<JobPart>& parts = together.job.parts;
  timing.jobs = shared.times_of(tenants, together);
  const std::size_t last = last_job(timing.jobs);
  add_last_job(timing, parts[last], tenants[last].alone,
               {fabric, together.job.workload, together.job.placement, scenario.model},
               together.outcome);
  std::vector<Warnings> warnings;
  for (std::size_t job = 0; job < parts.size(); ++job) {
    const auto& [part, alone, candidates] = tenants[job];
    timing.approximate = timing.approximate || alone.approximate || part.job->finer;
    Warnings& own = warnings.emplace_back(warnings_of(
        {.timing = RunTiming(), .candidates = candidates, .warnings = part.job->warnings}));
    if (!scenario.reliability) continue;
    timing.jobs[job].reliability =
        reliability_among(tenants, job, scenario, fabric.shape(), options, own);
  }
  price_tokens(result, together.job, scenario, fabric.shape());
  add_warnings(result.warnings, warnings_by_job(timing.jobs, warnings));
  add_warnings(result.warnings, sharing_warnings(parts, timing.jobs, fabric.shape()));
  return result;
}

}  // namespace

Result run_point(const Scenario& scenario, const RunOptions& options) {
  try {
    const std::unique_ptr<Fabric> fabric = build_fabric(scenario.fabric_in_use());
    return (scenario.jobs.empty() ? run_workload : run_jobs)(scenario, *fabric, options);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::bad_input) throw;
    return {.status = status_of(error.code()), .message = error.what()};
  }
}

}  // namespace fabricsim
