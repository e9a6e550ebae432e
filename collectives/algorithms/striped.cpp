#include <utility>

#include "collectives/algorithms.hpp"

namespace fabricsim {
namespace {

class Striped final : public Schedule {
 public:
  Striped(SchedulePtr whole, std::uint32_t channels)
      : whole_(std::move(whole)), channels_(channels) {}

  std::uint32_t rank_count() const override { return whole_->rank_count(); }
  std::uint32_t lane_count() const override { return whole_->lane_count() * channels_; }

  std::vector<Stage> stages() const override {
    std::vector<Stage> stages = whole_->stages();
    for (Stage& stage : stages) {
      for (const std::uint32_t steps : std::exchange(stage.lane_steps, {})) {
        stage.lane_steps.insert(stage.lane_steps.end(), channels_, steps);
      }
    }
    return stages;
  }

  void sends(std::uint32_t lane, std::uint32_t step, Rank sender,
             std::vector<Message>& messages) const override {
    const std::size_t first = messages.size();
    whole_->sends(lane / channels_, step, sender, messages);
    share_out(messages, first);
  }

  bool total_sends(std::uint32_t lane, Rank sender, std::vector<Message>& messages) const override {
    const std::size_t first = messages.size();
    const bool known = whole_->total_sends(lane / channels_, sender, messages);
    share_out(messages, first);
    return known;
  }

  Blocks blocks(std::uint32_t lane) const override {
    Blocks blocks = whole_->blocks(lane / channels_);
    blocks.share /= channels_;
    return blocks;
  }

  void moves(MessageId id, Rank receiver, std::vector<Move>& moves) const override {
    id.lane /= channels_;
    whole_->moves(id, receiver, moves);
  }

  void local_moves(std::uint32_t lane, std::uint32_t step, Rank rank,
                   std::vector<Move>& moves) const override {
    whole_->local_moves(lane / channels_, step, rank, moves);
  }

 private:
  void share_out(std::vector<Message>& messages, std::size_t first) const {
    for (Message& message : std::span(messages).subspan(first)) {
      message.size = message.size / channels_;
    }
  }

  SchedulePtr whole_;
  std::uint32_t channels_;
};

}  // namespace

SchedulePtr striped(SchedulePtr schedule, std::uint32_t channels) {
  if (channels <= 1) return schedule;
  return std::make_shared<Striped>(std::move(schedule), channels);
}

}  // namespace fabricsim
