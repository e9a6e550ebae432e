#include "study/analysis/schedule_summary.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "collectives/verify/verify.hpp"
#include "fabrics/build.hpp"

namespace fabricsim {
namespace {

std::optional<std::string> first_fault(const Job& job) {
  const std::vector<Request>& requests = std::get<OpsPlan>(job.plan).requests;
  try {
    for (std::size_t pattern = 0; pattern < requests.size(); ++pattern) {
      auto fault = find_fault(*job.workload.patterns[pattern].schedule, requests[pattern]);
      if (fault) return fault;
    }
  } catch (const Refusal& refusal) {
    throw Refusal(refusal.what(), "set workload.ranks lower, or list the steps with --no-verify");
  }
  return std::nullopt;
}

ScheduleSummary summarize_job(const Scenario& scenario, const Fabric& fabric, const Job& job,
                              const OpSpec& op, const ScheduleOptions& options) {
  const std::vector<JobRank>& group = job.workload.groups.front();
  ScheduleSummary summary{
      .op = std::get<OpsSpec>(scenario.workload.kind).ops.size() > 1 ? op.name : "",
      .collective = op.request->collective,
      .algorithm = job.algorithm,
      .inter_node = job.inter_node,
      .ranks = static_cast<std::uint32_t>(group.size()),
      .groups = static_cast<std::uint32_t>(job.workload.groups.size()),
      .lanes = job.workload.patterns.front().schedule->lane_count(),
      .size = job.size,
      .watched = options.watched.value_or(group.front().number())};
  if (summary.watched >= job.placement.size()) {
    throw InputError(fmt::format("--rank: the job has no rank {}; use 0 to {}", summary.watched,
                                 job.placement.size() - 1));
  }
  if (options.verify) {
    const std::optional<std::string> fault = op.schedule ? op.schedule_fault : first_fault(job);
    summary.verified = !fault;
    summary.fault = fault.value_or("");
  }
  const auto keep = [&](const StepLoad& load, const std::vector<Bytes>& /*link_bytes*/) {
    summary.runs.push_back(load);
    return true;
  };
  for_each_step_load(fabric, job, scenario.model, summary.watched, keep);
  return summary;
}

/// The op as a workload of its own, which may be planned even if its schedule is wrong.
OpsSpec alone(const OpsSpec& spec, std::size_t index) {
  OpSpec op = spec.ops[index];
  spec.within_op(index, [&] {
    if (op.request->algorithm != auto_algorithm || op.schedule) return;
    throw KeyError("algorithm", "auto has no steps to show",
                   "name the algorithm that `fabricsim run` reports");
  });
  op.after.clear();
  op.after_local.clear();
  op.schedule_fault.reset();
  return {{std::move(op)}, spec.first_listed ? std::optional(index) : std::nullopt};
}

}  // namespace

std::vector<ScheduleSummary> summarize_schedules(const Scenario& scenario,
                                                 const ScheduleOptions& options) {
  const auto communicates = [](const OpSpec& op) { return op.request.has_value(); };
  const auto* const spec = std::get_if<OpsSpec>(&scenario.workload.kind);
  if (spec == nullptr || std::ranges::none_of(spec->ops, communicates)) {
    throw KeyError("workload", "has no single schedule to show",
                   "give a collective, or ops with one");
  }
  const std::unique_ptr<Fabric> fabric = build_fabric(scenario.fabric);
  std::vector<ScheduleSummary> summaries;
  for (std::size_t index = 0; index < spec->ops.size(); ++index) {
    const OpSpec& op = spec->ops[index];
    if (!communicates(op)) continue;
    const auto plan = [&] {
      return plan_steps({scenario.workload.placement, alone(*spec, index)}, *fabric, scenario.model,
                        scenario.profile);
    };
    for (const Job& job : within_field("workload", plan)) {
      summaries.push_back(summarize_job(scenario, *fabric, job, op, options));
    }
  }
  return summaries;
}

}  // namespace fabricsim
