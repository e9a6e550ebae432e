#include <algorithm>
#include <numeric>
#include <tuple>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/host_list.hpp"
#include "core/lists.hpp"
#include "core/names.hpp"
#include "fabrics/imported/cluster.hpp"

namespace fabricsim {
namespace {

/// Hosts whose adapters have the same names. One name is then one PCI slot, and so one GPU's NIC,
/// wherever its cable leads: that is what lets a swapped cable show.
struct Naming {
  std::vector<std::string> adapters;  ///< In the order of each host's ports
  std::vector<ClusterMap::Host*> hosts;
};

/// The commonest first. A host whose names do not tell its adapters apart stands alone.
std::vector<Naming> namings_of(ClusterMap& map) {
  std::vector<Naming> namings;
  std::map<std::vector<std::string>, std::size_t> known;
  for (ClusterMap::Host& host : map.hosts) {
    std::ranges::sort(host.ports, [&](const ClusterMap::Port& a, const ClusterMap::Port& b) {
      return a.adapter != b.adapter ? natural_less(a.adapter, b.adapter)
                                    : natural_less(map.switches[a.leaf], map.switches[b.leaf]);
    });
    std::vector<std::string> names = mapped(host.ports, &ClusterMap::Port::adapter);
    if (names[0].empty() || std::ranges::adjacent_find(names) != names.end()) {
      namings.push_back({std::vector<std::string>(names.size()), {&host}});
      continue;
    }
    const auto [entry, is_new] = known.try_emplace(names, namings.size());
    if (is_new) namings.push_back({std::move(names)});
    namings[entry->second].hosts.push_back(&host);
  }
  std::ranges::stable_sort(namings, std::greater(),
                           [](const Naming& naming) { return naming.hosts.size(); });
  return namings;
}

/// Indices into a host's ports, by NIC.
using PortOrder = std::vector<std::uint32_t>;
/// By leaf, then NIC: how many of the hosts settled so far are cabled so.
using LeafUse = std::vector<std::map<std::uint32_t, std::uint32_t>>;

/// Empty unless the hosts have all the adapters.
PortOrder stated_order(const Naming& naming, const std::vector<std::string>& adapters) {
  PortOrder order;
  for (const std::string& adapter : adapters) {
    const auto found = std::ranges::find(naming.adapters, plain_name(adapter));
    if (found == naming.adapters.end()) return {};
    order.push_back(static_cast<std::uint32_t>(found - naming.adapters.begin()));
  }
  return order;
}

/// By leaf: the rate of its links to other switches, for each of its adapters.
std::vector<Bandwidth> uplink_shares(const ClusterMap& map) {
  std::vector<Bandwidth> shares(map.switches.size());
  std::vector<double> adapters(shares.size());
  for (const ClusterMap::Link& link : map.links) {
    for (const std::uint32_t end : {link.from, link.to}) shares[end] += link.rate;
  }
  for (const ClusterMap::Host& host : map.hosts) {
    for (const ClusterMap::Port& port : host.ports) ++adapters[port.leaf];
  }
  for (std::size_t leaf = 0; leaf < shares.size(); ++leaf)
    shares[leaf] = shares[leaf] / std::max(adapters[leaf], 1.0);
  return shares;
}

/// Those on leaves that other hosts' NICs use, then the fastest, then those whose leaves are not
/// far thinner than the others, as storage's are, then the first by name.
PortOrder ports_to_use(const Naming& naming, std::uint32_t nics, const LeafUse& use,
                       const std::vector<Bandwidth>& shares) {
  std::vector<std::tuple<std::size_t, Bandwidth, Bandwidth>> merits(naming.adapters.size());
  Bandwidth best_share;
  for (const ClusterMap::Host* host : naming.hosts) {
    for (std::size_t port = 0; port < merits.size(); ++port) {
      const ClusterMap::Port& cable = host->ports[port];
      auto& [on_used_leaves, rate, share] = merits[port];
      on_used_leaves += use[cable.leaf].empty() ? 0 : 1;
      rate = std::max(rate, cable.rate);
      share = std::max(share, std::min(shares[cable.leaf], cable.rate));
      best_share = std::max(best_share, share);
    }
  }
  for (auto& [on_used_leaves, rate, share] : merits) share = std::min(share, best_share * 0.6);
  PortOrder ports(merits.size());
  std::iota(ports.begin(), ports.end(), 0);
  std::ranges::stable_sort(ports, std::greater(), [&](std::uint32_t port) { return merits[port]; });
  ports.resize(nics);
  std::ranges::sort(ports);
  return ports;
}

/// Each adapter becomes the NIC that its leaves mostly serve in other hosts; the rest go by name.
PortOrder cabled_order(const Naming& naming, const PortOrder& ports, const LeafUse& use) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::size_t> votes;  // By port and NIC
  for (const ClusterMap::Host* host : naming.hosts) {
    for (const std::uint32_t port : ports) {
      const auto& served = use[host->ports[port].leaf];
      std::uint32_t most = 0;
      for (const auto& [nic, count] : served) most = std::max(most, count);
      for (const auto& [nic, count] : served) {
        if (count == most) ++votes[{port, nic}];
      }
    }
  }
  std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs =
      mapped(votes, [](const auto& vote) { return vote.first; });
  std::ranges::stable_sort(pairs, std::greater(), [&](const auto& pair) { return votes[pair]; });

