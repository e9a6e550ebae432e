#pragma once

#include <string_view>
#include <variant>

#include "fabrics/placement.hpp"
#include "workloads/checkpoint/spec.hpp"
#include "workloads/flows/spec.hpp"
#include "workloads/ops/spec.hpp"
#include "workloads/trace/spec.hpp"
#include "workloads/training/spec.hpp"

namespace fabricsim {

/// Stands for an algorithm in a Request: try all that apply.
inline constexpr std::string_view best_algorithm = "best";
/// Likewise: do what NCCL or RCCL would.
inline constexpr std::string_view auto_algorithm = "auto";

template <class... Specs>
struct KindTable {
  using Spec = std::variant<Specs...>;
  using Plan = std::variant<typename Specs::Plan...>;
};

/// Each kind has overloads of check_kind(), plan_kind() and uses_auto() in its folder's plan.hpp,
/// and one of add_summary() in study/results.
using WorkloadKinds = KindTable<OpsSpec, TrainingSpec, FlowsSpec, CheckpointSpec, TraceSpec>;

/// What a job is to do, and where. The fields of its errors are relative to this.
struct WorkloadSpec {
  PlacementSpec placement;
  WorkloadKinds::Spec kind;
  bool shares_fabric = false;  ///< With other jobs
};

}  // namespace fabricsim
