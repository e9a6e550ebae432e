
#include <algorithm>

#include <fmt/core.h>

#include "collectives/step_messages.hpp"
#include "collectives/verify/verify.hpp"

namespace fabricsim {
namespace {

std::string message_name(MessageId id) {
  return fmt::format("rank {}'s message of step {}", id.sender, id.step);
}

}  // namespace

MessageOrder::MessageOrder(const Schedule& schedule) {
  for (std::uint32_t lane = 0; lane < schedule.lane_count(); ++lane) {
    for_each_step(schedule, lane, [&](std::uint32_t, const std::vector<SentMessage>& sent) {
      for (const SentMessage& one : sent) ids_.push_back(one.id);
    });
  }
  std::vector<MessageId> earlier;
  for (const MessageId id : ids_) {
    earlier.clear();
    schedule.prerequisites(id, earlier);
    std::vector<std::uint32_t>& indices = prerequisites_.emplace_back();
    for (const MessageId needed : earlier) {
      if (!std::ranges::binary_search(ids_, needed)) {
        throw ScheduleFault(fmt::format("deadlock: {} waits for {}, which is never sent",
                                        message_name(id), message_name(needed)));
      }
      indices.push_back(index_of(needed));
    }
  }
  refuse_cycles();
  visited_.resize(ids_.size());
}

std::uint32_t MessageOrder::index_of(MessageId id) const {
  return static_cast<std::uint32_t>(std::ranges::lower_bound(ids_, id) - ids_.begin());
}

void MessageOrder::refuse_cycles() {
  std::vector<std::vector<std::uint32_t>> waiters(ids_.size());
  std::vector<std::size_t> waiting(ids_.size());
  std::vector<std::uint32_t> started;
  for (std::uint32_t message = 0; message < ids_.size(); ++message) {
    for (const std::uint32_t needed : prerequisites_[message]) waiters[needed].push_back(message);
    waiting[message] = prerequisites_[message].size();
    if (waiting[message] == 0) started.push_back(message);
  }
  position_.resize(ids_.size());
  for (std::uint32_t next = 0; next < started.size(); ++next) {
    position_[started[next]] = next;
    for (const std::uint32_t waiter : waiters[started[next]]) {
      if (--waiting[waiter] == 0) started.push_back(waiter);
    }
  }
  const auto stuck = std::ranges::find_if(waiting, [](std::size_t count) { return count > 0; });
  if (stuck == waiting.end()) return;
  throw ScheduleFault(fmt::format("deadlock: {} never starts, as messages wait for each other",
                                  message_name(ids_[stuck - waiting.begin()])));
}

bool MessageOrder::waits_for(std::uint32_t message, std::uint32_t earlier) {
  ++search_;
  for (std::vector pending = {message}; !pending.empty();) {
    const std::uint32_t next = pending.back();
    pending.pop_back();
    for (const std::uint32_t needed : prerequisites_[next]) {
      if (needed == earlier) return true;
      if (position_[needed] < position_[earlier] || visited_[needed] == search_) continue;
      visited_[needed] = search_;
      pending.push_back(needed);
    }
  }
  return false;
}

void MessageOrder::require_after(MessageId message, std::span<const MessageId> sources) {
  for (const MessageId source : sources) {
    if (waits_for(index_of(message), index_of(source))) continue;
    throw ScheduleFault(fmt::format("{} passes on data from {} without waiting for it",
                                    message_name(message), message_name(source)));
  }
}

}  // namespace fabricsim
