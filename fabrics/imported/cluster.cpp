#include "fabrics/imported/cluster.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/connected_components.hpp>
#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/format.hpp"
#include "core/host_list.hpp"
#include "core/lists.hpp"

namespace fabricsim {
namespace {

/// Decides which of a file's hosts make up the nodes.
class HostChoice {
 public:
  HostChoice(ClusterMap& map, const NodeSpec& node)
      : map_(map),
        gpus_(node.host_gpus()),
        trays_(node.gpus / gpus_),
        nics_(node.nic_count() / trays_),
        index_(mapped(map.hosts, &ClusterMap::Host::name)),
        why_not_(map.hosts.size(), "fabric.hosts does not list it"),
        usual_ports_(commonest(mapped(map.hosts, [](auto& host) { return host.ports.size(); }))) {}

  /// A rack is taken whole or not at all.
  void choose(const std::vector<std::string>& listed, Survey& survey) {
    for (const std::vector<std::uint32_t>& group : groups(listed)) {
      std::string rack_problem;
      if (group.size() != trays_) {
        rack_problem =
            fmt::format("its block has {} hosts, and a node has {} trays", group.size(), trays_);
      }
      for (const std::uint32_t host : group) {
        why_not_[host] = problem_of(map_.hosts[host], survey);
        if (!why_not_[host].empty()) rack_problem = "its rack lacks " + map_.hosts[host].name;
      }
      if (rack_problem.empty()) chosen_.insert(chosen_.end(), group.begin(), group.end());
      for (const std::uint32_t host : group) {
        if (why_not_[host].empty()) why_not_[host] = rack_problem;
        if (!rack_problem.empty()) unfit_.push_back(host);
      }
    }
    if (chosen_.empty()) refuse_all();
    if (unfit_.empty()) return;
    map_.warnings.push_back(
        {"hosts-left-out",
         fmt::format("of the file's {} hosts, {} cannot be simulated, such as {}, since {}",
                     grouped(map_.hosts.size()), grouped(unfit_.size()), map_.hosts[unfit_[0]].name,
                     why_not_[unfit_[0]])});
  }

  /// Leaves the map with only the chosen hosts, and returns why each of the rest is left out.
  std::vector<std::string> apply(Survey& survey) {
    std::vector<std::string> causes;
    const std::vector<ClusterMap::Host> all = std::move(map_.hosts);
    map_.hosts = mapped(chosen_, [&](std::uint32_t host) { return all[host]; });
    for (std::size_t host = 0; host < all.size(); ++host) {
      if (why_not_[host].empty()) continue;
      survey.left_out.push_back(all[host].name);
      causes.push_back(why_not_[host]);
      for (const auto& [adapter, leaf, rate] : all[host].ports) {
        map_.other_ports.push_back({all[host].name + "/" + adapter, leaf, rate});
      }
    }
    return causes;
  }

  [[nodiscard]] std::uint32_t nics() const { return nics_; }

 private:
  /// The hosts that would make each node.
  [[nodiscard]] std::vector<std::vector<std::uint32_t>> groups(
      const std::vector<std::string>& listed) const {
    const auto find = [&](const std::string& name) {
      try {
        return index_.at(name);
      } catch (const InputError& error) {
        throw KeyError("hosts", error.problem(), error.hint());
      }
    };
    if (listed.empty() && trays_ > 1) {
      if (!map_.blocks.empty())
        return mapped(map_.blocks, [&](const auto& block) { return mapped(block, find); });
      throw KeyError("hosts", "missing, and the file does not say which hosts share a rack",
                     fmt::format("list them rack by rack, {} to each", trays_));
    }
    if (listed.size() % trays_ != 0) {
      throw KeyError("hosts", fmt::format("{} hosts do not make whole racks of {} trays",
                                          grouped(listed.size()), trays_));
    }
    std::vector<std::vector<std::uint32_t>> all;
    std::set<std::uint32_t> seen;
    for (const std::string& name : listed.empty() ? index_.names() : listed) {
      if (seen.size() % trays_ == 0) all.emplace_back();
      all.back().push_back(find(name));
      if (!seen.insert(all.back().back()).second) {
        throw KeyError("hosts", plain_name(name) + " is listed twice", "list each host once");
      }
    }
    return all;
  }

