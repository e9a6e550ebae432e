#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim/shortcuts/context.hpp"
#include "sim/shortcuts/repeat_bounds.hpp"

namespace fabricsim {

/// Simulates one of a stage's identical steps and skips the others, where their time follows.
class RepeatSkipper {
 public:
  explicit RepeatSkipper(ShortcutContext& context) : context_(context) {}

  [[nodiscard]] bool might_skip(const CollectiveRun& run) const;

  /// `runs` are all the collectives under way. False if they must be simulated in full; throws
  /// Refusal if that is out of reach too.
  bool skip(std::span<CollectiveRun* const> runs);

 private:
  struct Plan {
    RepeatBounds bounds;
    Bracket last_end;  ///< Safe answers for when the last stage ends, from the start
  };

  void time_one_step(CollectiveRun& run);
  void repeat_step(CollectiveRun& run, Duration period);

  [[nodiscard]] std::optional<Plan> plan(std::span<CollectiveRun* const> runs,
                                         const RepeatBounds& bounds) const;
  [[nodiscard]] bool is_awaited(const CollectiveRun& run) const;
  [[nodiscard]] bool only_exact_ends_show(std::span<CollectiveRun* const> runs,
                                          const RepeatBounds& bounds) const;
  void sample(std::span<CollectiveRun* const> runs, const Plan& plan);
  void extrapolate(const std::vector<CollectiveRun*>& runs, const Plan& plan, Duration start);

  bool fold(std::span<CollectiveRun* const> runs, std::span<const RepeatedStage> stages);

  ShortcutContext& context_;
  std::vector<std::unique_ptr<Burst>> bursts_;
  std::size_t bursts_left_ = 0;
};

}  // namespace fabricsim
