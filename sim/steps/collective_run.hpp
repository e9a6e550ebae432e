#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/simulate.hpp"
#include "sim/steps/burst.hpp"
#include "sim/steps/step_scheduler.hpp"

namespace fabricsim {

class CollectiveRun;

/// What a running collective tells, and asks of, the workload around it.
class CollectiveOwner {
 public:
  virtual ~CollectiveOwner() = default;

  /// Whether some op waits for this one rank by rank.
  [[nodiscard]] virtual bool awaits_members(std::uint32_t op) const = 0;
  /// Called only if awaits_members().
  virtual void member_done(std::uint32_t op, Rank member) = 0;
  /// May destroy the run.
  virtual void collective_done(CollectiveRun& run) = 0;

  /// All ranks stand at CollectiveRun::rest_of_stage(), which ends at a barrier or ends the op. The
  /// owner must see to it that proceed() or pass() is called.
  virtual void at_joint_stage(CollectiveRun& run) = 0;
};

/// Takes one collective op from barrier to barrier.
class CollectiveRun final : private RankListener {
 public:
  /// `stages` are the schedule's, and must outlive the run.
  CollectiveRun(const BoundOp& op, const std::vector<Stage>& stages, const TimingOptions& model,
                Transport& transport, CollectiveOwner& owner);

  /// Members enter either all at once or, unless steps start at barriers, each by itself.
  void enter_all() { reach_barrier(); }
  void enter(Rank member);

  [[nodiscard]] const BoundOp& op() const { return op_; }
  [[nodiscard]] StepRange rest_of_stage() const;
  [[nodiscard]] bool in_last_stage() const { return stage_ + 1 == stages_.size(); }

  /// Whether some op waits for each rank's own end of rest_of_stage(). Its last step may then be
  /// passed only if all ranks end it together.
  [[nodiscard]] bool stage_awaited_by_member() const {
    return reports_members(rest_of_stage().steps);
  }

  /// Simulates up to the next barrier.
  void proceed();
  /// Moves on over `steps`, which are over for all ranks.
  void pass(std::uint32_t steps);

  [[nodiscard]] const std::vector<PhaseTime>& phases() const { return phases_; }
  [[nodiscard]] std::optional<std::string> stuck() const;

 private:
  void rank_done(Rank rank) override;

  [[nodiscard]] bool is_early() const;
  void reach_barrier();
  void mark_phase();
  [[nodiscard]] std::vector<StepRange> up_to_barrier() const;
  [[nodiscard]] bool reports_members(std::uint32_t steps) const;
  void start_scheduler(std::vector<StepRange> ranges);

  BoundOp op_;
  const std::vector<Stage>& stages_;
  const TimingOptions& model_;
  Transport& transport_;
  CollectiveOwner& owner_;
  std::uint32_t step_count_ = 0;

  std::size_t stage_ = 0;
  std::uint32_t offset_ = 0;  ///< Within the stage
  std::uint32_t step_ = 0;
  Duration earliest_end_;  ///< Of the stage; see Pattern::least_time

  std::unique_ptr<Burst> burst_;
  std::unique_ptr<StepScheduler> scheduler_;
  std::uint32_t scheduled_steps_ = 0;
  std::size_t ranks_entered_ = 0;
  std::size_t ranks_done_ = 0;

  std::vector<PhaseTime> phases_;
  Duration phase_start_ = transport_.now();
};

}  // namespace fabricsim