  /// Empty if it can be simulated. With under half the adapters, it is another kind of host.
  std::string problem_of(const ClusterMap::Host& host, Survey& survey) const {
    const std::size_t ports = host.ports.size();
    std::set<std::string> names;
    for (const ClusterMap::Port& port : host.ports) names.insert(port.adapter);
    if (ports > usual_ports_ && ports > nics_ && names.size() < ports) {
      return "several machines seem to share its name";
    }
    if (ports >= nics_) return "";
    const std::string count = fmt::format("has {} of a node's {} adapters", ports, nics_);
    if (2 * ports >= nics_) {
      survey.faults.push_back({"missing-cable", host.name, count,
                               fmt::format("its {} GPUs are left out", gpus_ * trays_),
                               host.ports[0].rate * nics_ * trays_});
    }
    return "it " + count;
  }

  [[noreturn]] void refuse_all() const {
    throw KeyError("from",
                   fmt::format("no host can be simulated: {} cannot, since {}",
                               map_.hosts[unfit_[0]].name, why_not_[unfit_[0]]),
                   usual_ports_ < nics_
                       ? fmt::format("most have {}, so set node.nics.count: {}", usual_ports_,
                                     usual_ports_ * trays_)
                       : "set node.gpus and node.gpus_per_host, or list the racks in fabric.hosts");
  }

  ClusterMap& map_;
  std::uint32_t gpus_;  ///< Of a host
  std::uint32_t trays_;
  std::uint32_t nics_;  ///< Of a host
  HostIndex index_;
  std::vector<std::string> why_not_;  ///< By host; empty for those chosen
  std::size_t usual_ports_;
  std::vector<std::uint32_t> chosen_;
  std::vector<std::uint32_t> unfit_;
};

/// The nodes' leaves are tier 0, the switches next to a leaf 1, and the rest 2.
std::vector<std::uint32_t> tiers_of_switches(const ClusterMap& map) {
  std::vector<std::uint32_t> tiers(map.switches.size(), 2);
  const auto mark_spines = [&] {
    for (const ClusterMap::Link& link : map.links) {
      if (tiers[link.from] == 0) tiers[link.to] = std::min(tiers[link.to], 1U);
      if (tiers[link.to] == 0) tiers[link.from] = std::min(tiers[link.from], 1U);
    }
  };
  for (const ClusterMap::Host& host : map.hosts) {
    for (const ClusterMap::Port& port : host.ports) tiers[port.leaf] = 0;
  }
  mark_spines();
  // Other hosts have leaves too, but a subnet manager or two on a core does not make it one.
  constexpr double most_links_per_adapter = 4;
  std::vector<double> room(tiers.size());
  for (const ClusterMap::Port& port : map.other_ports) room[port.leaf] += most_links_per_adapter;
  for (const ClusterMap::Link& link : map.links) --room[link.from], --room[link.to];
  for (std::size_t at = 0; at < tiers.size(); ++at) {
    if (tiers[at] == 2 && room[at] >= 0) tiers[at] = 0;
  }
  mark_spines();
  return tiers;
}

/// By tier and name, so that the order of a file's lines changes no route.
void sort_switches(ImportedCluster& cluster) {
  ClusterMap& map = cluster.map;
  const std::vector<std::uint32_t> tiers = tiers_of_switches(map);
  std::vector<std::uint32_t> order(tiers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::uint32_t a, std::uint32_t b) {
    return tiers[a] != tiers[b] ? tiers[a] < tiers[b]
                                : natural_less(map.switches[a], map.switches[b]);
  });
  std::vector<std::uint32_t> place(order.size());
  for (std::uint32_t index = 0; index < order.size(); ++index) place[order[index]] = index;
  map.switches = mapped(order, [&](std::uint32_t at) { return map.switches[at]; });
  cluster.tier_of_switch = mapped(order, [&](std::uint32_t at) { return tiers[at]; });
  for (ClusterMap::Host& host : map.hosts) {
    for (ClusterMap::Port& port : host.ports) port.leaf = place[port.leaf];
  }
  for (ClusterMap::Port& port : map.other_ports) port.leaf = place[port.leaf];
  for (ClusterMap::Link& link : map.links) {
    link = {place[link.from], place[link.to], link.rate, link.from_port, link.to_port};
    if (std::tie(link.to, link.to_port) < std::tie(link.from, link.from_port)) {
      link = {link.to, link.from, link.rate, link.to_port, link.from_port};
    }
  }
  std::ranges::sort(map.links, {}, [](const ClusterMap::Link& link) {
    return std::tuple(link.from, link.from_port, link.to);
  });
}

/// Pod by pod and leaf by leaf, as the nodes of a Clos are, so that a packed job is packed.
void sort_by_cabling(ImportedCluster& cluster) {
  std::vector<ClusterMap::Host>& hosts = cluster.map.hosts;
  const std::vector<std::uint32_t> pods = cluster.pods_of_hosts();
  const std::vector<std::uint32_t> segments =
      numbered(mapped(hosts, [](const auto& host) { return std::ranges::min(leaves_of(host)); }));
  std::vector<std::size_t> order(hosts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](std::size_t at) { return std::pair(pods[at], segments[at]); });
  hosts = mapped(order, [&](std::size_t at) { return hosts[at]; });
}