  constexpr std::uint32_t none = ~0U;
  PortOrder order(ports.size(), none);
  const auto is_free = [&](std::uint32_t port) { return std::ranges::count(order, port) == 0; };
  for (const auto& [port, nic] : pairs) {
    if (order[nic] == none && is_free(port)) order[nic] = port;
  }
  for (const std::uint32_t port : ports) {
    if (is_free(port)) *std::ranges::find(order, none) = port;
  }
  return order;
}

void keep_ports(ClusterMap::Host& host, const PortOrder& order, bool named, ClusterMap& map) {
  const std::vector<ClusterMap::Port> all = std::exchange(host.ports, {});
  for (const std::uint32_t port : order) {
    host.ports.push_back(all[port]);
    if (!named) host.ports.back().adapter = fmt::format("nic{}", host.ports.size() - 1);
  }
  for (std::uint32_t port = 0; port < all.size(); ++port) {
    if (std::ranges::count(order, port) > 0) continue;
    map.other_ports.push_back(
        {host.name + "/" + all[port].adapter, all[port].leaf, all[port].rate});
  }
}

/// NICs that share a leaf share a rail.
std::vector<std::uint32_t> rails_of(const ClusterMap::Host& host) {
  return numbered(leaves_of(host));
}

}  // namespace

std::vector<std::uint32_t> find_rails(ClusterMap& map, std::uint32_t nics,
                                      const std::vector<std::string>& adapters) {
  if (!adapters.empty() && adapters.size() != nics) {
    throw KeyError("adapters",
                   fmt::format("found {}, but a host has {} NICs", adapters.size(), nics),
                   "name one for each, or set node.nics.count");
  }
  std::vector<Naming> namings = namings_of(map);
  const auto is_stated = [&](const Naming& naming) {
    return !stated_order(naming, adapters).empty();
  };
  std::stable_partition(namings.begin(), namings.end(), is_stated);
  if (!adapters.empty() && !is_stated(namings[0])) {
    throw KeyError("adapters", "no host has all of these",
                   namings[0].hosts[0]->name + " has " + joined(namings[0].adapters, ", "));
  }
  LeafUse use(map.switches.size());
  const std::vector<Bandwidth> shares = uplink_shares(map);
  const ClusterMap::Host* with_more = nullptr;
  for (const Naming& naming : namings) {
    const PortOrder order =
        is_stated(naming) ? stated_order(naming, adapters)
                          : cabled_order(naming, ports_to_use(naming, nics, use, shares), use);
    if (with_more == nullptr && naming.adapters.size() > nics && !is_stated(naming)) {
      with_more = naming.hosts[0];
    }
    for (ClusterMap::Host* host : naming.hosts) {
      keep_ports(*host, order, !naming.adapters[0].empty(), map);
      for (std::uint32_t nic = 0; nic < nics; ++nic) ++use[host->ports[nic].leaf][nic];
    }
  }
  if (with_more != nullptr) {
    map.warnings.push_back(
        {"unused-adapters",
         fmt::format("some hosts have more adapters than the node has NICs, and the rest carry "
                     "nothing: {} uses {}; to choose, set fabric.adapters or node.nics.count",
                     with_more->name, joined(with_more->ports, ", ", &ClusterMap::Port::adapter))});
  }
  return commonest(mapped(map.hosts, rails_of));
}

}  // namespace fabricsim
