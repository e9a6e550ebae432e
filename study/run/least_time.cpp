#include "study/run/least_time.hpp"

#include <algorithm>

#include "fabrics/build.hpp"
#include "sim/analysis/least_time.hpp"
#include "study/run/layout_search.hpp"

namespace fabricsim {

Duration least_time(const Scenario& scenario) {
  if (!scenario.jobs.empty()) return {};
  const std::unique_ptr<Fabric> fabric = build_fabric(scenario.fabric_in_use());
  return within_field("workload", [&] {
    if (std::holds_alternative<TrainingSpec>(scenario.workload.kind))
      return least_time_of_step(scenario, *fabric);
    const std::vector<Duration> bounds =
        mapped(plan_jobs(scenario.workload, *fabric, scenario.model, scenario.profile),
               [&](const Job& job) {
                 return least_time({*fabric, job.workload, job.placement, scenario.model});
               });
    return std::ranges::min(bounds);
  });
}

}  // namespace fabricsim