Bandwidth commonest_port_rate(const ClusterMap& map) {
  std::vector<Bandwidth> rates;
  for (const ClusterMap::Host& host : map.hosts) {
    for (const ClusterMap::Port& port : host.ports) rates.push_back(port.rate);
  }
  return commonest(rates);
}

HostTable host_table(const ImportedCluster& cluster, std::vector<std::string> why_left_out) {
  std::vector<std::string> names = mapped(cluster.map.hosts, &ClusterMap::Host::name);
  names.insert(names.end(), cluster.survey.left_out.begin(), cluster.survey.left_out.end());
  HostTable table{HostIndex(std::move(names)), std::move(why_left_out)};
  for (const ClusterMap::Host& host : cluster.map.hosts) {
    for (const ClusterMap::Port& port : host.ports) table.adapters.push_back(port.adapter);
  }
  return table;
}

}  // namespace

std::vector<Edge> ImportedCluster::edges() const {
  std::vector<Edge> all;
  all.reserve(map.links.size());
  for (const ClusterMap::Link& link : map.links) {
    all.push_back({link.from, link.to, {static_cast<DuplexId>(all.size())}, {link.rate}});
  }
  return all;
}

std::vector<std::uint32_t> ImportedCluster::pieces(std::uint32_t top_tier) const {
  boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS> graph(map.switches.size());
  for (const ClusterMap::Link& link : map.links) {
    if (tier_of_switch[link.to] <= top_tier) boost::add_edge(link.from, link.to, graph);
  }
  std::vector<std::uint32_t> numbers(map.switches.size());
  boost::connected_components(graph, numbers.data());
  return numbers;
}

std::vector<std::uint32_t> ImportedCluster::pods_of_hosts() const {
  const std::vector<std::uint32_t> pods = pieces(1);
  return numbered(
      mapped(map.hosts, [&](const auto& host) { return pods[std::ranges::min(leaves_of(host))]; }));
}

ImportedCluster join_nodes(ClusterMap map, const ImportedSpec& spec, const NodeSpec& node) {
  std::ranges::sort(map.hosts, natural_less, &ClusterMap::Host::name);
  ImportedCluster cluster{.survey = {map.hosts.size(), map.switch_count, map.cable_count}};
  HostChoice choice(map, node);
  choice.choose(spec.hosts, cluster.survey);
  std::vector<std::string> why_left_out = choice.apply(cluster.survey);
  cluster.rail_of_nic = find_rails(map, choice.nics(), spec.adapters);
  cluster.usual_port_rate = commonest_port_rate(map);
  cluster.map = std::move(map);
  sort_switches(cluster);
  if (spec.hosts.empty() && node.host_gpus() == node.gpus) sort_by_cabling(cluster);
  cluster.names = std::make_shared<HostTable>(host_table(cluster, std::move(why_left_out)));
  if (!cluster.map.pooled) audit_cabling(cluster, spec.repaired);
  return cluster;
}

}  // namespace fabricsim
