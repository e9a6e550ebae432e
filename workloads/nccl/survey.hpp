#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sim/analysis/schedule_walk.hpp"
#include "workloads/nccl/costs.hpp"

namespace fabricsim {

/// Whether a profile's `links` describe a link, and which of them.
enum class FittedTier : std::uint8_t { scale_up, host, other };

/// What the surveys of one job share. What the arguments refer to must outlive it.
struct Surveyor {
  Surveyor(const Fabric& surveyed, const ByPath<LinkCosts>& built_with,
           std::span<const GpuId> placement, const TimingOptions& model);

  const Fabric& fabric;
  ByPath<LinkCosts> links;  ///< The costs that the fabric was built with
  MessageRouter paths;
  // Scratch space.
  ByPath<LinkLoads> loads;  ///< Of a whole schedule
  LinkLoads step_loads;

  [[nodiscard]] FittedTier tier_of(LinkId link) const;
};

/// How long one link works for a schedule, by the class of the messages that cross it.
struct LinkWork {
  FittedTier tier = FittedTier::other;
  ByPath<Duration> busy;
};

/// What a streamed schedule asks of a fabric's links. Times grow in proportion to the buffer, and
/// follow from the links' costs, so one survey serves every size and every step of a fit.
struct LoadSurvey {
  std::vector<LinkWork> loads;     ///< Of the links that are the busiest under some costs
  std::vector<std::string> tiers;  ///< That carry bytes
};

/// Routes every message that has a live path, as the fabric stands at time zero.
[[nodiscard]] LoadSurvey survey_loads(Surveyor& surveyor, const BoundOp& streamed);
/// The same from the surveyor's `loads`, as they stand.
[[nodiscard]] LoadSurvey survey_of_loads(Surveyor& surveyor);

}  // namespace fabricsim
