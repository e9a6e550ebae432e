#pragma once

#include <functional>

#include "sim/simulate.hpp"
#include "workloads/job.hpp"

namespace fabricsim {

/// What an estimate of the error may reach. The rest is for what the estimates cannot see.
[[nodiscard]] inline double allowed_error(double tolerance) { return tolerance / 2; }

/// What a coarsened job expects of its own ops on the critical path, as a share of the whole time.
[[nodiscard]] double expected_error(const Job& job, const Outcome& outcome);

/// Replaces a coarsened job, and its outcome, by finer ones until both the change between the
/// last two, and the error that the job expects, are within the tolerance. That is an estimate, not
/// a proof.
void refine(Job& job, Outcome& outcome, double tolerance,
            const std::function<Outcome(const Job&)>& run);

}  // namespace fabricsim
