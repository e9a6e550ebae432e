#include "sim/analysis/schedule_walk.hpp"

#include <utility>

namespace fabricsim {

Duration latency_of(const Route& route) {
  Duration earlier_legs;
  Duration total;
  std::uint32_t leg = 0;
  for (const Route::Flow& flow : route.flows) {
    if (std::exchange(leg, flow.leg) != flow.leg) earlier_legs = total;
    total = std::max(total, earlier_legs + flow.latency);
  }
  return total;
}

std::optional<Message> uniform_message(const Schedule& schedule, const StepRange& step,
                                       std::uint32_t lane) {
  if (step.steps_of(lane) == 0) return std::nullopt;
  std::optional<Message> common;
  std::vector<Message> messages;
  for (Rank rank = 0; rank < schedule.rank_count(); ++rank) {
    messages.clear();
    schedule.sends(lane, step.first_step, rank, messages);
    if (messages.size() != 1) return std::nullopt;
    const Message& message = messages[0];
    if (message.fanout != schedule.rank_count() || message.nic != any_nic || message.reduces ||
        message.reach != Reach::whole_path || (common && message.size != common->size)) {
      return std::nullopt;
    }
    common = message;
  }
  return common;
}

void LinkLoads::add(const RoutedMessage& routed) {
  const Bytes size = routed.repeats() * routed.message.size;
  routed.for_each_link([&](LinkId link, double share) { add(link, share * size); });
}

void LinkLoads::clear() {
  for (const LinkId link : links_) loads_[link] = {};
  links_.clear();
}

}  // namespace fabricsim
