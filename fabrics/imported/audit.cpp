#include <algorithm>
#include <array>
#include <set>

#include <fmt/core.h>

#include "core/format.hpp"
#include "core/lists.hpp"
#include "fabrics/imported/cluster.hpp"
#include "fabrics/routing/shortest_paths.hpp"

namespace fabricsim {
namespace {

/// The higher of the middle two. There must be one.
std::uint32_t median_count(std::vector<std::uint32_t> counts) {
  const auto middle = counts.begin() + std::ssize(counts) / 2;
  std::ranges::nth_element(counts, middle);
  return *middle;
}

/// A file has no plan to check against, so each part is held against its like.
class CablingAudit {
 public:
  CablingAudit(ImportedCluster& cluster, bool repair)
      : cluster_(cluster),
        map_(cluster.map),
        repair_(repair),
        uplinks_(map_.switches.size()),
        below_(map_.switches.size()),
        cables_down_(map_.switches.size()),
        up_rates_(map_.switches.size()) {
    drop_loops();
    std::array<std::vector<Bandwidth>, 2> rates;
    for (const ClusterMap::Link& link : map_.links) {
      rates.at(cluster.tier_of(link)).push_back(link.rate);
      if (!cluster.is_uplink(link)) continue;
      ++uplinks_[link.from][link.to];
      ++below_[link.to][link.from];
      ++cables_down_[link.to];
      up_rates_[link.from] += link.rate;
    }
    for (std::size_t tier = 0; tier < rates.size(); ++tier) {
      if (!rates[tier].empty()) cluster.usual_link_rates[tier] = commonest(rates[tier]);
    }
    for (const ClusterMap::Host& host : map_.hosts) {
      for (const ClusterMap::Port& port : host.ports) ++cables_down_[port.leaf];
    }
  }

  /// A switch that has fewer uplinks than its peers, to the switches that they reach and it does
  /// not.
  void find_missing_cables() {
    for (std::uint32_t at = 0; at < uplinks_.size(); ++at) {
      const std::vector<std::uint32_t> peers = peers_of(at);
      if (peers.empty()) continue;
      const std::uint32_t usual =
          median_count(mapped(peers, [&](std::uint32_t peer) { return uplink_count(peer); }));
      if (uplink_count(at) >= usual) continue;
      const Bandwidth rate = cluster_.usual_link_rates[cluster_.tier_of_switch[at]];
      const std::vector<std::uint32_t> ends = ends_lacking(at, peers, usual - uplink_count(at));
      for (const std::uint32_t end : repair_ ? ends : std::vector<std::uint32_t>()) {
        map_.links.push_back({at, end, rate});
      }
      const Bandwidth lost = rate * (usual - uplink_count(at));
      const std::string names = joined(std::set(ends.begin(), ends.end()), ", ",
                                       [&](auto end) { return map_.switches[end]; });
      add({"missing-cable", map_.switches[at],
           fmt::format("has {} uplinks, and its peers {}{}", uplink_count(at), usual,
                       ends.empty() ? "" : "; look towards " + names),
           fmt::format("{:.3g}% of its uplink rate", 100 * (lost / (lost + up_rates_[at]))), lost});
    }
  }

  /// Those below the commonest rate of their tier.
  void find_slow_cables() {
    const Bandwidth usual = cluster_.usual_port_rate;
    for (ClusterMap::Host& host : map_.hosts) {
      for (ClusterMap::Port& port : host.ports) {
        if (port.rate < usual) add_slow(host.name + "/" + port.adapter, port.rate, usual, true);
      }
    }
    for (ClusterMap::Link& link : map_.links) {
      const Bandwidth like = cluster_.usual_link_rates[cluster_.tier_of(link)];
      if (link.rate < like) add_slow(map_.name_of(link), link.rate, like, true);
    }
    for (ClusterMap::Port& port : map_.other_ports) {
      if (port.rate < usual) add_slow(port.adapter, port.rate, usual, false);
    }
  }

  /// A NIC on a leaf that mostly serves another rail.
  void find_miswired_rails() {
    if (cluster_.rails() == 1) return;
    const std::vector<std::uint32_t>& rail_of_nic = cluster_.rail_of_nic;
    std::vector<std::vector<std::uint32_t>> rails_on(map_.switches.size());
    std::vector<std::vector<std::uint32_t>> hosts_on(map_.switches.size());
    for (std::uint32_t host = 0; host < map_.hosts.size(); ++host) {
      for (std::size_t nic = 0; nic < rail_of_nic.size(); ++nic) {
        rails_on[map_.hosts[host].ports[nic].leaf].push_back(rail_of_nic[nic]);
        hosts_on[map_.hosts[host].ports[nic].leaf].push_back(host);
      }
    }
    const std::vector<std::uint32_t> rail_of_leaf =
        mapped(rails_on, [](const auto& rails) { return rails.empty() ? 0 : commonest(rails); });
    ShortestPaths paths(static_cast<std::uint32_t>(map_.switches.size()), cluster_.edges());
    for (ClusterMap::Host& host : map_.hosts) {
      for (std::size_t nic = 0; nic < rail_of_nic.size(); ++nic) {
        ClusterMap::Port& port = host.ports[nic];
        if (rail_of_leaf[port.leaf] == rail_of_nic[nic]) continue;
        std::vector<std::uint32_t> leaves;  // That its neighbours have for this NIC
        for (const ClusterMap::Port& any : host.ports) {
          for (const std::uint32_t neighbour : hosts_on[any.leaf]) {
            const std::uint32_t leaf = map_.hosts[neighbour].ports[nic].leaf;
            if (rail_of_leaf[leaf] == rail_of_nic[nic]) leaves.push_back(leaf);
          }
        }
        if (!leaves.empty()) add_miswired(host.name, port, commonest(leaves), paths);
      }
    }
  }

