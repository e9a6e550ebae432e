#include "sim/packets/steady_flows.hpp"

#include <algorithm>

namespace fabricsim::packets {

SteadyFlows::SteadyFlows(PacketNetwork& network, Recorder& recorder, const Settings& settings,
                         double tolerance)
    : network_(network),
      recorder_(recorder),
      settings_(settings),
      tolerance_(tolerance),
      first_window_(to_ticks(4 * settings.round_trip) + 1) {}

Tick SteadyFlows::look(Tick limit) {
  if (network_.is_idle()) return never;
  if (std::exchange(changes_, network_.changes()) != network_.changes()) {
    watched_.clear();
    window_ = first_window_;
    last_window_ = allowed_ = 0;
    most_windows_ = 16;
    next_look_ = network_.now() + window_;
  }
  if (network_.now() >= next_look_ && allowed_ == 0) {
    if (!watched_.empty()) end_window();
    if (allowed_ == 0) start_window();
  }
  if (allowed_ > 0) skip(limit);
  return allowed_ > 0 ? limit : recorder_.now() + next_look_ - network_.now();
}

void SteadyFlows::start_window() {
  if (watched_.empty()) {
    for (const auto& pair : network_.pairs()) {
      if (pair->has_messages() && !pair->is_closed()) watched_.push_back({pair.get()});
    }
  }
  for (Watched& each : watched_) {
    each.sent = each.pair->packets_sent();
    each.received = each.pair->packets_received();
  }
  start_ = recorder_.mark();
  next_look_ = network_.now() + window_;
}

void SteadyFlows::end_window() {
  const Tick length = recorder_.now() - start_.date;
  const auto window = static_cast<double>(length);
  // The most that any rate moved, as a share of it. A timer would stand still in a skip.
  double drift = last_window_ == 0 || network_.awaits_timeout() ? 1 : 0;
  double needed = 1;  // Of this window's length
  for (Watched& each : watched_) {
    const auto received = static_cast<double>(each.pair->packets_received() - each.received);
    const double sent =
        static_cast<double>(each.pair->packets_sent()) - static_cast<double>(each.sent);
    const double expected = std::exchange(each.rate, received / window) * window;
    // A higher class may shut a queue pair out altogether.
    const bool outranked = each.pair->attachment().traffic_class + 1U < settings_.data_classes;
    if (outranked && received == 0 && sent == 0 && expected == 0) continue;
    needed = std::max({needed, packets_per_window(tolerance_) / std::max(received, 1.0),
                       each.pair->settling_time() / to_duration(length)});
    // Counts are whole packets. More sent than received means that a queue is still growing.
    const double rounding = 1 + window / static_cast<double>(std::max(last_window_, Tick{1}));
    const double moved =
        std::max(std::abs(received - expected) - rounding, std::abs(received - sent) - 2);
    drift = std::max(drift, moved / std::max(received, 1.0));
  }
  last_window_ = length;
  if (needed > 1 || drift > tolerance_ / 2) {
    window_ = static_cast<Tick>(window * (needed > 1 ? std::min(1.1 * needed, 8.0) : 1.5));
    return;
  }
  // If the rates went on drifting so, they would be off by half the tolerance on average.
  allowed_ = static_cast<Tick>(window * std::min(most_windows_, tolerance_ / drift));
  most_windows_ = std::min(4 * most_windows_, 1e5);
  stretch_ = recorder_.since(start_);
}

void SteadyFlows::skip(Tick limit) {
  for (const Watched& each : watched_) {
    const auto room = static_cast<double>(each.pair->skippable());
    if (room < each.rate * static_cast<double>(allowed_)) {
      allowed_ = static_cast<Tick>(room / each.rate);
    }
  }
  const Tick time = std::clamp<Tick>(limit - recorder_.now(), 0, allowed_);
  if (time > 0) {
    for (Watched& each : watched_) {
      each.owed += each.rate * static_cast<double>(time);
      const auto packets = std::min(static_cast<std::uint64_t>(each.owed), each.pair->skippable());
      each.pair->skip(packets);
      each.owed -= static_cast<double>(packets);
    }
    recorder_.skip(time, stretch_, static_cast<double>(time) / static_cast<double>(last_window_));
  }
  allowed_ -= time;
  if (allowed_ == 0) start_window();
}

}  // namespace fabricsim::packets
