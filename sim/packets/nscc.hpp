#pragma once

#include "sim/packets/packet.hpp"
#include "sim/packets/settings.hpp"

namespace fabricsim::packets {

/// Ultra Ethernet's window control from marks, trims and delay, with the constants of htsim. Sizes
/// are bytes on the wire.
class Nscc {
 public:
  static constexpr std::uint32_t bytes_per_ack = 16384;  ///< Unless one is asked for

  Nscc(const Settings& settings, Bandwidth line_rate, Duration round_trip);

  [[nodiscard]] double window() const { return window_; }

  /// `in_flight` no longer counts what is acknowledged.
  void on_ack(double acknowledged, bool marked, Tick round_trip, double in_flight, Tick now);
  void on_nack(double size, Tick round_trip, double in_flight, Tick now);
  void on_timeout(double size) { resize(window_ - size); }

 private:
  /// Sets the window to what a flow that is starved got through. Returns whether the signal is
  /// spent, on that or because its packet was in flight then.
  bool adapt_quickly(bool congested, Tick delay, double in_flight, Tick now);
  void increase_in_proportion(double acknowledged, Tick delay);
  void decrease(Tick now);
  void apply_increases(Tick now);

  void note_round_trip(Tick round_trip);
  void note_delay(double delay);
  void resize(double window);

  const Settings& settings_;
  Bandwidth line_rate_;
  Tick nominal_round_trip_;
  Tick target_delay_;
  double scale_;  ///< The bandwidth-delay product over that of 100 Gb/s and 12 us

  Tick base_round_trip_ = never;  ///< The least seen
  double most_window_ = 0;
  double window_ = 0;
  double mean_delay_ = 0;  ///< In ticks

  double pending_increase_ = 0;  ///< Times the window
  double pending_bytes_ = 0;
  Tick increased_at_ = 0;
  Tick decreased_at_ = 0;
  double undelayed_bytes_ = 0;
  bool increasing_fast_ = false;

  Tick period_end_ = never;  ///< Of quick adapt
  double achieved_ = 0;      ///< In that period
  double to_ignore_ = 0;
  bool trimmed_ = false;
};

}  // namespace fabricsim::packets
