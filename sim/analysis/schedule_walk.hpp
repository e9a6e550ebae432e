#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/lazy_array.hpp"
#include "sim/messages/message_router.hpp"

// Routes a schedule's messages without running them, on the fabric as the router now sees it.
namespace fabricsim {

/// Legs run in turn, and each lasts as long as its slowest flow.
[[nodiscard]] Duration latency_of(const Route& route);

/// A message of a range's first step. Valid until the next one is routed.
struct RoutedMessage {
  const StepRange& range;
  const UnicastMessage& message;
  const Route& route;
  MessageCost cost;

  /// The steps of the range in which it is sent.
  [[nodiscard]] std::uint32_t repeats() const { return range.steps_of(message.lane); }
  /// What it would take on links of unlimited rate.
  [[nodiscard]] Duration wait() const { return cost.wait + latency_of(route); }

  /// Calls `visit(link, share)` with the share of its bytes that each flow puts on each link.
  template <class Visit>
  void for_each_link(Visit&& visit) const {
    for (const Route::Flow& flow : route.flows) {
      for (const auto [link, fraction] : route.links_of(flow)) visit(link, flow.share * fraction);
    }
  }
};

/// Visits the messages that have a live path, and returns the first that has none.
template <class Visit>
std::optional<UnicastMessage> route_step(MessageRouter& paths, const BoundOp& op,
                                         const StepRange& range, Visit&& visit) {
  std::optional<UnicastMessage> stranded;
  for_each_message(op.schedule(), range, [&](const UnicastMessage& message) {
    if (const Route* const route = paths.route(op, message)) {
      visit(RoutedMessage{range, message, *route, paths.cost(op, message)});
    } else if (!stranded) {
      stranded = message;
    }
  });
  return stranded;
}

/// The same for each stage in turn.
template <class Visit>
std::optional<UnicastMessage> route_schedule(MessageRouter& paths, const BoundOp& op,
                                             Visit&& visit) {
  const std::vector<Stage> stages = op.schedule().stages();
  std::optional<UnicastMessage> stranded;
  for (const StepRange& range : step_ranges(stages)) {
    const std::optional<UnicastMessage> first = route_step(paths, op, range, visit);
    if (!stranded) stranded = first;
  }
  return stranded;
}

/// The one message that every rank sends to all ranks, if that is all that a lane does in a step.
[[nodiscard]] std::optional<Message> uniform_message(const Schedule& schedule,
                                                     const StepRange& step, std::uint32_t lane);

/// How much of a step to look at, evenly spread. Prime counts reach all positions in a node.
struct StepSample {
  std::uint32_t senders = 13;
  std::uint32_t receivers = 7;  ///< Of a message with a fanout
};

/// Calls `visit(message, id, senders)`, with the number of senders that each stands for.
template <class Visit>
void sample_step(const Schedule& schedule, const StepRange& range, StepSample sample,
                 Visit&& visit) {
  const std::uint32_t ranks = schedule.rank_count();
  const std::uint32_t senders = std::min(ranks, sample.senders);
  std::vector<Message> messages;
  for (std::uint32_t lane = 0; lane < schedule.lane_count(); ++lane) {
    for (std::uint32_t index = 0; index < senders && range.steps_of(lane) > 0; ++index) {
      const auto sender = static_cast<Rank>(std::uint64_t{index} * ranks / senders);
      messages.clear();
      schedule.sends(lane, range.first_step, sender, messages);
      for (const Message& message : messages) {
        visit(message, MessageId{lane, range.first_step, sender},
              static_cast<double>(ranks) / senders);
      }
    }
  }
}

/// Calls `visit(routed, messages)`, with the number of the step's messages that each stands for.
template <class Visit>
void route_sample(MessageRouter& paths, const BoundOp& op, const StepRange& range,
                  StepSample sample, Visit&& visit) {
  sample_step(op.schedule(), range, sample, [&](const Message& sent, MessageId id, double senders) {
    const std::uint32_t receivers = std::min(sent.fanout, sample.receivers);
    for (std::uint32_t index = 0; index < receivers; ++index) {
      const auto to = static_cast<Rank>(sent.to + std::uint64_t{index} * sent.fanout / receivers);
      if (to == id.sender) continue;
      const UnicastMessage message = unicast_of(sent, id, to);
      if (const Route* const route = paths.route(op, message)) {
        visit(RoutedMessage{range, message, *route, paths.cost(op, message)},
              senders * sent.fanout / receivers);
      }
    }
  });
}

/// Adds up the payload on links.
class LinkLoads {
 public:
  explicit LinkLoads(std::size_t links) : loads_(links) {}

  /// In all its repeats.
  void add(const RoutedMessage& routed);
  void add(LinkId link, Bytes size) {
    Bytes& load = loads_.touch(link).bytes;
    if (load < Bytes()) links_.push_back(link);
    load = std::max(load, Bytes()) + size;
  }
  void clear();

  /// Those that a message has crossed, even an empty one.
  [[nodiscard]] const std::vector<LinkId>& links() const { return links_; }
  [[nodiscard]] Bytes on(LinkId link) const { return std::max(loads_.value(link).bytes, Bytes()); }

 private:
  struct Load {
    Bytes bytes{-1};  ///< Until a message crosses it
  };

  LazyArray<Load> loads_;
  std::vector<LinkId> links_;
};

}  // namespace fabricsim
