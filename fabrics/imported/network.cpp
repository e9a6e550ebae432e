#include "fabrics/node/network.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "fabrics/imported/cluster.hpp"

namespace fabricsim {
namespace {

/// "whole" for "whole@part".
std::string_view whole_of(std::string_view name) { return name.substr(0, name.find('@')); }

class ImportedPaths final : public PathFinder {
 public:
  /// The first `ends` switches forward only where no other path is left.
  ImportedPaths(const Network& network, const Health& health, std::uint32_t ends, bool pooled)
      : PathFinder(network, health),
        paths_(network.switch_count(), network.edges(), health, ends, /*by_rate=*/true),
        spreads_(pooled || network.access().sprayed) {}

  double add_path(SwitchId from, SwitchId to, std::uint64_t hash, FlowCounts flows,
                  RouteWriter& out) override {
    const bool found = spreads_ ? paths_.add_spread(from, to, out)
                       : network_.access().adaptive
                           ? paths_.add_least_crowded(from, to, hash, flows, out)
                           : paths_.add_hashed(from, to, hash, out);
    return found ? 1 : add_detour(from, to, hash, out);
  }

 private:
  ShortestPaths paths_;
  bool spreads_;
};

class ImportedNetwork final : public Network {
 public:
  explicit ImportedNetwork(const FabricSpec& spec)
      : cluster_(spec.as<ImportedSpec>().cluster),
        map_(cluster_->map),
        port_rate_(spec.link.bandwidth),
        warnings_(spec.as<ImportedSpec>().warnings) {
    const std::uint32_t trays = spec.node.gpus / spec.node.host_gpus();
    if (std::size_t{spec.nodes} * trays != map_.hosts.size()) {
      throw KeyError("from", fmt::format("the file makes {} nodes", map_.hosts.size() / trays));
    }
    check_gpu_count("from", 1.0 * spec.nodes * spec.node.gpus);
    add_switches(spec);
    add_warnings(warnings_, map_.warnings);
    plug_in(spec, trays);
    if (!spec.routing && !map_.pooled && has_choice_of_paths()) {
      warnings_.push_back({"assumed-routing",
                           "the file has no routing tables, so paths are hashed; a subnet "
                           "manager's tables or adaptive routing may collide less, so set "
                           "fabric.routing to ecmp, adaptive or spray"});
    }
  }

  [[nodiscard]] std::string switch_name(SwitchId id) const override { return map_.switches[id]; }
  [[nodiscard]] std::string name(DuplexId duplex) const override {
    return map_.name_of(map_.links[duplex]);
  }
  [[nodiscard]] std::optional<Bandwidth> own_rate(DuplexId duplex) const override {
    return map_.links[duplex].rate;
  }

  /// A whole's name stands for all its parts.
  [[nodiscard]] std::vector<SwitchId> find_switches(std::string_view name) const override {
    std::vector<SwitchId> found;
    const std::string wanted = lower_case(name);
    for (SwitchId id = 0; id < map_.switches.size(); ++id) {
      if (map_.switches[id] == name) return {id};
      const std::string own = lower_case(map_.switches[id]);
      if (own == wanted || whole_of(own) == wanted) found.push_back(id);
    }
    return found;
  }

  /// "a/port7" is the cable in that port, and "a/b" all cables between two switches.
  [[nodiscard]] std::optional<std::vector<Cable>> find_link(std::string_view name) const override {
    const std::size_t slash = name.find('/');
    if (slash == name.npos) return std::nullopt;
    const std::vector<SwitchId> near = find_switches(name.substr(0, slash));
    const std::vector<SwitchId> far = find_switches(name.substr(slash + 1));
    const auto port = match_name(name.substr(slash + 1), "port#");
    const auto is_meant = [&](SwitchId from, std::uint32_t number, SwitchId to) {
      return std::ranges::binary_search(near, from) &&
             (port ? number > 0 && number == port->front() : std::ranges::binary_search(far, to));
    };
    std::vector<Cable> cables;
    for (DuplexId duplex = 0; duplex < map_.links.size(); ++duplex) {
      const auto& [from, to, rate, from_port, to_port] = map_.links[duplex];
      if (is_meant(from, from_port, to) || is_meant(to, to_port, from)) cables.push_back({duplex});
    }
    return cables.empty() ? std::nullopt : std::optional(cables);
  }

  [[nodiscard]] std::string link_forms() const override {
    return map_.links.empty() ? "" : ", " + name(0);
  }

