#pragma once

#include "sim/simulate.hpp"

namespace fabricsim::packets {

/// The most packets that a run simulates one by one: about half an hour's work.
inline constexpr double most_packets = 2e9;

/// Work is counted, not timed, so that a result never depends on the machine.
struct WorkLimits {
  double exact_packets = 1e6;  ///< Before any is skipped
  double trial_packets = 1e8;  ///< Before a run is judged by how much of it could be skipped
  double packets = most_packets;
};

/// Counts a run's work, in packets and in flows inside nodes, and reports its progress.
class WorkMeter {
 public:
  /// Throws Refusal if the run would be over the limit even with every skip that might apply.
  WorkMeter(const Simulation& simulation, WorkLimits limits);

  [[nodiscard]] bool may_skip() const {
    return has_tolerance_ && simulated_ + flows_ >= limits_.exact_packets;
  }

  /// Roughly, if nothing is skipped.
  [[nodiscard]] Duration most_cpu_time() const;

  void note_flow() { ++flows_; }
  void note_skipped_flows(double flows) { skipped_flows_ += flows; }
  /// Both are totals. Throws Refusal once it is clear that the run will be over the limit.
  void note_packets(double simulated, double with_skipped);

 private:
  Observer* observer_;
  WorkLimits limits_;
  bool has_tolerance_;
  double expected_ = 0;
  double simulated_ = 0;
  double flows_ = 0;
  double skipped_flows_ = 0;
  double next_report_ = 0;
};

}  // namespace fabricsim::packets
