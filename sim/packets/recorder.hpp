#pragma once

#include <vector>

#include "sim/packet_stats.hpp"
#include "sim/packets/network.hpp"

namespace fabricsim::packets {

/// Keeps a run's totals, and its queues and pauses over time. A stretch that is skipped counts as
/// more of the one that was measured. The network's own clock stands still meanwhile, so that its
/// queues and timers are as they were when it goes on.
class Recorder {
 public:
  /// The start of a stretch that may be repeated.
  struct Mark {
    Tick date = 0;
    Tally tally;
  };

  explicit Recorder(PacketNetwork& network);

  /// By the run's clock, like all dates here.
  [[nodiscard]] Tick now() const { return network_.now() + skipped_time_; }
  /// As PacketNetwork::run_until(), though it may stop sooner.
  void run_until(Tick limit);

  [[nodiscard]] Mark mark();
  /// What has happened since the mark.
  [[nodiscard]] Tally since(const Mark& mark);
  /// Moves the run's clock on by `time`, in which `stretch` happens that many `times`.
  void skip(Tick time, const Tally& stretch, double times);

  /// Those skipped included.
  [[nodiscard]] double packets_sent() const { return network_.packets_sent() + skipped_.sent; }
  [[nodiscard]] bool has_skipped() const { return skipped_time_ > 0; }
  [[nodiscard]] Tally total();
  /// For a run that ended at that date. It has all of the fabric's tiers, without their names.
  [[nodiscard]] PacketStats stats(Tick end);

 private:
  /// By tier. Only the deepest queue and the time paused are used.
  using Interval = std::vector<PortCounts>;

  void flush();
  void spread(Tick from, Tick to, const Interval& counts);
  void reach(Tick date);

  PacketNetwork& network_;
  Tally simulated_;  ///< At the last flush
  Tally skipped_;
  Tick skipped_time_ = 0;
  Tick flushed_at_ = 0;
  Tick interval_;
  std::vector<Interval> intervals_;
};

}  // namespace fabricsim::packets
