#include "sim/packets/nscc.hpp"

#include <algorithm>

namespace fabricsim::packets {
namespace {

constexpr Duration reference_round_trip = 12_us;
constexpr Bytes reference_product = 100_Gbps * reference_round_trip;

}  // namespace

Nscc::Nscc(const Settings& settings, Bandwidth line_rate, Duration round_trip)
    : settings_(settings),
      line_rate_(line_rate),
      nominal_round_trip_(to_ticks(round_trip)),
      target_delay_(to_ticks(0.75 * round_trip)),
      scale_(line_rate * round_trip / reference_product) {
  note_round_trip(nominal_round_trip_);
  window_ = most_window_;
}

void Nscc::on_ack(double acknowledged, bool marked, Tick round_trip, double in_flight, Tick now) {
  achieved_ += acknowledged;
  pending_bytes_ += acknowledged;
  to_ignore_ -= acknowledged;
  note_round_trip(round_trip);
  const Tick delay = round_trip - base_round_trip_;
  const bool late = delay >= target_delay_;
  // A long delay without a mark tells of a queue that has drained since.
  note_delay(static_cast<double>(late && !marked ? base_round_trip_ / 4 : delay));
  if (adapt_quickly(marked, delay, in_flight, now)) return;

  if (!marked && late) pending_increase_ += 5 * settings_.mtu * scale_ * acknowledged;
  if (!marked && !late) increase_in_proportion(acknowledged, delay);
  if (marked && late) decrease(now);
  if (pending_bytes_ > 8 * settings_.full_packet() || now - increased_at_ > nominal_round_trip_) {
    apply_increases(now);
  }
}

void Nscc::on_nack(double size, Tick round_trip, double in_flight, Tick now) {
  note_round_trip(round_trip);
  to_ignore_ -= size;
  note_delay(static_cast<double>(nominal_round_trip_));  // That of a full queue
  trimmed_ = true;
  if (!adapt_quickly(true, 0, in_flight, now)) resize(window_ - size);
}

bool Nscc::adapt_quickly(bool congested, Tick delay, double in_flight, Tick now) {
  bool spent = congested && to_ignore_ > 0;
  const bool first = period_end_ == never;
  if (!spent && (first || now > period_end_)) {
    if (!first && (trimmed_ || delay > 4 * target_delay_) && achieved_ < most_window_ / 8) {
      resize(achieved_);
      to_ignore_ = in_flight;
      trimmed_ = false;
      spent = true;
    }
    achieved_ = 0;
    period_end_ = now + base_round_trip_ + target_delay_;
  }
  if (spent) pending_increase_ = pending_bytes_ = 0;
  return spent;
}

void Nscc::increase_in_proportion(double acknowledged, Tick delay) {
  const bool undelayed = delay < to_ticks(1_us);
  undelayed_bytes_ = undelayed ? undelayed_bytes_ + acknowledged : 0;
  increasing_fast_ = undelayed && (increasing_fast_ || undelayed_bytes_ > window_);
  if (increasing_fast_) {
    resize(window_ + 0.25 * scale_ * acknowledged);
    return;
  }
  const double room = to_duration(target_delay_ - delay) / reference_round_trip;
  pending_increase_ += 4 * settings_.mtu * scale_ * room * acknowledged;
}

void Nscc::decrease(Tick now) {
  increasing_fast_ = false;
  undelayed_bytes_ = 0;
  const auto target = static_cast<double>(target_delay_);
  if (mean_delay_ <= target || now - decreased_at_ <= base_round_trip_) return;
  resize(window_ * std::max(1 - 0.8 * (1 - target / mean_delay_), 0.5));
  decreased_at_ = now;
}

void Nscc::apply_increases(Tick now) {
  double gain = pending_increase_ / window_;
  if (now - increased_at_ >= nominal_round_trip_) {
    gain += 0.15 * settings_.mtu * scale_;
    increased_at_ = now;
  }
  resize(window_ + gain);
  pending_increase_ = pending_bytes_ = 0;
}

void Nscc::note_round_trip(Tick round_trip) {
  if (round_trip >= base_round_trip_) return;
  base_round_trip_ = round_trip;
  // On very short links, half a round trip more would not cover what the receiver holds back.
  const double product = (line_rate_ * to_duration(round_trip)).count();
  most_window_ = std::max(1.5 * product, product + bytes_per_ack + settings_.full_packet());
}

void Nscc::note_delay(double delay) { mean_delay_ += 0.0125 * (delay - mean_delay_); }

void Nscc::resize(double window) {
  window_ = std::clamp<double>(window, settings_.full_packet(), most_window_);
}

}  // namespace fabricsim::packets
