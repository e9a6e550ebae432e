#include "workloads/job.hpp"

#include "workloads/flows/plan.hpp"
#include "workloads/ops/plan.hpp"
#include "workloads/training/plan.hpp"

namespace fabricsim {

namespace {

CostModel costs_of(const WorkloadSpec& spec, const TimingOptions& model, const Profile& profile) {
  const bool automatic = std::visit([](const auto& kind) { return uses_auto(kind); }, spec.kind);
  return model.costs.value_or(automatic || profile.has_library ? CostModel::library
                                                               : CostModel::ideal);
}

std::vector<Job> plan(const WorkloadSpec& spec, const Fabric& fabric, TimingOptions model,
                      const Profile& profile, bool in_steps) {
  model.costs = costs_of(spec, model, profile);
  const Cluster cluster{fabric, model, profile, in_steps};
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

void check_jobs(const WorkloadSpec& spec, const Fabric& fabric) {
  std::visit(
      [&](const auto& kind) {
        check_kind(kind, spec.placement, {fabric, {}, {}});
      },
      spec.kind);
}

}  // namespace fabricsim
