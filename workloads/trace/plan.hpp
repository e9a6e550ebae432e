#pragma once

#include <vector>

#include "workloads/job.hpp"

namespace fabricsim {

// As plan_jobs() and check_jobs().

[[nodiscard]] std::vector<Job> plan_kind(const TraceSpec& spec, const PlacementSpec& placement,
                                         const Cluster& cluster);
[[nodiscard]] inline bool uses_auto(const TraceSpec& spec) {
  return spec.request.algorithm == auto_algorithm;
}
std::vector<GpuId> check_kind(const TraceSpec& spec, const PlacementSpec& placement,
                              const Cluster& cluster);

}  // namespace fabricsim
