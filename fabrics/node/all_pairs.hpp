#pragma once

#include <vector>

#include "fabrics/node/network.hpp"

namespace fabricsim {

/// Stands in for the switches: adds no link, and notes where each flow would cross them.
class CrossingLog final : public PathFinder {
 public:
  struct Crossing {
    SwitchId from;
    SwitchId to;
    std::uint64_t hash;
  };

  using PathFinder::PathFinder;

  double add_path(SwitchId from, SwitchId to, std::uint64_t hash, FlowCounts /*flows*/,
                  RouteWriter& /*out*/) override {
    crossings.push_back({from, to, hash});
    return 1;
  }

  std::vector<Crossing> crossings;
};

/// What routing all pairs needs of a router of nodes whose paths do not adapt.
struct AllPairsParts {
  const NodeLayout& nodes;
  const Access& access;
  const Health& health;
  ConnectionHash hash_of;
  Router& whole;
  PathFinder& paths;  ///< That of `whole`
  Router& ends;       ///< Like `whole`, with `log` for its paths
  CrossingLog& log;
};

/// See Router::route_all_pairs(). Between the healthy GPUs of two switches, a route's links in each
/// node depend only on that end, so only the hashed path between the switches is found pair by
/// pair.
[[nodiscard]] bool route_all_pairs(const AllPairsParts& parts, std::span<const GpuId> gpus,
                                   std::uint32_t channel, AllPairsVisitor& visitor);

}  // namespace fabricsim