  [[nodiscard]] std::vector<Edge> edges() const override {
    std::vector<Edge> all = cluster_->edges();
    for (Edge& edge : all) {
      const LinkSpec& like = tiers_[edge.cable.duplex < tiers_[0].duplexes ? 0 : 1].link;
      edge.link = {edge.link.bandwidth, like.latency, like.efficiency};
    }
    return all;
  }

  /// Every cable of the file is counted, with its two ends' ports, whether or not a node uses it.
  /// One that runs slow cost as much as the others.
  void count(Inventory& inventory) const override {
    inventory.link_tiers.clear();
    inventory.rails = cluster_->rails();
    inventory.pods = std::ranges::max(access_.node_pods) + 1;
    for (const Layer& layer : layers_)
      inventory.switch_tiers.push_back({layer.name, layer.switches});
    const auto add = [&](const std::string& tier, Bandwidth rate, std::uint64_t cables,
                         std::initializer_list<SwitchId> ends, bool in_chassis) {
      auto& tiers = inventory.link_tiers;
      auto same = std::ranges::find_if(
          tiers, [&](const LinkTier& each) { return each.name == tier && each.bandwidth == rate; });
      if (same == tiers.end()) same = tiers.insert(same, {.name = tier, .bandwidth = rate});
      same->links += cables;
      same->long_links += in_chassis ? 0 : cables;
      for (const SwitchId end : ends) {
        inventory.switch_tiers[cluster_->tier_of_switch[end]].ports += cables;
        inventory.port_capacity += rate * static_cast<double>(cables);
      }
    };
    const auto add_port = [&](SwitchId leaf, Bandwidth rate) {
      add("host", std::max(rate, cluster_->usual_port_rate), 1, {leaf}, false);
    };
    const auto cables_for = [&](Bandwidth pool) {
      return static_cast<std::uint64_t>(std::ceil(pool / port_rate_ - 1e-9));
    };
    std::vector<Bandwidth> down(switch_count());
    std::vector<Bandwidth> up(switch_count());
    for (std::size_t port = 0; port < access_.leaves.size(); ++port) {
      add_port(access_.leaves[port], access_.port_rates[port]);
      down[access_.leaves[port]] += access_.port_rates[port];
    }
    for (const auto& port : map_.other_ports) add_port(port.leaf, port.rate);
    std::vector<Bandwidth> pools(switch_count());  // Of each switch's links so far
    for (const ClusterMap::Link& link : map_.links) {
      const std::uint32_t tier = cluster_->tier_of(link);
      const std::uint64_t cables =
          cables_for(pools[link.from] + link.rate) - cables_for(pools[link.from]);
      pools[link.from] += link.rate;
      add(tiers_[tier].name,
          map_.pooled ? port_rate_ : std::max(link.rate, cluster_->usual_link_rates[tier]),
          map_.pooled ? cables : 1, {link.from, link.to},
          whole_of(map_.switches[link.from]) == whole_of(map_.switches[link.to]));
      if (!cluster_->is_uplink(link)) continue;
      up[link.from] += link.rate;
      if (down[link.from] > Bandwidth()) down[link.to] += link.rate;
    }
    for (SwitchId id = 0; id < switch_count(); ++id) {
      if (up[id] == Bandwidth() || down[id] == Bandwidth()) continue;
      SwitchTier& tier = inventory.switch_tiers[cluster_->tier_of_switch[id]];
      tier.oversubscription = std::max(tier.oversubscription.value_or(0), down[id] / up[id]);
    }
  }

  [[nodiscard]] Bandwidth bisection(const std::vector<Halves>& halves) const override {
    return narrowest_cut(switch_count(), edges(), halves);
  }

  /// Between the nodes' leaves that reach each other.
  [[nodiscard]] std::uint32_t diameter() const override {
    std::vector<SwitchId> order(switch_count());
    std::vector<bool> has_nodes(switch_count());
    for (const SwitchId leaf : access_.leaves) has_nodes[leaf] = true;
    const auto ends =
        static_cast<std::uint32_t>(std::count(has_nodes.begin(), has_nodes.end(), true));
    for (SwitchId id = 0, first = 0, rest = ends; id < switch_count(); ++id) {
      order[id] = has_nodes[id] ? first++ : rest++;
    }
    std::vector<Edge> all = edges();
    for (Edge& edge : all) edge = {order[edge.from], order[edge.to], edge.cable, edge.link};
    return ShortestPaths(switch_count(), all).diameter(ends) + 1;
  }

