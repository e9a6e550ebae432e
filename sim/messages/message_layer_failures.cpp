// What the message layer does when links change under its flows.

#include <algorithm>
#include <utility>

#include "sim/messages/message_layer.hpp"

namespace fabricsim {

std::optional<Duration> MessageLayer::next_change() const {
  if (changes_applied_ == change_dates_.size()) return std::nullopt;
  return change_dates_[changes_applied_];
}

void MessageLayer::schedule_failures() {
  if (const auto date = next_change()) flows_.call_at(*date, [this] { apply_change(); });
}

bool MessageLayer::is_up(std::span<const LinkShare> links) const {
  return std::ranges::all_of(links, [&](const LinkShare& share) {
    return paths_.router().rate(share.link) > Bandwidth();
  });
}

void MessageLayer::apply_change() {
  std::vector<LinkId> changed = paths_.router().apply_next_change();
  std::ranges::sort(changed);
  ++changes_applied_;

  // Engines change a link's rate only while it is empty, so its flows stop and start again.
  std::vector<std::pair<FlowState, Bytes>> stopped;
  for (std::uint32_t id = 0; id < flow_states_.extent(); ++id) {
    FlowState& state = flow_states_[id];
    if (!state.flow || !flows_.must_stop(state.links, changed)) continue;
    const Bytes left = flows_.cancel(*state.flow) * state.efficiency;
    stopped.emplace_back(state, left);
    state.payload -= left;
    end_flow(id);
  }
  for (const LinkId link : changed) {
    flows_.set_rate(link, paths_.router().rate(link));
    counters_.note_rate(link, paths_.router().rate(link));
  }
  for (const auto& [state, left] : stopped) resume(state, left);
  retry_stalls();
  if (!stalls_.empty()) {
    flows_.call_at(flows_.now() + model_.reroute_delay, [this] { retry_stalls(); });
  }
  schedule_failures();
}

void MessageLayer::resume(const FlowState& state, Bytes payload_left) {
  const Duration now = flows_.now();
  const InFlightMessage& in_flight = in_flight_[state.in_flight];
  if (is_up(state.links)) {
    flows_.introduce(in_flight.sender->op(), in_flight.message);
    launch(state.in_flight, std::max(Duration(), state.draining - now), payload_left,
           state.efficiency, state.links);
    return;
  }
  counters_.book_flow(in_flight.sender->op().account, state.links, -1 * payload_left);
  stalls_.push_back({state.in_flight, payload_left, now + model_.reroute_delay, state.links});
}

void MessageLayer::retry_stalls() {
  const Duration now = flows_.now() * same_date;
  for (Stall& stall : std::exchange(stalls_, {})) {
    if (stall.retry > now && !is_up(stall.lost_path)) {
      stalls_.push_back(std::move(stall));
      continue;
    }
    --in_flight_[stall.in_flight].flows_left;
    start_leg(stall.in_flight, stall.payload, Duration());
  }
}

}  // namespace fabricsim
