#include "fabrics/placement.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <span>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/format.hpp"
#include "core/lists.hpp"
#include "core/names.hpp"
#include "core/random.hpp"
#include "fabrics/hosts.hpp"

namespace fabricsim {
namespace {

constexpr std::uint64_t placement_stream = 0x706c616365;
constexpr std::uint64_t occupied_stream = 0x6f6363757079;

using Nodes = std::vector<std::uint32_t>;

std::size_t occupied_count(const Reserved& reserved, const FabricShape& shape) {
  return std::lround(reserved.occupied *
                     static_cast<double>(shape.nodes - reserved.storage.size()));
}

/// Rising. A larger share of occupied nodes holds all those of a smaller one.
Nodes free_nodes(const Reserved& reserved, const FabricShape& shape, std::uint64_t seed) {
  std::vector<bool> taken(shape.nodes);
  const auto is_taken = [&](std::uint32_t node) -> bool { return taken[node]; };
  Nodes nodes(shape.nodes);
  std::iota(nodes.begin(), nodes.end(), 0);
  for (const std::uint32_t node : reserved.storage) taken[node] = true;
  std::erase_if(nodes, is_taken);
  if (const std::size_t count = occupied_count(reserved, shape); count > 0) {
    Nodes drawn = nodes;
    Random(seed, occupied_stream).shuffle(drawn);
    for (const std::uint32_t node : std::span(drawn).first(count)) taken[node] = true;
  }
  for (const Reserved::OtherJob& job : reserved.jobs) {
    for (const GpuId gpu : job.gpus) taken[shape.node_of(gpu)] = true;
  }
  std::erase_if(nodes, is_taken);
  return nodes;
}

/// The free nodes of the fewest leaves or pods that hold `wanted`: the roomiest until the rest fits
/// in one, and then the one that it fills best.
template <class PartOf>
Nodes in_fewest_parts(const Nodes& free, std::size_t wanted, PartOf part_of) {
  std::map<std::uint32_t, Nodes> by_part;
  for (const std::uint32_t node : free) by_part[part_of(node)].push_back(node);
  std::multimap<std::size_t, const Nodes*> by_room;
  for (const auto& [part, nodes] : by_part) by_room.emplace(nodes.size(), &nodes);
  Nodes chosen;
  while (chosen.size() < wanted && !by_room.empty()) {
    const auto part =
        by_room.lower_bound(std::min(wanted - chosen.size(), by_room.rbegin()->first));
    chosen.insert(chosen.end(), part->second->begin(), part->second->end());
    by_room.erase(part);
  }
  return chosen;
}

Nodes nearest_nodes(const Nodes& free, std::size_t wanted, PlacementSpec::Order order,
                    const FabricShape& shape) {
  const auto leaf_of = [&](std::uint32_t node) {
    return shape.segment_of(node * shape.gpus_per_node);
  };
  const auto pod_of = [&](std::uint32_t node) { return shape.pod_of(node * shape.gpus_per_node); };
  Nodes nodes = in_fewest_parts(free, wanted, pod_of);
  if (order == PlacementSpec::Order::leaf) {
    const Nodes anywhere = in_fewest_parts(free, wanted, leaf_of);
    const bool one_leaf = leaf_of(anywhere.front()) == leaf_of(anywhere.back());
    nodes = one_leaf ? anywhere : in_fewest_parts(nodes, wanted, leaf_of);
  }
  nodes.resize(std::min(wanted, nodes.size()));
  std::ranges::sort(nodes);
  return nodes;
}

std::vector<GpuId> gpus_by_rule(const PlacementSpec& spec, const FabricShape& shape,
                                std::uint32_t per_node, std::uint64_t seed) {
  using enum PlacementSpec::Order;
  Nodes nodes = free_nodes(spec.reserved, shape, seed);
  if (nodes.empty()) {
    throw KeyError("placement", "no node is free" + since_reserved(spec.reserved, shape),
                   spec.reserved.jobs.empty()
                       ? "enlarge the fabric"
                       : "jobs never share a GPU, so give each its ranks, or its dp");
  }
  if (spec.order == random) Random(seed, placement_stream).shuffle(nodes);
  if ((spec.order == leaf || spec.order == pod) && spec.ranks > 0U) {
    nodes = nearest_nodes(nodes, (*spec.ranks - 1) / per_node + 1, spec.order, shape);
  }
  std::vector<GpuId> gpus;
  for (const std::uint32_t node : nodes) {
    if (spec.ranks && gpus.size() >= std::max(*spec.ranks, 1U)) break;
    for (std::uint32_t gpu = 0; gpu < per_node; ++gpu)
      gpus.push_back(node * shape.gpus_per_node + gpu);
  }
  return gpus;
}

/// The nodes of a list, each with the GPUs that it offers: in a rack, those of the trays named.
std::vector<std::vector<GpuId>> listed_nodes(const PlacementSpec& spec, const FabricShape& shape) {
  const bool by_name = !spec.hosts.empty();
  if (!by_name) check_listed_nodes("placement", spec.nodes, shape.nodes);
  Nodes places = spec.nodes;
  try {
    if (by_name) places = hosts_named(shape, spec.hosts);
  } catch (const InputError& error) {
    throw KeyError("placement", error.problem(), error.hint());
  }
  const std::uint32_t size = by_name ? shape.gpus_per_host : shape.gpus_per_node;
  std::vector<std::vector<GpuId>> nodes;
  std::map<std::uint32_t, std::size_t> index_of_node;
  for (const std::uint32_t place : places) {
    const auto [entry, is_new] =
        index_of_node.try_emplace(shape.node_of(place * size), nodes.size());
    std::vector<GpuId>& gpus = is_new ? nodes.emplace_back() : nodes[entry->second];
    if (std::ranges::count(gpus, place * size) > 0) {
      throw KeyError("placement", shape.hosts->hosts.names()[place] + " is listed twice",
                     "list each host once");
    }
    for (GpuId gpu = place * size; gpu < (place + 1) * size; ++gpu) gpus.push_back(gpu);
  }
  return nodes;
}

std::vector<GpuId> listed_gpus(const PlacementSpec& spec, const FabricShape& shape,
                               std::uint32_t per_node) {
  std::map<GpuId, const std::string*> owners;
  for (const Reserved::OtherJob& job : spec.reserved.jobs) {
    for (const GpuId gpu : job.gpus) owners[gpu] = &job.name;
  }
  std::vector<GpuId> gpus;
  for (const std::vector<GpuId>& offered : listed_nodes(spec, shape)) {
    const std::uint32_t node = shape.node_of(offered[0]);
    const std::string name = shape.hosts ? node_name(shape, node) : fmt::format("node {}", node);
    if (std::ranges::count(spec.reserved.storage, node) > 0) {
      throw KeyError("placement", name + " is set aside for storage",
                     "list other nodes, here or in storage.nodes");
    }
    const std::string* owner = nullptr;
    std::uint32_t found = 0;
    for (const GpuId gpu : offered) {
      if (owner == nullptr && owners.contains(gpu)) owner = owners[gpu];
      if (owners.contains(gpu) || found == per_node) continue;
      gpus.push_back(gpu);
      ++found;
    }
    if (owner == nullptr || found >= spec.gpus_per_node.value_or(1)) continue;
    throw KeyError("placement",
                   fmt::format("job {} is on {}, which has {} of its GPUs left", in_quotes(*owner),
                               name, found),
                   "jobs never share a GPU, so list other nodes, or lower gpus_per_node");
  }
  return gpus;
}

}  // namespace

void check_listed_nodes(const char* key, const std::vector<std::uint32_t>& listed,
                        std::uint32_t nodes) {
  if (listed.empty()) throw KeyError(key, "the list is empty", "name at least one node");
  std::vector<bool> seen(nodes);
  for (const std::uint32_t node : listed) {
    if (node >= nodes) {
      throw KeyError(key, fmt::format("there is no node {}", node),
                     fmt::format("nodes run from 0 to {}", nodes - 1));
    }
    if (seen[node]) {
      throw KeyError(key, fmt::format("node {} is listed twice", node), "list each node once");
    }
    seen[node] = true;
  }
}

std::string since_reserved(const Reserved& reserved, const FabricShape& shape) {
  std::vector<std::string> causes;
  const auto note = [&](const std::string& holder, std::size_t count, const char* unit) {
    if (count == 0) return;
    causes.push_back(fmt::format("{} {} {}{}", holder, grouped(count), unit, count > 1 ? "s" : ""));
  };
  note("storage has", reserved.storage.size(), "node");
  note("occupied takes", occupied_count(reserved, shape), "node");
  note(reserved.jobs.size() == 1 ? "job " + in_quotes(reserved.jobs[0].name) + " has"
                                 : "other jobs have",
       sum_of(reserved.jobs, [](const auto& job) { return job.gpus.size(); }), "GPU");
  return causes.empty() ? "" : ", since " + joined(causes, " and ");
}

std::vector<GpuId> place_ranks(const PlacementSpec& spec, const FabricShape& shape,
                               std::uint64_t seed) {
  const std::uint32_t per_node = spec.gpus_per_node.value_or(shape.gpus_per_node);
  if (per_node == 0 || per_node > shape.gpus_per_node) {
    throw KeyError("gpus_per_node",
                   fmt::format("found {}, but a node has {}", per_node, shape.gpus_per_node),
                   fmt::format("use 1 to {}", shape.gpus_per_node));
  }
  const bool listed = spec.order == PlacementSpec::Order::listed;
  std::vector<GpuId> gpus =
      listed ? listed_gpus(spec, shape, per_node) : gpus_by_rule(spec, shape, per_node, seed);
  const std::size_t ranks = spec.ranks.value_or(gpus.size());
  if (ranks == 0 || ranks > gpus.size()) {
    throw KeyError(
        "ranks",
        fmt::format("{} ranks do not fit {} nodes at {} a node{}", grouped(ranks),
                    grouped(listed ? listed_nodes(spec, shape).size() : gpus.size() / per_node),
                    per_node, since_reserved(spec.reserved, shape)),
        "use 1 to " + grouped(gpus.size()));
  }
  gpus.resize(ranks);
  return gpus;
}

}  // namespace fabricsim
