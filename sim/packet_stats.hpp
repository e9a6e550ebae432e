#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "core/units.hpp"

namespace fabricsim {

/// What happened at some ports. Counts are real numbers, since a skipped stretch is scaled.
struct PortCounts {
  double pauses = 0;  ///< Times that PFC, or a lack of credits, stopped a port
  double marks = 0;
  double trims = 0;
  double drops = 0;
  Duration paused;  ///< Summed over the ports
  Bytes max_queue;

  void add(const PortCounts& more, double times = 1) {
    pauses += times * more.pauses;
    marks += times * more.marks;
    trims += times * more.trims;
    drops += times * more.drops;
    paused += times * more.paused;
    max_queue = std::max(max_queue, more.max_queue);
  }
};

/// The ports that send over the links of one tier.
struct TierPackets {
  std::string tier;
  PortCounts counts;
  std::vector<Bytes> queue;          ///< The deepest in each interval
  std::vector<double> paused_ports;  ///< The mean in each interval
};

/// What the packet engine saw. Other engines leave it without tiers.
struct PacketStats {
  double sent = 0;  ///< Data packets, those sent again included
  Bytes received;   ///< Payload that receivers accepted
  Duration interval;
  std::vector<TierPackets> tiers;

  [[nodiscard]] bool empty() const { return tiers.empty(); }
  [[nodiscard]] PortCounts total() const {
    PortCounts all;
    for (const TierPackets& tier : tiers) all.add(tier.counts);
    return all;
  }
};

}  // namespace fabricsim
