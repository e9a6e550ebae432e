#pragma once

#include "workloads/training/exchanges.hpp"

namespace fabricsim {

/// Makes one group of those that always start together and are awaited together, where they run
/// alike and with no barrier. That changes no time, but spares an op for each, and lets the engine
/// replay groups that share links. The exchange's groups and the plan's change in step.
void fuse_groups(StepExchange& exchange, ExchangePlan& plan, const TrainingSpec& spec,
                 WorkloadBuilder& builder);

}  // namespace fabricsim
