#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/lists.hpp"
#include "fabrics/node/layout.hpp"
#include "fabrics/routing/shortest_paths.hpp"
#include "fabrics/topology.hpp"

namespace fabricsim {

using SwitchId = std::uint32_t;

/// How nodes plug into a network, and how they use it.
struct Access {
  std::uint32_t sides = 1;  ///< Ports per NIC
  LinkSpec port_link;
  std::uint32_t breakout = 1;  ///< NIC ports on each physical port of a switch
  std::uint32_t rails = 1;
  bool relay_across_rails = false;
  bool rails_joined = true;   ///< The network has paths from one rail to another
  bool sides_joined = false;  ///< What leaves by one side of a NIC may arrive on either
  bool sprayed = false;
  bool evenly = false;    ///< Spraying takes no notice of the rate that a live link has left
  bool adaptive = false;  ///< Paths depend on the flows under way

  /// A host is what plugs in as a whole: a node, or one tray of a rack.
  std::uint32_t hosts_per_node = 1;
  std::uint32_t nics_per_host = 1;
  /// A segment is the consecutive hosts that share their switches.
  std::uint32_t hosts_per_segment = 1;
  std::uint32_t ports_per_switch = 1;   ///< Of one host
  std::uint32_t segment_stride = 1;     ///< SwitchIds from one segment to the next
  std::vector<SwitchId> first_segment;  ///< By NIC of the host × sides + side
  std::uint32_t spare_nodes_per_segment = 0;
  bool use_spares = false;
  std::uint32_t node_step = 1;             ///< See FabricShape
  std::uint32_t leaves_per_pod = 0;        ///< The same
  std::optional<Routing> folding_routing;  ///< See Fabric

  // Only in an imported fabric, whose cabling follows no rule. Its NICs have one side.
  std::shared_ptr<const HostTable> hosts;
  std::vector<SwitchId> leaves;       ///< By node, then NIC
  std::vector<Bandwidth> port_rates;  ///< The same; nominal
  std::vector<std::uint32_t> node_segments;
  std::vector<std::uint32_t> node_pods;

  [[nodiscard]] Bandwidth port_rate(std::uint32_t node, std::uint32_t nic) const {
    return hosts ? port_rates[node * hosts_per_node * nics_per_host + nic] : port_link.bandwidth;
  }
  /// Nominal: what that many hosts can send to one of their switches.
  [[nodiscard]] Bandwidth rate_into_switch(std::uint32_t senders) const {
    return port_link.bandwidth * ports_per_switch * senders;
  }
  // NICs are indexed within their node.
  [[nodiscard]] std::uint32_t rail_of(std::uint32_t nic) const {
    return nic % nics_per_host * rails / nics_per_host;
  }
  [[nodiscard]] std::uint32_t host_of(std::uint32_t node, std::uint32_t nic) const {
    return node * hosts_per_node + nic / nics_per_host;
  }
  [[nodiscard]] std::uint32_t segment_of(std::uint32_t node, std::uint32_t nic) const {
    return hosts ? node_segments[node] : host_of(node, nic) / hosts_per_segment;
  }
  [[nodiscard]] SwitchId switch_of(std::uint32_t node, std::uint32_t nic,
                                   std::uint32_t side) const {
    if (hosts) return leaves[node * hosts_per_node * nics_per_host + nic];
    // Routing calls this for every flow, and most nodes are one host.
    if (hosts_per_node == 1) {
      return node / hosts_per_segment * segment_stride + first_segment[nic * sides + side];
    }
    return segment_of(node, nic) * segment_stride +
           first_segment[nic % nics_per_host * sides + side];
  }
};

class PathFinder;

/// The switches that nodes plug into, and the links among them, whose DuplexIds start at 0.
class Network {
 public:
  /// A run of consecutive switches, named "leaf0", "leaf1" and so on.
  struct Layer {
    std::string name;
    std::uint32_t switches = 0;
  };

  /// A run of consecutive duplexes.
  struct Tier {
    std::string name;
    std::uint32_t duplexes = 0;
    LinkSpec link;
    std::uint32_t hops = 1;  ///< Its links on a shortest path that crosses it
  };

  virtual ~Network() = default;

  [[nodiscard]] const Access& access() const { return access_; }
  [[nodiscard]] const std::vector<Layer>& layers() const { return layers_; }
  [[nodiscard]] const std::vector<Tier>& tiers() const { return tiers_; }
  [[nodiscard]] std::uint32_t switch_count() const { return sum_of(layers_, &Layer::switches); }
  [[nodiscard]] std::uint32_t duplex_count() const { return sum_of(tiers_, &Tier::duplexes); }