  /// As under up/down routing, a path passes through no leaf, unless leaves link to each other.
  [[nodiscard]] std::unique_ptr<PathFinder> make_paths(const Health& health) const override {
    const std::uint32_t leaves = layers_[0].switches;
    const bool layered =
        std::ranges::all_of(map_.links, [&](const auto& link) { return link.to >= leaves; });
    return std::make_unique<ImportedPaths>(*this, health, layered ? leaves : 0, map_.pooled);
  }

  [[nodiscard]] Warnings warnings() const override { return warnings_; }

 private:
  void add_switches(const FabricSpec& spec) {
    constexpr std::array layer_names{"leaf", "spine", "core"};
    constexpr std::array tier_names{"leaf_spine", "spine_core"};
    for (const std::uint32_t tier : cluster_->tier_of_switch) {
      while (layers_.size() <= tier) layers_.push_back({layer_names.at(layers_.size())});
      ++layers_[tier].switches;
    }
    for (const ClusterMap::Link& link : map_.links) {
      while (tiers_.size() <= cluster_->tier_of(link)) {
        const char* const name = tier_names.at(tiers_.size());
        tiers_.push_back({name, 0, spec.link_of(name)});
      }
      ++tiers_[cluster_->tier_of(link)].duplexes;
    }
  }

  void plug_in(const FabricSpec& spec, std::uint32_t trays) {
    const auto nics = static_cast<std::uint32_t>(cluster_->rail_of_nic.size());
    access_ = {.port_link = spec.node.nic_link.value_or(spec.link),
               .rails = cluster_->rails(),
               .sprayed = spec.chosen_routing() == Routing::spray,
               .adaptive = spec.chosen_routing() == Routing::adaptive,
               .hosts_per_node = trays,
               .nics_per_host = nics,
               .hosts = cluster_->names};
    for (std::uint32_t nic = 0; nic < nics; ++nic) {
      // Access knows only rails of consecutive NICs.
      if (access_.rail_of(nic) != cluster_->rail_of_nic[nic]) access_.rails = nics;
    }
    const std::vector<SwitchId> networks = cluster_->pieces(2);
    for (const ClusterMap::Host& host : map_.hosts) {
      for (const ClusterMap::Port& port : host.ports) {
        access_.leaves.push_back(port.leaf);
        access_.port_rates.push_back(port.rate);
        if (networks[port.leaf] != networks[host.ports[0].leaf]) access_.rails_joined = false;
      }
    }
    access_.relay_across_rails = spec.as<ImportedSpec>().pxn || !access_.rails_joined;
    const std::vector<std::uint32_t> pods = cluster_->pods_of_hosts();
    // Routing takes the nodes of a segment to be cabled alike, NIC by NIC.
    const std::vector<std::uint32_t> segments = numbered(mapped(map_.hosts, leaves_of));
    for (std::size_t host = 0; host < map_.hosts.size(); host += trays) {
      access_.node_pods.push_back(pods[host]);
      access_.node_segments.push_back(segments[host]);
    }
    access_.hosts_per_segment = static_cast<std::uint32_t>(std::ranges::count(segments, 0));

    const auto network_of = [&](const ClusterMap::Host& host) {
      return networks[std::ranges::min(leaves_of(host))];
    };
    const auto apart = std::ranges::find_if(map_.hosts, [&](const auto& host) {
      return network_of(host) != network_of(map_.hosts[0]);
    });
    if (apart == map_.hosts.end()) return;
    warnings_.push_back(
        {"split-fabric",
         fmt::format("no switches join {} and {}, so a job on both is unreachable; choose one part "
                     "with fabric.hosts",
                     map_.hosts[0].name, apart->name)});
  }

  [[nodiscard]] bool has_choice_of_paths() const { return map_.links.size() >= switch_count(); }

  std::shared_ptr<const ImportedCluster> cluster_;
  const ClusterMap& map_;
  Bandwidth port_rate_;  ///< Of the cables that a pooled link stands for
  Warnings warnings_;
};

std::unique_ptr<Topology> make_imported(const FabricSpec& spec) {
  return attach_nodes(spec, std::make_unique<ImportedNetwork>(spec));
}

constexpr std::array imported_routings{Routing::ecmp, Routing::spray, Routing::adaptive};

}  // namespace

const FabricType imported_type{"graph", imported_routings, make_imported};

}  // namespace fabricsim
