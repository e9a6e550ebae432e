#pragma once

#include "fabrics/imported/cluster.hpp"
#include "input/formats/clusters.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace fabricsim {

/// Joins a map to a kind of node that the input's length picks.
inline void join_some_node(ClusterMap map, std::size_t length) {
  NodeSpec node{.gpus = 2};
  if (!map.blocks.empty() && length % 3 == 0) node = {.gpus = 4, .gpus_per_host = 2};
  static_cast<void>(join_nodes(std::move(map), {.repaired = length % 2 == 0}, node));
}

}  // namespace fabricsim
