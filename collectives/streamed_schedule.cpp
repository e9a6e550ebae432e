#include "collectives/streamed_schedule.hpp"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

#include "core/lists.hpp"

namespace fabricsim {
namespace {

class StreamedSchedule final : public Schedule {
 public:
  StreamedSchedule(std::shared_ptr<const Schedule> stepped, Streaming streaming)
      : stepped_(std::move(stepped)), rails_(streaming.rails) {
    std::uint32_t step = 0;
    for (const Stage& stage : stepped_->stages()) {
      if (phases_.empty() || (streaming.keeps_barriers && stage.barrier)) {
        phases_.push_back({step});
      }
      phases_.back().stages.push_back(stage);
      step += stage.steps;
    }
  }

  [[nodiscard]] std::uint32_t rank_count() const override { return stepped_->rank_count(); }
  [[nodiscard]] std::uint32_t lane_count() const override { return stepped_->lane_count(); }
  [[nodiscard]] std::vector<Stage> stages() const override {
    if (phases_.size() == 1) return {Stage{}};
    return mapped(phases_, [](const Phase& phase) {
      return Stage{.phase = phase.stages[0].phase, .barrier = phase.stages[0].barrier};
    });
  }

  void sends(std::uint32_t lane, std::uint32_t phase, Rank sender,
             std::vector<Message>& messages) const override {
    const std::size_t first = messages.size();
    if (phases_.size() > 1 || !stepped_->total_sends(lane, sender, messages))
      add_steps(lane, phases_[phase], sender, messages);
    for (Message& message : std::span(messages).subspan(first)) {
      message.reduces = false;
      if (rails_ > 0 && message.to / rails_ != sender / rails_) {
        message.to = message.to / rails_ * rails_ + sender % rails_;
        message.nic = any_nic;
      }
    }
    merge_connections(messages, first);
  }

 private:
  struct Phase {
    std::uint32_t first_step = 0;
    std::vector<Stage> stages;
  };

  void add_steps(std::uint32_t lane, const Phase& phase, Rank sender,
                 std::vector<Message>& messages) const {
    std::uint32_t step = phase.first_step;
    for (const Stage& stage : phase.stages) {
      const std::size_t known = messages.size();
      if (stage.steps_of(lane) > 0) stepped_->sends(lane, step, sender, messages);
      for (Message& message : std::span(messages).subspan(known))
        message.size = message.size * stage.steps_of(lane);
      step += stage.steps;
    }
  }

  static auto connection_of(const Message& message) {
    return std::tuple(message.to, message.fanout, message.nic, message.reach);
  }

  /// Leaves one message per connection from `first` on.
  static void merge_connections(std::vector<Message>& messages, std::size_t first) {
    if (messages.size() <= first + 1) return;  // Even then, sorting would allocate
    std::ranges::stable_sort(messages.begin() + static_cast<std::ptrdiff_t>(first), messages.end(),
                             {}, [](const Message& message) { return connection_of(message); });
    std::size_t end = first;
    for (std::size_t index = first; index < messages.size(); ++index) {
      if (end > first && connection_of(messages[end - 1]) == connection_of(messages[index])) {
        messages[end - 1].size += messages[index].size;
      } else {
        messages[end++] = messages[index];
      }
    }
    messages.resize(end);
  }

  std::shared_ptr<const Schedule> stepped_;
  std::vector<Phase> phases_;
  std::uint32_t rails_;
};

}  // namespace

std::shared_ptr<const Schedule> streamed(std::shared_ptr<const Schedule> stepped,
                                         Streaming streaming) {
  return std::make_shared<StreamedSchedule>(std::move(stepped), streaming);
}

}  // namespace fabricsim
