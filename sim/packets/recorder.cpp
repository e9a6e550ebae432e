#include "sim/packets/recorder.hpp"

#include <algorithm>

namespace fabricsim::packets {
namespace {

constexpr std::size_t most_intervals = 128;

}  // namespace

Recorder::Recorder(PacketNetwork& network)
    : network_(network),
      simulated_(network.take_tally()),
      skipped_(simulated_),
      interval_(to_ticks(125_ns)),
      intervals_(most_intervals, simulated_.tiers) {}

void Recorder::run_until(Tick limit) {
  const Tick boundary = (now() / interval_ + 1) * interval_;
  if (network_.is_idle()) {
    if (limit == never || limit <= now()) return;
    if (limit >= boundary) flush();
  } else {
    limit = std::min(limit, boundary);
  }
  network_.run_until(limit - skipped_time_);
  if (now() >= boundary) flush();
}

void Recorder::flush() {
  const Tally before = std::exchange(simulated_, network_.take_tally());
  Interval counts = simulated_.tiers;
  for (std::size_t tier = 0; tier < counts.size(); ++tier) {
    counts[tier].paused = std::max(counts[tier].paused - before.tiers[tier].paused, Duration());
  }
  spread(std::exchange(flushed_at_, now()), now(), counts);
}

void Recorder::spread(Tick from, Tick to, const Interval& counts) {
  to = std::max(to, from + 1);
  reach(to);
  for (Tick index = from / interval_; index * interval_ < to; ++index) {
    const Tick part = std::min(to, (index + 1) * interval_) - std::max(from, index * interval_);
    for (std::size_t tier = 0; tier < counts.size(); ++tier) {
      intervals_[index][tier].add(counts[tier],
                                  static_cast<double>(part) / static_cast<double>(to - from));
    }
  }
}

/// Doubles the intervals until they cover the date.
void Recorder::reach(Tick date) {
  for (; (date - 1) / interval_ >= static_cast<Tick>(most_intervals); interval_ *= 2) {
    std::vector<Interval> merged(most_intervals, Interval(simulated_.tiers.size()));
    for (std::size_t index = 0; index < most_intervals; ++index) {
      for (std::size_t tier = 0; tier < simulated_.tiers.size(); ++tier) {
        merged[index / 2][tier].add(intervals_[index][tier]);
      }
    }
    intervals_ = std::move(merged);
  }
}

Tally Recorder::total() {
  flush();
  Tally all = simulated_;
  all.add(skipped_, 1);
  return all;
}

Recorder::Mark Recorder::mark() { return {now(), total()}; }

Tally Recorder::since(const Mark& mark) {
  Tally stretch = total();
  stretch.add(mark.tally, -1);
  for (std::size_t tier = 0; tier < stretch.tiers.size(); ++tier) {
    Bytes& deepest = stretch.tiers[tier].max_queue = Bytes();
    for (Tick index = mark.date / interval_; index * interval_ < now(); ++index) {
      deepest = std::max(deepest, intervals_[index][tier].max_queue);
    }
  }
  return stretch;
}

void Recorder::skip(Tick time, const Tally& stretch, double times) {
  flush();
  skipped_.add(stretch, times);
  Interval counts = stretch.tiers;
  for (PortCounts& tier : counts) tier.paused = times * tier.paused;
  spread(now(), now() + time, counts);
  skipped_time_ += time;
  flushed_at_ = now();
}

PacketStats Recorder::stats(Tick end) {
  const Tally all = total();
  reach(end);
  PacketStats stats{.sent = std::round(all.sent), .interval = to_duration(interval_)};
  for (std::size_t tier = 0; tier < all.tiers.size(); ++tier) {
    TierPackets& made = stats.tiers.emplace_back(TierPackets{.counts = all.tiers[tier]});
    PortCounts& counts = made.counts;
    for (double* const count : {&counts.pauses, &counts.marks, &counts.trims, &counts.drops}) {
      *count = std::round(*count);
    }
    for (const Interval& each : intervals_) {
      counts.max_queue = std::max(counts.max_queue, each[tier].max_queue);
    }
    for (Tick index = 0; index * interval_ < end; ++index) {
      const PortCounts& each = intervals_[index][tier];
      made.queue.push_back(each.max_queue);
      const Duration length = to_duration(std::min(interval_, end - index * interval_));
      made.paused_ports.push_back(std::round(1000 * (each.paused / length)) / 1000);
    }
  }
  return stats;
}

}  // namespace fabricsim::packets