 private:
  void add(CablingFault fault) {
    if (!repair_) cluster_.survey.faults.push_back(std::move(fault));
  }

  void drop_loops() {
    const auto is_loop = [](const ClusterMap::Link& link) { return link.from == link.to; };
    for (const ClusterMap::Link& link : map_.links) {
      if (!is_loop(link)) continue;
      add({"loop", map_.name_of(link),
           fmt::format("leads to port {} of the same switch", link.to_port), "two ports"});
    }
    std::erase_if(map_.links, is_loop);
  }

  [[nodiscard]] std::uint32_t uplink_count(std::uint32_t at) const {
    return sum_of(uplinks_[at], [](const auto& to) { return to.second; });
  }

  /// The switches that share half of its uplinks. One with over twice as many counts only if it
  /// serves no more below, since a leaf for a few hosts may be meant to have few.
  [[nodiscard]] std::vector<std::uint32_t> peers_of(std::uint32_t at) const {
    std::map<std::uint32_t, std::uint32_t> shared;
    for (const auto& [above, own] : uplinks_[at]) {
      for (const auto& [other, count] : below_[above]) shared[other] += std::min(own, count);
    }
    const std::uint32_t own = uplink_count(at);
    std::vector<std::uint32_t> peers;
    for (const auto& [other, count] : shared) {
      const bool alike =
          2 * count >= uplink_count(other) || cables_down_[at] >= std::max(cables_down_[other], 1U);
      if (other != at && 2 * count >= own && alike) peers.push_back(other);
    }
    return peers;
  }

  /// The far end of each cable that most peers have and `at` does not, up to `most`.
  [[nodiscard]] std::vector<std::uint32_t> ends_lacking(std::uint32_t at,
                                                        const std::vector<std::uint32_t>& peers,
                                                        std::size_t most) const {
    std::set<std::uint32_t> uppers;
    for (const std::uint32_t peer : peers) {
      for (const auto& [above, count] : uplinks_[peer]) uppers.insert(above);
    }
    std::vector<std::uint32_t> ends;
    for (const std::uint32_t above : uppers) {
      const auto cables = [&](std::uint32_t from) {
        return uplinks_[from].contains(above) ? uplinks_[from].at(above) : 0;
      };
      const std::uint32_t usual = median_count(mapped(peers, cables));
      if (usual > cables(at)) ends.insert(ends.end(), usual - cables(at), above);
    }
    ends.resize(std::min(most, ends.size()));
    return ends;
  }

  void add_slow(const std::string& part, Bandwidth& rate, Bandwidth usual, bool is_used) {
    add({"slow-cable", part,
         fmt::format("runs at {:g}G, and most at {:g}G", rate / 1_Gbps, usual / 1_Gbps),
         is_used ? fmt::format("a ring over it loses up to {:.3g}% of its rate",
                               100 * (1 - rate / usual))
                 : "nothing, since no node uses it",
         is_used ? usual - rate : Bandwidth()});
    if (repair_) rate = usual;
  }

  void add_miswired(const std::string& host, ClusterMap::Port& port, std::uint32_t leaf,
                    ShortestPaths& paths) {
    Route route;
    RouteWriter out(route);
    const bool reaches = paths.add_hashed(port.leaf, leaf, 0, out);
    add({"miswired-rail", host + "/" + port.adapter,
         fmt::format("is on {}, and its rail on {}", map_.switches[port.leaf], map_.switches[leaf]),
         reaches
             ? fmt::format("its rail's traffic takes uplinks, through {} switches in place of one",
                           route.links.size() + 1)
             : "it cannot reach its rail",
         port.rate});
    if (repair_) port.leaf = leaf;
  }

  ImportedCluster& cluster_;
  ClusterMap& map_;
  bool repair_;
  /// By switch: the cables to each switch above it, and to each below.
  std::vector<std::map<std::uint32_t, std::uint32_t>> uplinks_;
  std::vector<std::map<std::uint32_t, std::uint32_t>> below_;
  std::vector<std::uint32_t> cables_down_;  ///< To nodes and to switches
  std::vector<Bandwidth> up_rates_;
};

}  // namespace

void audit_cabling(ImportedCluster& cluster, bool repair) {
  CablingAudit audit(cluster, repair);
  audit.find_miswired_rails();
  audit.find_slow_cables();
  audit.find_missing_cables();
  // A network keeps each tier's links together.
  std::ranges::stable_sort(cluster.map.links, {}, &ClusterMap::Link::from);

  const auto faults = std::ranges::count_if(
      cluster.survey.faults, [](const CablingFault& fault) { return fault.lost > Bandwidth(); });
  if (faults == 0 || repair) return;
  cluster.map.warnings.push_back(
      {"cabling-faults",
       fmt::format("cables are missing, slow or on the wrong rail in {} place{}, which `inspect` "
                   "lists, and are simulated so; compare with fabric.repaired: true",
                   grouped(faults), faults > 1 ? "s" : "")});
}

}  // namespace fabricsim
