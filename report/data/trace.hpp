#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "core/units.hpp"
#include "fabrics/fabric.hpp"
#include "sim/observer.hpp"
#include "sim/simulate.hpp"
#include "workloads/job.hpp"

namespace fabricsim {

/// Bytes over time, in a fixed number of equal bins that widen to hold the latest date.
class LoadCurve {
 public:
  static constexpr std::size_t bins = 1024;

  /// Spreads the bytes evenly from one date to the other, in constant time.
  void add(Bytes size, Duration from, Duration to);

  [[nodiscard]] Duration bin_width() const { return width_; }
  /// The bytes in each bin.
  [[nodiscard]] std::vector<Bytes> totals() const;

 private:
  void widen();

  Duration width_ = 1_ns;
  std::vector<Bytes> own_ = std::vector<Bytes>(bins);
  /// What each bin and all later ones get on top of their own.
  std::vector<Bytes> onward_ = std::vector<Bytes>(bins);
};

/// Keeps what a trace shows of a run, in bounded memory. Past `most_flows` it keeps the flows of
/// ever fewer senders, so that those it keeps are whole. The load counts every flow.
class TraceRecorder : public Observer {
 public:
  static constexpr std::size_t default_most_flows = 50'000;
  static constexpr std::size_t most_skips = 2'000;

  struct Skip {
    std::uint32_t op = 0;
    Duration from;
    Duration to;
  };

  /// Progress is passed on to `next`, which may be null.
  TraceRecorder(const Fabric& fabric, Observer* next, std::size_t most_flows = default_most_flows);

  void progress(double share) override;
  [[nodiscard]] bool wants_flows() const override { return true; }
  void flow(const FlowRecord& record) override;
  void skipped(std::uint32_t op, Duration from, Duration to,
               std::span<const Bytes> tier_bytes) override;

  /// Without their links.
  [[nodiscard]] const std::vector<FlowRecord>& flows() const { return flows_; }
  [[nodiscard]] std::uint64_t flows_seen() const { return flows_seen_; }
  [[nodiscard]] const std::vector<Skip>& skips() const { return skips_; }
  /// Like Fabric::tier_names().
  [[nodiscard]] const std::vector<LoadCurve>& loads() const { return loads_; }

 private:
  void drop_senders();

  const Fabric& fabric_;
  Observer* next_;
  std::size_t most_flows_;
  Rank last_sender_kept_ = std::numeric_limits<Rank>::max();
  bool one_sender_left_ = false;
  std::uint64_t flows_seen_ = 0;
  std::vector<FlowRecord> flows_;
  std::vector<Skip> skips_;
  std::vector<LoadCurve> loads_;
};

/// The run in Chrome's Trace Event Format: one process for its ops and the load on each tier,
/// one for the messages that each rank sends, for a training step one for its pipeline, and for a
/// replay one for the streams of each recorded rank.
[[nodiscard]] std::string trace_json(const TraceRecorder& recorded, const Fabric& fabric,
                                     const Job& job, const Outcome& outcome);

}  // namespace fabricsim
