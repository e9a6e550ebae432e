#include "fabrics/placement.hpp"

#include <numeric>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/format.hpp"
#include "core/random.hpp"

namespace fabricsim {
namespace {

constexpr std::uint64_t placement_stream = 0x706c616365;

void check_listed_nodes(const std::vector<std::uint32_t>& listed, std::uint32_t nodes) {
  if (listed.empty()) {
    throw KeyError("placement", "the list is empty", "name at least one node");
  }
  std::vector<bool> seen(nodes);
  for (const std::uint32_t node : listed) {
    if (node >= nodes) {
      throw KeyError("placement", fmt::format("there is no node {}", node),
                     fmt::format("nodes run from 0 to {}", nodes - 1));
    }
    if (seen[node]) {
      throw KeyError("placement", fmt::format("node {} is listed twice", node),
                     "list each node once");
    }
    seen[node] = true;
  }
}

std::vector<std::uint32_t> nodes_in_order(const PlacementSpec& spec, std::uint32_t count,
                                          std::uint64_t seed) {
  if (spec.order == PlacementSpec::Order::listed) {
    check_listed_nodes(spec.nodes, count);
    return spec.nodes;
  }
  std::vector<std::uint32_t> nodes(count);
  std::iota(nodes.begin(), nodes.end(), 0);
  if (spec.order == PlacementSpec::Order::random) Random(seed, placement_stream).shuffle(nodes);
  return nodes;
}

}  // namespace

std::vector<GpuId> place_ranks(const PlacementSpec& spec, const FabricShape& shape,
                               std::uint64_t seed) {
  const std::uint32_t per_node = spec.gpus_per_node.value_or(shape.gpus_per_node);
  if (per_node == 0 || per_node > shape.gpus_per_node) {
    throw KeyError("gpus_per_node",
                   fmt::format("found {}, but a node has {}", per_node, shape.gpus_per_node),
                   fmt::format("use 1 to {}", shape.gpus_per_node));
  }
  const std::vector<std::uint32_t> nodes = nodes_in_order(spec, shape.nodes, seed);
  const auto room = static_cast<std::uint32_t>(nodes.size()) * per_node;
  const std::uint32_t ranks = spec.ranks.value_or(room);
  if (ranks == 0 || ranks > room) {
    throw KeyError("ranks",
                   fmt::format("{} ranks do not fit {} nodes at {} a node", grouped(ranks),
                               grouped(nodes.size()), per_node),
                   "use 1 to " + grouped(room));
  }
  std::vector<GpuId> gpus(ranks);
  for (Rank rank = 0; rank < ranks; ++rank) {
    gpus[rank] = nodes[rank / per_node] * shape.gpus_per_node + rank % per_node;
  }
  return gpus;
}

}  // namespace fabricsim
