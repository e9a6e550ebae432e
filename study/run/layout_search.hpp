#pragma once

#include "study/run/trials.hpp"

// `layout: best`. Errors name fields within the workload.
namespace fabricsim {

[[nodiscard]] bool searches_layout(const Scenario& scenario);

/// Simulates layouts by rising lower bound, until the next bound is no better than the best time.
[[nodiscard]] Trial search_layouts(const Scenario& scenario, const Fabric& fabric,
                                   const RunOptions& options, LayoutRanking& ranking);

/// A quick lower bound on the scenario's training step, in any layout that it allows.
[[nodiscard]] Duration least_time_of_step(const Scenario& scenario, const Fabric& fabric);

/// Throws Refusal if just the ops of the scenario's step, if it has one, are over the limit.
void check_op_work(const Scenario& scenario, const Fabric& fabric, WorkLimit& limit);

[[nodiscard]] Estimate estimate_search(const Scenario& scenario, const Fabric& fabric);

}  // namespace fabricsim
