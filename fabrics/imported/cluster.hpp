#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/lists.hpp"
#include "fabrics/hosts.hpp"
#include "fabrics/imported/cluster_map.hpp"
#include "fabrics/spec.hpp"
#include "fabrics/survey.hpp"
#include "fabrics/wiring.hpp"

namespace fabricsim {

/// `type: graph` with `from`.
extern const FabricType imported_type;

/// A file's cabling, joined to a kind of node.
struct ImportedCluster {
  /// Its hosts are those of the nodes, in order, each with a port for each NIC, in order. Switches
  /// go by tier, and a link starts at its lower end.
  ClusterMap map;
  std::shared_ptr<const HostTable> names;
  std::vector<std::uint32_t> tier_of_switch;  ///< 0 for a leaf, 1 for a spine, 2 for a core
  std::vector<std::uint32_t> rail_of_nic;     ///< Of a host, as most are cabled
  Survey survey;
  // The commonest rates.
  Bandwidth usual_port_rate;
  std::array<Bandwidth, 2> usual_link_rates;  ///< By tier_of(); zero if links are pooled

  [[nodiscard]] std::uint32_t rails() const { return std::ranges::max(rail_of_nic) + 1; }
  [[nodiscard]] bool is_uplink(const ClusterMap::Link& link) const {
    return tier_of_switch[link.from] < tier_of_switch[link.to];
  }
  /// 0 if it touches a leaf, else 1.
  [[nodiscard]] std::uint32_t tier_of(const ClusterMap::Link& link) const {
    return std::min(tier_of_switch[link.from], 1U);
  }
  /// Each link as a duplex of its own, with only its rate set.
  [[nodiscard]] std::vector<Edge> edges() const;
  /// By switch: the number of the piece that it forms with links that end at or below `top_tier`.
  [[nodiscard]] std::vector<std::uint32_t> pieces(std::uint32_t top_tier) const;
  /// A pod is joined below the cores.
  [[nodiscard]] std::vector<std::uint32_t> pods_of_hosts() const;
};

struct ImportedSpec {
  std::vector<std::string> hosts;     ///< Those that have GPUs; if empty, all with enough adapters
  std::vector<std::string> adapters;  ///< Of a host's NICs, in order; may be empty
  bool pxn = false;
  bool repaired = false;
  Warnings warnings;  ///< On how the scenario and the file fit together
  std::shared_ptr<const ImportedCluster> cluster;
};

/// Throws KeyError for a field within `fabric`.
[[nodiscard]] ImportedCluster join_nodes(ClusterMap map, const ImportedSpec& spec,
                                         const NodeSpec& node);

// The steps of that.

/// Leaves each host with `nics` ports, in the order of its NICs, and returns the rail of each NIC.
[[nodiscard]] std::vector<std::uint32_t> find_rails(ClusterMap& map, std::uint32_t nics,
                                                    const std::vector<std::string>& adapters);
/// Adds the missing and slow cables and miswired rails to the survey; or mends them.
void audit_cabling(ImportedCluster& cluster, bool repair);

/// By NIC.
[[nodiscard]] inline std::vector<std::uint32_t> leaves_of(const ClusterMap::Host& host) {
  return mapped(host.ports, &ClusterMap::Port::leaf);
}

/// Numbers the distinct values from 0, as they first appear.
template <class Value>
[[nodiscard]] std::vector<std::uint32_t> numbered(const std::vector<Value>& values) {
  std::map<Value, std::uint32_t> numbers;
  return mapped(values, [&](const Value& value) {
    return numbers.try_emplace(value, numbers.size()).first->second;
  });
}

/// The most frequent, and of those the greatest. There must be one.
template <class Value>
[[nodiscard]] Value commonest(const std::vector<Value>& values) {
  std::map<Value, std::size_t, std::greater<>> counts;
  for (const Value& value : values) ++counts[value];
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

}  // namespace fabricsim
