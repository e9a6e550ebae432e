#include "study/run/run_point.hpp"

#include "fabrics/build.hpp"
#include "sim/analysis/congestion.hpp"
#include "study/results/timing.hpp"
#include "workloads/refinement.hpp"

namespace fabricsim {
namespace {

struct Attempt {
  Status status = Status::ok;
  std::string message;
  Outcome outcome;

  /// Times that differ only by rounding tie, so that both engines choose the earlier candidate.
  [[nodiscard]] bool beats(const Attempt& other) const {
    return status == Status::ok &&
           (other.status != Status::ok || outcome.time < other.outcome.time * (1 - 1e-9));
  }
};

Attempt attempt(const std::function<Outcome()>& run) {
  try {
    return {.outcome = run()};
  } catch (const Error& error) {
    return {status_of(error.code()), error.what()};
  }
}

std::vector<std::string> tiers_used(const RunTiming& timing) {
  std::vector<std::string> used;
  for (const TierLoad& load : timing.tiers) {
    if (load.bytes > Bytes()) used.push_back(load.tier);
  }
  return used;
}

Subject subject_of(const Scenario& scenario, const FabricShape& shape, const Job& job) {
  const auto on_first_node = [&](GpuId gpu) {
    return shape.node_of(gpu) == shape.node_of(job.placement.front());
  };
  const Inventory inventory = take_inventory(scenario.fabric);
  return {.gpus = inventory.gpus,
          .ranks = static_cast<std::uint32_t>(job.placement.size()),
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
          .costs = job.costs};
}

Result run_jobs(const Scenario& scenario, const Fabric& fabric, std::vector<Job>& jobs,
                const RunOptions& options) {
  const auto simulation_of = [&](const Job& job, Observer* observer = nullptr) {
    return Simulation{fabric, job.workload, job.placement, scenario.model, observer};
  };
  std::vector<Estimate> estimates = mapped(
      jobs, [&](const Job& job) { return estimate_run(simulation_of(job), options.engine); });
  if (options.reserve) options.reserve(std::ranges::max(estimates, {}, &Estimate::memory).memory);
  const auto run_job = [&](const Job& job, Observer* observer) {
    return simulate(simulation_of(job, observer), options.engine, estimates[&job - jobs.data()]);
  };

  Result result;
  const bool several = jobs.size() > 1;
  ProgressListener part([&](double share) {
    const auto done = static_cast<double>(result.candidates.size());
    if (options.observer != nullptr)
      options.observer->progress((done + share) / static_cast<double>(jobs.size()));
  });
  const auto run_finer = [&](const Job& job) {
    Estimate& estimate = estimates[&job - jobs.data()];
    estimate = estimate_run(simulation_of(job), options.engine);
    if (options.reserve) options.reserve(estimate.memory);
    return run_job(job, &part);
  };
  // An observer must see the flows of one run only.
  const bool in_trials = several || jobs.front().finer;
  const Job* chosen = nullptr;
  Attempt best;
  for (Job& job : jobs) {
    Attempt tried = attempt([&] {
      Outcome outcome = run_job(job, in_trials ? &part : options.observer);
      refine(job, outcome, scenario.model.tolerance, run_finer);
      return outcome;
    });
    if (several) {
      result.candidates.push_back(
          {job.algorithm, job.protocol, tried.status, tried.outcome.time, job.inter_node});
    }
    if (chosen == nullptr || tried.beats(best)) {
      chosen = &job;
      best = std::move(tried);
    }
  }
  if (in_trials && options.observer != nullptr && options.observer->wants_flows()) {
    best = attempt([&] { return run_job(*chosen, options.observer); });
  }

  result.status = best.status;
  result.message = best.message;
  result.subject = subject_of(scenario, fabric.shape(), *chosen);
  result.warnings = fabric.warnings();
  add_warnings(result.warnings, scenario.profile.warnings);
  add_warnings(result.warnings, chosen->warnings);
  if (best.outcome.unsteady) {
    result.warnings.push_back({"unsteady",
                               "ranks fell out of step, so the least change of input may move the "
                               "time by a few percent; sweep nearby sizes to see the spread"});
  }
  if (best.status != Status::ok) return result;
  add_warnings(result.warnings, congestion_warnings(simulation_of(*chosen), best.outcome));
  if (const PortCounts seen = best.outcome.packets.total();
      chosen->costs == CostModel::library && seen.pauses + seen.marks + seen.trims > 0) {
    result.warnings.push_back({"streamed",
                               "under library costs each connection is one long message, without "
                               "NCCL's limit on the data in flight, so queues and congestion may "
                               "be overstated; compare with model.costs: ideal"});
  }
  result.timing = timing_of(*chosen, simulation_of(*chosen), best.outcome);
  result.timing->unfitted = unfitted_tiers(scenario.profile, tiers_used(*result.timing));
  if (scenario.reliability) {
    result.timing->reliability =
        reliability_of(*scenario.reliability, fabric.shape(), chosen->placement);
  }
  if (options.finished) options.finished(fabric, *chosen, best.outcome);
  return result;
}

}  // namespace

Result run_point(const Scenario& scenario, const RunOptions& options) {
  try {
    const std::unique_ptr<Fabric> fabric = build_fabric(scenario.fabric);
    std::vector<Job> jobs = within_field("workload", [&] {
      return plan_jobs(scenario.workload, *fabric, scenario.model, scenario.profile);
    });
    return run_jobs(scenario, *fabric, jobs, options);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::bad_input) throw;
    return {.status = status_of(error.code()), .message = error.what()};
  }
}

}  // namespace fabricsim
