#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "fabrics/router.hpp"
#include "sim/packets/network.hpp"

namespace fabricsim::packets {

/// Finds the queue pair for a flow. Pairs outlive their messages, and so keep their rates and
/// windows from one step to the next. Ops that run at the same time do not share one.
class Connections {
 public:
  /// Whose a flow is.
  struct Owner {
    std::uint32_t op = 0;
    std::uint64_t connection = 0;  ///< A hash of its two GPUs, its lane and its place in the route
    std::uint8_t traffic_class = 0;
  };
  /// What a flow crosses between nodes.
  struct Path {
    std::span<const LinkShare> links;
    Duration latency;
    Duration round_trip;
    Bandwidth feed_rate;  ///< See Attachment
  };

  Connections(const PortMap& map, const Settings& settings, PacketNetwork& network)
      : map_(map), settings_(settings), network_(network) {}

  /// The links must all carry packets, and are in hop order or by distance from the source.
  [[nodiscard]] Path path_over(std::span<const LinkShare> links) const;
  /// For the part of the flow that leaves by `first`.
  [[nodiscard]] QueuePair& pair_for(const Owner& owner, const Path& path, PortId first);

 private:
  struct Lease {
    QueuePair* pair;
    std::uint32_t op;
  };

  QueuePair& connect(const Owner& owner, const Path& path, PortId first, std::uint64_t key);

  const PortMap& map_;
  const Settings& settings_;
  PacketNetwork& network_;
  std::unordered_map<std::uint64_t, std::vector<Lease>> leases_;
};

}  // namespace fabricsim::packets
