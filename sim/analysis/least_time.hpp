#pragma once

#include "sim/simulate.hpp"

namespace fabricsim {

/// A proved lower bound on the run's time, from one pass over its routes.
///
/// OpFloors gives each op an earliest start, and a least time from its end to the run's. A link
/// must then carry the bytes of any set of ops between the earliest of those starts and the
/// shortest of those times: the one-machine bound of job-shop scheduling.
///
/// `so_far` is by op, from a run that was stopped: the ends that it reached, and else zero.
[[nodiscard]] Duration least_time(const Simulation& simulation, std::span<const Span> so_far = {});

}  // namespace fabricsim
