#include "workloads/schedules.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace fabricsim {
namespace {

class Transfer final : public Schedule {
 public:
  Transfer(std::uint32_t ranks, Bytes size) : senders_(ranks / 2), size_(size) {}

  std::uint32_t rank_count() const override { return 2 * senders_; }
  std::vector<Stage> stages() const override { return {Stage{}}; }

  void sends(std::uint32_t /*lane*/, std::uint32_t /*step*/, Rank sender,
             std::vector<Message>& messages) const override {
    if (sender < senders_) messages.push_back({.to = sender + senders_, .size = size_});
  }

 private:
  std::uint32_t senders_;
  Bytes size_;
};

class SideBySide final : public Schedule {
 public:
  explicit SideBySide(std::vector<std::shared_ptr<const Schedule>> parts)
      : parts_(std::move(parts)), ranks_(parts_[0]->rank_count()) {}

  std::uint32_t rank_count() const override {
    return static_cast<std::uint32_t>(parts_.size()) * ranks_;
  }
  std::uint32_t lane_count() const override { return parts_[0]->lane_count(); }
  std::vector<Stage> stages() const override { return parts_[0]->stages(); }

  void sends(std::uint32_t lane, std::uint32_t step, Rank sender,
             std::vector<Message>& messages) const override {
    const std::size_t first = messages.size();
    parts_[sender / ranks_]->sends(lane, step, sender % ranks_, messages);
    for (Message& message : std::span(messages).subspan(first))
      message.to += sender - sender % ranks_;
  }

 private:
  std::vector<std::shared_ptr<const Schedule>> parts_;
  std::uint32_t ranks_;
};

class BatchedSchedule final : public Schedule {
 public:
  BatchedSchedule(std::shared_ptr<const Schedule> whole, Batching batching)
      : whole_(std::move(whole)), stages_(whole_->stages()) {
    std::uint32_t first = 0;
    for (Stage& stage : stages_) {
      const std::uint32_t rounds = batching.rounds_of(stage);
      const double growth = static_cast<double>(batching.runs) * stage.steps / rounds;
      for (std::uint32_t round = 0; round < rounds; ++round) {
        rounds_.push_back({first + round, growth});
      }
      stage.stands_for = (stage.steps + rounds / 2) / std::max(rounds, 1U);
      first += std::exchange(stage.steps, rounds);
    }
  }

  std::uint32_t rank_count() const override { return whole_->rank_count(); }
  std::uint32_t lane_count() const override { return whole_->lane_count(); }
  std::vector<Stage> stages() const override { return stages_; }

  void sends(std::uint32_t lane, std::uint32_t step, Rank sender,
             std::vector<Message>& messages) const override {
    const std::size_t first = messages.size();
    whole_->sends(lane, rounds_[step].step, sender, messages);
    for (std::size_t index = first; index < messages.size(); ++index) {
      messages[index].size = messages[index].size * rounds_[step].growth;
    }
  }

  bool has_dependencies() const override { return whole_->has_dependencies(); }
  void prerequisites(MessageId message, std::vector<MessageId>& earlier) const override {
    whole_->prerequisites(message, earlier);
  }

 private:
  struct Round {
    std::uint32_t step;  ///< Of the whole schedule
    double growth;
  };

  std::shared_ptr<const Schedule> whole_;
  std::vector<Stage> stages_;
  std::vector<Round> rounds_;
};

}  // namespace

std::shared_ptr<const Schedule> make_transfer(std::uint32_t ranks, Bytes size) {
  return std::make_shared<Transfer>(ranks, size);
}

std::shared_ptr<const Schedule> in_a_row(std::vector<std::shared_ptr<const Schedule>> parts) {
  return std::make_shared<SideBySide>(std::move(parts));
}

std::shared_ptr<const Schedule> batched(std::shared_ptr<const Schedule> schedule,
                                        Batching batching) {
  if (batching == Batching{}) return schedule;
  return std::make_shared<BatchedSchedule>(std::move(schedule), batching);
}

}  // namespace fabricsim
