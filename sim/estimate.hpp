#pragma once

#include <optional>

#include "sim/shortcuts/repeat_bounds.hpp"

namespace fabricsim {

/// The most messages that a run simulates one by one: about half an hour's work.
inline constexpr double most_messages = 2e9;

// Counts come from a sample of the senders, since large schedules cannot be listed.

[[nodiscard]] double messages_per_step(const Schedule& schedule, const StepRange& range);

/// What an engine with these prices needs to have one step under way.
[[nodiscard]] Bytes step_memory(const BoundOp& op, const StepRange& range, MessageRouter& paths,
                                const Engine::MemoryPrices& prices);

[[nodiscard]] inline bool can_skip_repeats(const TimingOptions& model) {
  return model.sync != Sync::receipt && !model.reduce_rate;
}

/// Timed adding makes the steps of a stage differ.
[[nodiscard]] inline bool can_fold_repeats(const TimingOptions& model) {
  return !model.reduce_rate;
}

/// The estimate before a run takes it that the members of an op keep together. For an op whose
/// members do not, this throws Refusal if it and those like it are too large to simulate in full.
void check_members_apart(const Simulation& simulation, const BoundOp& op, MessageRouter& paths);

/// Throws Refusal if simulating the whole stage would take too many messages.
void check_stage_length(const RepeatedStage& stage, const std::optional<Bracket>& proved = {});

/// Throws Refusal if `needed` is more than is available.
void check_memory(Bytes needed, const Fabric& fabric);

}  // namespace fabricsim
