#include "sim/messages/message_layer.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/format.hpp"

namespace fabricsim {

MessageLayer::MessageLayer(const Simulation& simulation, MessageRouter& paths, FlowModel& flows,
                           TrafficCounters& counters, double expected_messages)
    : model_(simulation.model),
      observer_(simulation.observer),
      paths_(paths),
      flows_(flows),
      counters_(counters),
      change_dates_(paths.router().change_dates()),
      has_packets_(flows.has_packets()),
      reports_flows_(observer_ != nullptr && observer_->wants_flows()),
      ties_matter_(paths.router().adaptive() || model_.sync == Sync::receipt),
      may_be_unsteady_(paths.router().adaptive() || has_changes() || model_.reduce_rate),
      keeps_flow_states_(reports_flows_ || ties_matter_ || may_be_unsteady_),
      ranks_(simulation.placement.size()),
      expected_messages_(expected_messages) {
  flows.report_to(*this);
  counters.book_omitted(simulation.workload, paths);
}

void MessageLayer::run(const Action& begin) {
  flows_.run([&] {
    schedule_failures();
    begin();
  });
}

void MessageLayer::send(DeliveryListener& sender, const UnicastMessage& message,
                        std::uint32_t copies) {
  const BoundOp& op = sender.op();
  counters_.book_rank(op.account, op.members[message.from], copies * message.size, Bytes());
  counters_.book_rank(op.account, op.members[message.to], Bytes(), copies * message.size);
  const InFlightId id = in_flight_.add({message, &sender, copies});
  if (takes_turns(op, message) && !connections_.claim(op, message, {id, flows_.now()})) return;
  start_first_leg(id, Duration());
}

void MessageLayer::send_together(const Action& send_all) {
  sending_together_ = true;
  flows_.launch_together(send_all);
  sending_together_ = false;
}

void MessageLayer::send_routed(DeliveryListener& sender, const UnicastMessage& message,
                               Duration wait, std::span<const LinkShare> links) {
  const InFlightId id = in_flight_.add({message, &sender});
  const std::uint32_t tag = keeps_flow_states_ ? flow_states_.add({.in_flight = id}) : id;
  in_flight_[id].flows_left = 1;
  flows_.launch(tag, wait, message.size, links);
}

void MessageLayer::start_first_leg(InFlightId id, Duration waited) {
  const InFlightMessage& in_flight = in_flight_[id];
  start_leg(id, in_flight.message.size,
            paths_.cost(in_flight.sender->op(), in_flight.message).wait - waited);
}

void MessageLayer::start_leg(InFlightId id, Bytes payload, Duration wait_added) {
  InFlightMessage& in_flight = in_flight_[id];
  const BoundOp& op = in_flight.sender->op();
  const Route* const route = paths_.route(op, in_flight.message);
  if (route == nullptr) {
    if (!next_change()) {
      throw Unreachable(
          fmt::format("{} cannot reach {}{}", paths_.describe(op, in_flight.message.from),
                      paths_.describe(op, in_flight.message.to),
                      has_changes() ? " after " + to_text(change_dates_.back()) : ""));
    }
    ++in_flight.flows_left;
    stalls_.push_back({id, payload, flows_.now(), {}});
    return;
  }

  // A failure can leave a path with fewer legs than the one that the message set out on.
  const std::uint32_t last_leg = route->flows.back().leg;
  const std::uint32_t leg = std::min<std::uint32_t>(in_flight.leg, last_leg);
  in_flight.more_legs = leg < last_leg;
  const double efficiency = paths_.cost(op, in_flight.message).efficiency;
  if (has_packets_) flows_.introduce(op, in_flight.message);
  for (const Route::Flow& flow : route->flows) {
    if (flow.leg != leg) continue;
    const auto links = route->links_of(flow);
    counters_.book_flow(op.account, links, flow.share * payload, in_flight.copies);
    ++in_flight.flows_left;
    launch(id, std::max(Duration(), wait_added + flow.latency), flow.share * payload, efficiency,
           links);
  }
}

void MessageLayer::launch(InFlightId id, Duration wait, Bytes payload, double efficiency,
                          std::span<const LinkShare> links) {
  if (!std::isfinite(wait.seconds() + payload.count() / efficiency) || payload < Bytes()) {
    throw Refusal("a message's size or latency is out of range; use smaller values");
  }
  if (!keeps_flow_states_) {
    flows_.launch(id, wait, payload / efficiency, links);
    return;
  }
  const Duration now = flows_.now();
  // A barrier puts all ranks back in step.
  if (ticks_.in_use() && !sending_together_) {
    wait = StartTicks::aligned(now, wait);
    ++starts_on_ticks_;
  }
  const std::uint32_t state = flow_states_.add(
      {id, {}, payload, efficiency, now, now + wait, {links.begin(), links.end()}, launches_++});
  flow_states_[state].flow = flows_.launch(state, wait, payload / efficiency, links);
  paths_.count_flows(links, +1);
}

MessageLayer::InFlightId MessageLayer::end_flow(std::uint32_t id) {
  FlowState& state = flow_states_[id];
  if (reports_flows_ && state.flow) {
    const InFlightMessage& in_flight = in_flight_[state.in_flight];
    const BoundOp& op = in_flight.sender->op();
    const UnicastMessage& message = in_flight.message;
    const bool adding = !state.links.empty() && state.links[0].link >= paths_.adder_of(0);
    const Duration now = flows_.now();
    observer_->flow({op.index, message.lane, message.step, op.members[message.from].number(),
                     op.members[message.to].number(), state.payload, state.sent,
                     std::min(state.draining, now), now,
                     adding ? std::span<const LinkShare>() : state.links});
  }
  paths_.count_flows(state.links, -1);
  state.flow.reset();
  flow_states_.release(id);
  return state.in_flight;
}

void MessageLayer::drained(std::span<std::uint32_t> tags) {
  // Engines find ties in different orders. The earlier launch goes first, and no message that
  // follows from one of them sees another as load.
  if (ties_matter_) {
    std::ranges::sort(tags, {}, [&](std::uint32_t tag) { return flow_states_[tag].serial; });
  }
  if (may_be_unsteady_) {
    for (const std::uint32_t tag : tags) {
      if (flow_states_[tag].flow) ticks_.note_drain_time(flows_.now() - flow_states_[tag].draining);
    }
  }
  if (keeps_flow_states_) {
    for (std::uint32_t& tag : tags) tag = end_flow(tag);
  }
  constexpr std::size_t batch = 8;
  for (; !tags.empty(); tags = tags.subspan(std::min(batch, tags.size()))) {
    const auto next = tags.first(std::min(batch, tags.size()));
    fetch(next);
    for (const InFlightId id : next) {
      if (--in_flight_[id].flows_left == 0) finish_leg(id);
    }
  }
}

void MessageLayer::fetch(std::span<const InFlightId> ids) {
  for (const InFlightId id : ids) prefetch(in_flight_[id]);
  for (const InFlightId id : ids) {
    const InFlightMessage& in_flight = in_flight_[id];
    in_flight.sender->expect(in_flight.message);
    prefetch(in_flight.sender->op().members[in_flight.message.from]);
    prefetch(in_flight.sender->op().members[in_flight.message.to]);
  }
}

void MessageLayer::finish_leg(InFlightId id) {
  InFlightMessage& in_flight = in_flight_[id];
  if (in_flight.more_legs) {
    ++in_flight.leg;
    start_leg(id, in_flight.message.size, Duration());
    return;
  }
  if (model_.reduce_rate && std::exchange(in_flight.message.reduces, false)) {
    const std::array adder{
        LinkShare{paths_.adder_of(paths_.gpu_of(in_flight.sender->op(), in_flight.message.to))}};
    in_flight.flows_left = 1;
    launch(id, Duration(), in_flight.message.size, 1, adder);
    return;
  }

  if (takes_turns(in_flight.sender->op(), in_flight.message)) {
    if (const auto next = connections_.release(in_flight.sender->op(), in_flight.message)) {
      start_first_leg(next->in_flight, flows_.now() - next->sent);
    }
  }
  const InFlightMessage done = in_flight;
  in_flight.sender = nullptr;
  in_flight_.release(id);
  count_done(done.copies);
  done.sender->delivered(done.message);
}

bool MessageLayer::is_unsteady() const {
  // In seeded random runs with fewer such starts, a tiny change of input seldom moved the time by
  // 0.1%; with more it often did.
  constexpr std::uint64_t starts_per_rank = 64;
  return starts_on_ticks_ >= starts_per_rank * ranks_;
}

void MessageLayer::count_done(double messages) {
  constexpr double messages_between_reports = 20'000;
  messages_done_ += messages;
  if (observer_ == nullptr || messages_done_ < next_report_ || has_packets_) return;
  next_report_ = messages_done_ + messages_between_reports;
  observer_->progress(messages_done_ / std::max(messages_done_, expected_messages_));
}

std::optional<std::string> MessageLayer::undelivered() const {
  if (in_flight_.in_use() == 0) return std::nullopt;
  InFlightId id = 0;
  while (in_flight_[id].sender == nullptr) ++id;
  const UnicastMessage& message = in_flight_[id].message;
  const BoundOp& op = in_flight_[id].sender->op();
  return fmt::format("the message of {} from {} to {} in step {} of lane {}", to_text(message.size),
                     paths_.describe(op, message.from), paths_.describe(op, message.to),
                     message.step, message.lane);
}

}  // namespace fabricsim
