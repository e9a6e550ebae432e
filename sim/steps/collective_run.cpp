#include "sim/steps/collective_run.hpp"

namespace fabricsim {

CollectiveRun::CollectiveRun(const BoundOp& op, const std::vector<Stage>& stages,
                             const TimingOptions& model, Transport& transport,
                             CollectiveOwner& owner)
    : op_(op), stages_(stages), model_(model), transport_(transport), owner_(owner) {
  for (const Stage& stage : stages) step_count_ += stage.steps;
  while (stage_ < stages_.size() && stages_[stage_].steps == 0) ++stage_;
  mark_phase();
}

void CollectiveRun::enter(Rank member) {
  earliest_end_ = transport_.now() + op_.pattern->least_time;
  if (ranks_entered_++ == 0) start_scheduler(up_to_barrier());
  scheduler_->enter(member);
}

StepRange CollectiveRun::rest_of_stage() const {
  return {&stages_[stage_], offset_, step_, stages_[stage_].steps - offset_};
}

std::vector<StepRange> CollectiveRun::up_to_barrier() const {
  const bool by_steps = !op_.schedule().has_dependencies();
  if (by_steps && model_.sync == Sync::barrier && step_ < step_count_) {
    return {{&stages_[stage_], offset_, step_, 1}};
  }
  // Repeated steps may differ in what they reduce, which matters once that takes time.
  const bool repeats_differ = model_.reduce_rate.has_value();
  std::vector<StepRange> ranges;
  std::uint32_t step = step_;
  for (std::size_t index = stage_; index < stages_.size(); ++index) {
    const Stage& stage = stages_[index];
    if (index > stage_ && stage.barrier) break;
    const std::uint32_t length = repeats_differ ? 1 : stage.steps;
    for (std::uint32_t offset = 0; offset < stage.steps; offset += length, step += length) {
      ranges.push_back({&stage, offset, step, length});
    }
  }
  return ranges;
}

bool CollectiveRun::reports_members(std::uint32_t steps) const {
  return step_ + steps == step_count_ && owner_.awaits_members(op_.index);
}

void CollectiveRun::reach_barrier() {
  if (step_ == step_count_) {
    owner_.collective_done(*this);
    return;
  }
  earliest_end_ = transport_.now() + op_.pattern->least_time;
  const bool ends_at_barrier =
      model_.sync == Sync::barrier || in_last_stage() || stages_[stage_ + 1].barrier;
  if (ends_at_barrier && !op_.schedule().has_dependencies()) {
    owner_.at_joint_stage(*this);
  } else {
    proceed();
  }
}

void CollectiveRun::proceed() {
  std::vector<StepRange> ranges = up_to_barrier();
  if (ranges.size() == 1 && ranges[0].steps == 1 && !reports_members(1) &&
      !op_.schedule().has_dependencies()) {
    burst_ = std::make_unique<Burst>(op_, transport_, [this] { pass(1); });
    burst_->send_step(ranges[0]);
    return;
  }
  start_scheduler(std::move(ranges));
  for (Rank rank = 0; rank < op_.members.size(); ++rank) scheduler_->enter(rank);
}

void CollectiveRun::start_scheduler(std::vector<StepRange> ranges) {
  ranks_done_ = 0;
  scheduled_steps_ = 0;
  for (const StepRange& range : ranges) scheduled_steps_ += range.steps;
  scheduler_ = op_.schedule().has_dependencies()
                   ? make_dependency_scheduler(op_, transport_, *this)
                   : make_rank_scheduler(op_, std::move(ranges), model_.sync != Sync::receipt,
                                         transport_, *this);
}

void CollectiveRun::rank_done(Rank rank) {
  if (is_early()) return transport_.call_at(earliest_end_, [this, rank] { rank_done(rank); });
  if (reports_members(scheduled_steps_)) owner_.member_done(op_.index, rank);
  if (++ranks_done_ < op_.members.size()) return;
  // The scheduler is still on the stack.
  transport_.call_at(transport_.now(), [this] { pass(scheduled_steps_); });
}

bool CollectiveRun::is_early() const {
  return op_.pattern->least_time > Duration() && transport_.now() * same_date < earliest_end_;
}

void CollectiveRun::pass(std::uint32_t steps) {
  if (is_early()) return transport_.call_at(earliest_end_, [this, steps] { pass(steps); });
  burst_.reset();
  scheduler_.reset();
  step_ += steps;
  offset_ += steps;
  for (; stage_ < stages_.size() && offset_ >= stages_[stage_].steps; ++stage_) {
    offset_ -= stages_[stage_].steps;
  }
  mark_phase();
  reach_barrier();
}

void CollectiveRun::mark_phase() {
  const Duration now = transport_.now();
  if (!phases_.empty()) phases_.back().time = now - phase_start_;
  if (stage_ < stages_.size() && offset_ == 0 && !stages_[stage_].phase.empty()) {
    phases_.push_back({stages_[stage_].phase, Duration()});
    phase_start_ = now;
  }
}

std::optional<std::string> CollectiveRun::stuck() const {
  return scheduler_ ? scheduler_->stuck() : std::nullopt;
}

}  // namespace fabricsim
