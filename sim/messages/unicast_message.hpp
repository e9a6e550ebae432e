#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/workload.hpp"

namespace fabricsim {

/// One message to one other rank. Ranks are the schedule's.
struct UnicastMessage {
  Bytes size;
  std::uint64_t token = 0;  ///< For the sender's own use
  std::uint32_t lane = 0;
  std::uint32_t step = 0;
  Rank from = 0;
  Rank to = 0;
  NicIndex nic = any_nic;
  Reach reach = Reach::whole_path;
  bool reduces = false;
};

/// A collective op with its indices looked up.
struct BoundOp {
  std::uint32_t index = 0;
  std::uint32_t account = 0;
  const Pattern* pattern = nullptr;
  std::span<const JobRank> members;  ///< By Rank
  std::uint8_t priority = 0;

  [[nodiscard]] const Schedule& schedule() const { return *pattern->schedule; }
};

[[nodiscard]] inline UnicastMessage unicast_of(const Message& message, MessageId id, Rank to) {
  return {.size = message.size,
          .lane = id.lane,
          .step = id.step,
          .from = id.sender,
          .to = to,
          .nic = message.nic,
          .reach = message.reach,
          .reduces = message.reduces};
}

/// Visits the messages of one lane and step, by sender. Those to oneself are free and left out.
template <class Visit>
void for_each_message(const Schedule& schedule, std::uint32_t lane, std::uint32_t step,
                      Visit&& visit) {
  std::vector<Message> messages;
  schedule.for_each_sender(lane, step, [&](Rank from) {
    messages.clear();
    schedule.sends(lane, step, from, messages);
    for (const Message& message : messages) {
      for (Rank to = message.to; to < message.to + message.fanout; ++to) {
        if (to != from) visit(unicast_of(message, {lane, step, from}, to));
      }
    }
  });
}

/// Consecutive steps of one stage.
struct StepRange {
  const Stage* stage = nullptr;
  std::uint32_t offset = 0;      ///< Within the stage
  std::uint32_t first_step = 0;  ///< Within the schedule
  std::uint32_t steps = 1;

  /// In how many of them the lane sends; those come first.
  [[nodiscard]] std::uint32_t steps_of(std::uint32_t lane) const {
    const std::uint32_t in_stage = stage->steps_of(lane);
    return in_stage <= offset ? 0 : std::min(steps, in_stage - offset);
  }
};

/// Visits the messages of a range's first step, in all lanes.
template <class Visit>
void for_each_message(const Schedule& schedule, const StepRange& range, Visit&& visit) {
  for (std::uint32_t lane = 0; lane < schedule.lane_count(); ++lane) {
    if (range.steps_of(lane) > 0) for_each_message(schedule, lane, range.first_step, visit);
  }
}

/// Each of the stages as a whole.
[[nodiscard]] inline std::vector<StepRange> step_ranges(const std::vector<Stage>& stages) {
  std::vector<StepRange> ranges;
  std::uint32_t step = 0;
  for (const Stage& stage : stages) {
    ranges.push_back({&stage, 0, step, stage.steps});
    step += stage.steps;
  }
  return ranges;
}

}  // namespace fabricsim