  /// The cables in a duplex: more than one in a trunk.
  [[nodiscard]] virtual std::uint32_t strands(DuplexId /*duplex*/) const { return 1; }
  /// Nominal, where it is not that of the duplex's tier.
  [[nodiscard]] virtual std::optional<Bandwidth> own_rate(DuplexId /*duplex*/) const {
    return std::nullopt;
  }
  /// By default its layer's name and its number there.
  [[nodiscard]] virtual std::string switch_name(SwitchId id) const;
  /// None if the name has another form. Throws InputError if a number is out of range.
  [[nodiscard]] virtual std::vector<SwitchId> find_switches(std::string_view name) const;
  [[nodiscard]] virtual std::string name(DuplexId duplex) const = 0;
  /// That of the duplex, unless it is a trunk.
  [[nodiscard]] virtual std::string cable_name(const Cable& cable) const {
    return name(cable.duplex);
  }
  /// Nothing if the name has another form. Throws InputError if a number is out of range.
  [[nodiscard]] virtual std::optional<std::vector<Cable>> find_link(
      std::string_view name) const = 0;
  /// Examples of such names, each after a comma.
  [[nodiscard]] virtual std::string link_forms() const = 0;
  /// Every cable, between SwitchIds.
  [[nodiscard]] virtual std::vector<Edge> edges() const = 0;

  /// Adds the switches and the links among them.
  virtual void count(Inventory& inventory) const = 0;
  /// `halves` gives the rate of the hosts on each switch of the first layer.
  [[nodiscard]] virtual Bandwidth bisection(const std::vector<Halves>& halves) const = 0;
  [[nodiscard]] virtual std::uint32_t diameter() const = 0;
  [[nodiscard]] virtual Warnings warnings() const { return {}; }

  [[nodiscard]] virtual std::unique_ptr<PathFinder> make_paths(const Health& health) const = 0;

  /// Of the healthy fabric. GPUs may be swapped only with those of the same mark.
  [[nodiscard]] virtual std::optional<Symmetry> symmetry(const NodeLayout& /*nodes*/,
                                                         const std::vector<std::uint8_t>& /*marks*/,
                                                         std::span<const GpuId> /*gpus*/) const {
    return std::nullopt;
  }

 protected:
  Access access_;
  std::vector<Layer> layers_;
  std::vector<Tier> tiers_;
};

/// Many paths between two switches, sorted by latency. It keeps its storage from use to use.
class HashedPaths {
 public:
  struct Bundle {
    Duration latency;
    std::vector<LinkShare> links;        ///< Of all its paths; fractions add up
    std::vector<std::uint32_t> members;  ///< Indices of their hashes, unless it is the only bundle
  };

  void clear() { used_ = 0; }
  /// Valid until the next call.
  Bundle& with_latency(Duration latency) {
    for (Bundle& bundle : std::span(bundles_).first(used_)) {
      if (bundle.latency == latency) return bundle;
    }
    if (used_ == bundles_.size()) bundles_.emplace_back();
    Bundle& bundle = bundles_[used_++];
    bundle.latency = latency;
    bundle.links.clear();
    bundle.members.clear();
    return bundle;
  }
  [[nodiscard]] std::span<const Bundle> bundles() const { return {bundles_.data(), used_}; }

 private:
  std::vector<Bundle> bundles_;
  std::size_t used_ = 0;
};

/// One run's way from switch to switch.
class PathFinder {
 public:
  PathFinder(const Network& network, const Health& health) : network_(network), health_(health) {}
  virtual ~PathFinder() = default;

  /// Adds the links between two different switches to the open flow. Returns the share of a host
  /// port's rate that a sprayed path can still carry, 1 for any other path, and 0 if there is none.
  virtual double add_path(SwitchId from, SwitchId to, std::uint64_t hash, FlowCounts flows,
                          RouteWriter& out) = 0;

  /// Overwrites `found` with the path of each hash. One must exist, and paths must not adapt.
  virtual void find_paths(SwitchId from, SwitchId to, std::span<const std::uint64_t> hashes,
                          HashedPaths& found);

  /// See Router::has_idle_paths(). Nothing has failed.
  [[nodiscard]] virtual bool has_idle_paths(FlowCounts /*flows*/) const { return false; }

 protected:
  /// As add_path(), by any shortest live path, for when failures leave none of the usual ones.
  double add_detour(SwitchId from, SwitchId to, std::uint64_t hash, RouteWriter& out) {
    if (!detours_) detours_.emplace(network_.switch_count(), network_.edges(), health_);
    return detours_->add_hashed(from, to, hash, out) ? 1 : 0;
  }

  const Network& network_;
  const Health& health_;

 private:
  std::optional<ShortestPaths> detours_;
  Route scratch_;
};

/// The fabric of the spec's nodes on a network.
[[nodiscard]] std::unique_ptr<Topology> attach_nodes(const FabricSpec& spec,
                                                     std::unique_ptr<Network> network);

/// Where the PCIe links, the NICs and the switch ports differ in rate, so that some is wasted.
[[nodiscard]] Warnings host_rate_warnings(const FabricSpec& spec, const Network& network);

/// Where a tier's own links are so long that senders may not keep them full.
[[nodiscard]] Warnings long_link_warnings(const FabricSpec& spec, const Network& network);

/// Where failures take different links from several trunks, which spraying then overrates.
[[nodiscard]] Warnings trunk_warnings(std::span<const Damage> damages);

[[nodiscard]] std::unique_ptr<Router> make_node_router(const Topology& fabric,
                                                       const NodeLayout& nodes,
                                                       const Network& network,
                                                       const RoutingOptions& options);

}  // namespace fabricsim
