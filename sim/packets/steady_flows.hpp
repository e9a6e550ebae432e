#pragma once

#include <vector>

#include "sim/packets/recorder.hpp"

namespace fabricsim::packets {

/// Skips stretches in which no message starts or ends and every queue pair keeps its rate. Rates
/// are measured over two windows in a row, and again after each skip.
class SteadyFlows {
 public:
  SteadyFlows(PacketNetwork& network, Recorder& recorder, const Settings& settings,
              double tolerance);

  /// Measures, and skips up to `limit` if it may. Returns the date at which to call it again.
  Tick look(Tick limit);

  /// Of one queue pair, for its rate to be known well within the tolerance.
  [[nodiscard]] static double packets_per_window(double tolerance) { return 4 / tolerance; }

 private:
  struct Watched {
    QueuePair* pair;
    std::uint64_t sent = 0;  ///< At the start of the window, like `received`
    std::uint64_t received = 0;
    double rate = 0;  ///< Packets for each tick, in the last window
    double owed = 0;  ///< The part of a packet that skips have left over
  };

  void start_window();
  void end_window();
  void skip(Tick limit);

  PacketNetwork& network_;
  Recorder& recorder_;
  const Settings& settings_;
  double tolerance_;
  Tick first_window_;

  std::uint64_t changes_ = 0;
  std::vector<Watched> watched_;
  Recorder::Mark start_;  ///< Of this window
  Tick window_ = 0;
  Tick last_window_ = 0;  ///< Zero if there was none
  Tick next_look_ = 0;    ///< By the network's clock
  Tally stretch_;         ///< The last window's
  double most_windows_ = 0;
  Tick allowed_ = 0;  ///< To be skipped before the next window
};

}  // namespace fabricsim::packets
