#pragma once

#include <vector>

#include "sim/simulate.hpp"
#include "workloads/training/spec.hpp"

namespace fabricsim {

/// What the first rank of one stage does in a step.
struct StageTimeline {
  struct Pass {
    ChunkPass pass;
    Span span;  ///< With its layers' own collectives
  };

  std::vector<Pass> passes;
  std::vector<Span> data_parallel;
  Span optimizer;  ///< With the serial part
};

/// By stage, of the first pipeline.
[[nodiscard]] std::vector<StageTimeline> stage_timelines(const StepPlan& plan,
                                                         const Workload& workload,
                                                         const Outcome& outcome);

/// The time that each dimension's messages add to a step, and the part of it that is latency.
struct ExposedTime {
  Duration time;
  Duration latency;
};

/// Follows the critical path beside the timeline that the step would have if messages were free.
/// Each message puts the step further behind that one. Where that one waits for other compute, the
/// step catches up, and the messages that were sent last are the ones that were hidden.
[[nodiscard]] ByParallelism<ExposedTime> exposed_times(const StepPlan& plan,
                                                       const Workload& workload,
                                                       const Outcome& outcome);

}  // namespace fabricsim
