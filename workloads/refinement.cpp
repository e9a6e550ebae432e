#include "workloads/refinement.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "sim/analysis/critical_path.hpp"

namespace fabricsim {

double expected_error(const Job& job, const Outcome& outcome) {
  Duration error;
  for (const std::uint32_t index : critical_path(job.workload, outcome)) {
    const auto share = job.coarse_errors.find(job.workload.ops[index].pattern);
    if (share == job.coarse_errors.end()) continue;
    error += share->second * (outcome.ops[index].end - outcome.ops[index].start);
  }
  return error / outcome.time;
}

void refine(Job& job, Outcome& outcome, double tolerance,
            const std::function<Outcome(const Job&)>& run) {
  const double allowed = allowed_error(tolerance);
  std::optional<double> seen_error;
  while (job.finer) {
    const double error = std::max(expected_error(job, outcome), seen_error.value_or(0));
    if ((seen_error || job.knows_its_errors) && error <= allowed) return;
    // The error is about in proportion to the coarseness, so a change tells what is left of it.
    const auto times =
        static_cast<std::uint32_t>(std::clamp(std::ceil(1.2 * error / allowed), 2.0, 16.0));
    const Duration coarse = outcome.time;
    job = std::exchange(job.finer, {})(times);
    outcome = run(job);
    seen_error = std::abs(coarse / outcome.time - 1) / std::min(times - 1, 3U);
  }
}

}  // namespace fabricsim
