#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "sim/analysis/schedule_walk.hpp"
#include "sim/shortcuts/bracket.hpp"

namespace fabricsim {

struct RepeatedStage {
  BoundOp op;
  StepRange range;
  bool must_end_together = false;  ///< All its ranks at one instant
};

struct RepeatBounds {
  std::vector<Bracket> each;  ///< By stage
  Bracket all;
  double messages = 0;  ///< In all steps
};

/// Calls `visit(stage, routed)` for one step of stages that start together on an empty fabric.
/// False unless every step is sure to take such routes: they exist, have one leg, and do not adapt
/// or always find idle links.
[[nodiscard]] bool route_repeats(
    std::span<const RepeatedStage> stages, MessageRouter& paths,
    const std::function<void(std::size_t, const RoutedMessage&)>& visit);

/// Brackets the time of stages that start together and have the fabric to themselves, from the
/// routes of one step. Nothing under `sync: receipt`, where route_repeats() fails,
/// or if the ranks of a stage that must end together cannot be proved to.
///
/// A strand is a set of ranks that wait for each other: a lane under `sync: rank`, a collective
/// under `sync: barrier`. A sender has one message per edge under way, so no flow ever gets less
/// than an even share of its links among all edges. That gives each strand a longest period P, and
/// by induction all its ranks finish step k by kP. If the flows on some link are alike and together
/// need all of P, their senders start every step together, and the strand takes exactly kP.
/// So do the ranks at both ends of those flows, and a stage ends together if that is all of them.
[[nodiscard]] std::optional<RepeatBounds> bound_repeats(std::span<const RepeatedStage> stages,
                                                        Sync sync, MessageRouter& paths);

}  // namespace fabricsim
