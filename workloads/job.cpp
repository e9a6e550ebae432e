#include "workloads/job.hpp"

#include <fmt/core.h>

#include "core/format.hpp"
#include "core/memory.hpp"
#include "workloads/checkpoint/plan.hpp"
#include "workloads/flows/plan.hpp"
#include "workloads/ops/plan.hpp"
#include "workloads/trace/plan.hpp"
#include "workloads/training/plan.hpp"

namespace fabricsim {

CostModel costs_of(const WorkloadSpec& spec, const TimingOptions& model, const Profile& profile) {
  const bool automatic = std::visit([](const auto& kind) { return uses_auto(kind); }, spec.kind);
  return model.costs.value_or(automatic || profile.has_library ? CostModel::library
                                                               : CostModel::ideal);
}

namespace {

std::vector<Job> plan(const WorkloadSpec& spec, const Fabric& fabric, TimingOptions model,
                      const Profile& profile, bool in_steps) {
  model.costs = costs_of(spec, model, profile);
  const Cluster cluster{fabric, model, profile, in_steps, spec.shares_fabric};
  return std::visit([&](const auto& kind) { return plan_kind(kind, spec.placement, cluster); },
                    spec.kind);
}

}  // namespace

std::vector<Job> plan_jobs(const WorkloadSpec& spec, const Fabric& fabric,
                           const TimingOptions& model, const Profile& profile) {
  return plan(spec, fabric, model, profile, false);
}

std::vector<Job> plan_steps(const WorkloadSpec& spec, const Fabric& fabric,
                            const TimingOptions& model, const Profile& profile) {
  return plan(spec, fabric, model, profile, true);
}

std::vector<GpuId> check_jobs(const WorkloadSpec& spec, const Fabric& fabric, std::uint64_t seed) {
  return std::visit(
      [&](const auto& kind) {
        return check_kind(kind, spec.placement, {fabric, {.seed = seed}, {}});
      },
      spec.kind);
}

void check_op_count(double ops, std::string_view whose, const std::string& hint) {
  constexpr double most_ops = 1e9;
  const Bytes needed = 200_B * ops;
  if (needed < 32_MiB || (ops <= most_ops && needed <= available_memory())) return;
  throw Refusal(fmt::format("{} about {} ops, which need {} of memory, and {} is available", whose,
                            grouped(ops), to_text(needed), to_text(available_memory())),
                hint);
}

}  // namespace fabricsim
