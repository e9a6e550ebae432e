#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "workloads/job.hpp"
#include "workloads/training/coarsening.hpp"

namespace fabricsim {

// As plan_jobs() and check_jobs(). The one job is one step.

[[nodiscard]] std::vector<Job> plan_kind(const TrainingSpec& spec, const PlacementSpec& placement,
                                         const Cluster& cluster,
                                         double most_work = most_exact_work);
struct SizedStep {
  double ops = 0;
  double work = 0;  ///< As Workload::expected_work
  std::vector<Job> jobs;
};
/// Lays the step out only if it has at most `most_ops`, which takes most of the time.
[[nodiscard]] SizedStep plan_if_small(const TrainingSpec& spec, const PlacementSpec& placement,
                                      const Cluster& cluster, double most_ops);
/// The step's first pipeline with all its `dp` traffic. That takes no longer than the whole step,
/// and is far quicker to plan.
[[nodiscard]] Job plan_outline(const TrainingSpec& spec, const PlacementSpec& placement,
                               const Cluster& cluster);
[[nodiscard]] bool uses_auto(const TrainingSpec& spec);
std::vector<GpuId> check_kind(const TrainingSpec& spec, const PlacementSpec& placement,
                              const Cluster& cluster);

/// The GPUs that the placement leaves a job.
[[nodiscard]] std::uint32_t room_for(const PlacementSpec& placement, const FabricShape& shape);

/// Every `dp` at which the layout fits the model, the batch and `room` GPUs, rising. Throws
/// KeyError with the cause if there is none. `why_no_more` ends its sentence on the GPUs offered.
[[nodiscard]] std::vector<std::uint32_t> allowed_replicas(const TrainingSpec& spec,
                                                          std::uint32_t room,
                                                          std::string_view why_no_more = "");

/// The spec with its `dp` settled. Throws KeyError with the cause if the layout does not fit.
[[nodiscard]] TrainingSpec fit_layout(TrainingSpec spec, std::uint32_t room,
                                      std::string_view why_no_more = "");

}  // namespace fabricsim
