#include <map>
#include <set>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "fabrics/hosts.hpp"
#include "fabrics/node/network.hpp"

namespace fabricsim {
namespace {

/// Nodes on a switched network.
class NodeFabric final : public Topology {
 public:
  NodeFabric(const FabricSpec& spec, std::unique_ptr<Network> network)
      : Topology(spec),
        network_(std::move(network)),
        access_(network_->access()),
        nodes_(spec, access_.sides, access_.port_link, network_->duplex_count()) {
    shape_ = nodes_.shape();
    shape_.node_step = access_.node_step;
    shape_.gpus_per_segment = static_cast<std::uint32_t>(std::min<std::uint64_t>(
        std::uint64_t{access_.hosts_per_segment} * shape_.gpus_per_node / access_.hosts_per_node,
        shape_.gpus()));
    shape_.leaves_per_segment = access_.segment_stride;
    shape_.leaves_per_pod = access_.leaves_per_pod;
    shape_.hosts = access_.hosts;
    shape_.node_segments = access_.node_segments;
    shape_.node_pods = access_.node_pods;
    for (const Kind kind : {Kind::scale_up, Kind::pcie, Kind::socket, Kind::host}) {
      tier_of_kind_.push_back(static_cast<std::uint32_t>(tier_names_.size()));
      if (nodes_.has(kind)) tier_names_.emplace_back(NodeLayout::tier_name(kind));
    }
    for (const Network::Tier& tier : network_->tiers()) tier_names_.push_back(tier.name);
    if (access_.use_spares) swap_in_spares();
  }

  [[nodiscard]] std::uint32_t link_count() const override { return outward(nodes_.end()); }

  [[nodiscard]] std::string link_name(LinkId link) const override {
    const DuplexId duplex = duplex_of(link);
    return (in_node(duplex) ? cable_name({duplex}) : network_->name(duplex)) +
           (is_inward(link) ? ":in" : ":out");
  }

  [[nodiscard]] std::string cable_name(const Cable& cable) const override {
    return in_node(cable.duplex) ? with_host_name(shape_, nodes_.name(cable.duplex))
                                 : network_->cable_name(cable);
  }

  [[nodiscard]] std::uint32_t tier_of(LinkId link) const override {
    const DuplexId duplex = duplex_of(link);
    if (!in_node(duplex)) return tier_of_kind_.back() + 1 + network_tier(duplex);
    return tier_of_kind_[static_cast<std::size_t>(nodes_.slot_of(duplex).kind)];
  }

  [[nodiscard]] Bandwidth full_rate(LinkId link) const override {
    const DuplexId duplex = duplex_of(link);
    if (in_node(duplex)) {
      const auto [node, kind, index] = nodes_.slot_of(duplex);
      return (kind == Kind::host ? port_link(node, index) : nodes_.link(kind)).usable();
    }
    const LinkSpec& like = network_->tiers()[network_tier(duplex)].link;
    return network_->own_rate(duplex).value_or(like.bandwidth) * like.efficiency *
           network_->strands(duplex);
  }

  [[nodiscard]] double nic_health(std::uint32_t node, NicIndex nic) const override {
    double sum = 0;
    for (std::uint32_t side = 0; side < access_.sides; ++side) {
      sum += health_at_start(outward(nodes_.port(node, static_cast<std::uint32_t>(nic), side)));
    }
    const Bandwidth rate = access_.port_rate(node, static_cast<std::uint32_t>(nic));
    return sum / access_.sides * std::min(rate / access_.port_link.bandwidth, 1.0);
  }

  [[nodiscard]] std::unique_ptr<Router> make_router(const RoutingOptions& options) const override {
    return make_node_router(*this, nodes_, *network_, options);
  }

  [[nodiscard]] bool sprays_evenly() const override { return access_.evenly; }

  [[nodiscard]] std::optional<std::string_view> folding_routing() const override {
    if (!access_.folding_routing) return std::nullopt;
    return name_of(*access_.folding_routing);
  }

  /// The narrowest of the halvings that keep together whole hosts, whole leaves and whole rails.
  [[nodiscard]] Bandwidth bisection() const override {
    const Bandwidth by_node = network_->bisection(halves_in_blocks(1));
    if (access_.rails == 1 || !access_.rails_joined) return by_node;
    return std::min({by_node, network_->bisection(halves_in_blocks(access_.hosts_per_segment)),
                     network_->bisection(halves_in_blocks(hosts()))});
  }

  [[nodiscard]] std::uint32_t diameter() const override { return network_->diameter(); }

  [[nodiscard]] Wiring wiring() const override {
    Wiring wiring;
    nodes_.wire(wiring);
    const auto first_switch = static_cast<std::uint32_t>(wiring.devices.size());
    for (Wiring::Device& device : wiring.devices) device.name = with_host_name(shape_, device.name);
    SwitchId id = 0;
    for (const Network::Layer& layer : network_->layers()) {
      for (std::uint32_t index = 0; index < layer.switches; ++index) {
        wiring.add(network_->switch_name(id++), layer.name);
      }
    }
    for_each_port([&](std::uint32_t node, std::uint32_t nic, DuplexId port, SwitchId to) {
      wiring.edges.push_back({shape_.gpus() + node * shape_.nics_per_node + nic,
                              first_switch + to,
                              {port},
                              port_link(node, nic)});
    });
    for (const Edge& edge : network_->edges()) {
      wiring.edges.push_back(
          {first_switch + edge.from, first_switch + edge.to, edge.cable, edge.link});
    }
    return wiring;
  }

 private:
  using Kind = NodeLayout::Kind;

  [[nodiscard]] std::uint32_t hosts() const { return shape_.nodes * access_.hosts_per_node; }
  [[nodiscard]] bool in_node(DuplexId duplex) const { return duplex >= nodes_.first(); }

  [[nodiscard]] LinkSpec port_link(std::uint32_t node, std::uint32_t nic) const {
    LinkSpec link = nodes_.link(Kind::host);
    link.bandwidth = access_.port_rate(node, nic);
    return link;
  }

  [[nodiscard]] std::uint32_t network_tier(DuplexId duplex) const {
    std::uint32_t tier = 0;
    while (duplex >= network_->tiers()[tier].duplexes) duplex -= network_->tiers()[tier++].duplexes;
    return tier;
  }

  template <class Visit>
  void for_each_port(Visit visit) const {
    for (std::uint32_t node = 0; node < shape_.nodes; ++node) {
      for (std::uint32_t nic = 0; nic < shape_.nics_per_node; ++nic) {
        for (std::uint32_t side = 0; side < access_.sides; ++side) {
          visit(node, nic, nodes_.port(node, nic, side), access_.switch_of(node, nic, side));
        }
      }
    }
  }

  /// Halves the NICs, taking `block` hosts at a time and the NICs of those hosts rail by rail.
  [[nodiscard]] std::vector<Halves> halves_in_blocks(std::uint32_t block) const {
    const std::uint32_t nics = access_.nics_per_host;
    const std::uint32_t per_rail = nics / access_.rails;
    std::vector<Halves> halves(network_->layers().front().switches);
    for_each_port([&](std::uint32_t node, std::uint32_t nic, DuplexId /*port*/, SwitchId to) {
      const std::uint32_t host = access_.host_of(node, nic);
      const std::uint32_t first = host - host % block;
      const std::uint32_t in_block = std::min(block, hosts() - first);
      const std::uint32_t place = first * nics +
                                  (access_.rail_of(nic) * in_block + host % block) * per_rail +
                                  nic % per_rail;
      (place < hosts() * nics / 2 ? halves[to].first : halves[to].second) +=
          access_.port_rate(node, nic);
    });
    return halves;
  }

  void count(Inventory& inventory) const override {
    const NodeSpec& node = spec().node;
    const Bandwidth port_rate = access_.port_link.bandwidth;
    const std::uint64_t host_links = std::uint64_t{shape_.nodes} * nodes_.count(Kind::host);
    inventory.link_tiers.push_back({"host", host_links, host_links, port_rate});
    inventory.rails = access_.rails;
    inventory.spare_nodes =
        access_.spare_nodes_per_segment * ceil_div(hosts(), access_.hosts_per_segment);
    inventory.nics = std::uint64_t{shape_.nodes} * shape_.nics_per_node;
    inventory.nic_capacity =
        node.nic_link.value_or(spec().link).bandwidth * static_cast<double>(inventory.nics);
    inventory.injection = port_rate * nodes_.count(Kind::host) / node.gpus;
    if (node.pcie) {
      const Bandwidth pcie_limit = node.pcie->bandwidth / (node.gpudirect ? 1 : 2);
      inventory.injection = std::min(inventory.injection, pcie_limit);
    }
    if (shape_.scale_up != ScaleUp::none) {
      const std::uint32_t links = shape_.scale_up == ScaleUp::mesh ? nodes_.island_size() - 1 : 1;
      inventory.scale_up = node.scale_up_link.bandwidth * links;
    }
    network_->count(inventory);
    for (LinkTier& tier : inventory.link_tiers) {
      if (const TierLink* const own = spec().own_links(tier.name)) tier.length_m = own->length_m;
    }
  }

  [[nodiscard]] Warnings design_warnings() const override {
    Warnings all = network_->warnings();
    add_warnings(all, host_rate_warnings(spec(), *network_));
    add_warnings(all, long_link_warnings(spec(), *network_));
    if (network_->access().sprayed) add_warnings(all, trunk_warnings(damages()));
    return all;
  }

  /// A spare is wired like the node that it replaces, so that node simply does not fail.
  void swap_in_spares() {
    if (access_.spare_nodes_per_segment == 0) {
      throw KeyError("use_spares", "the leaves have no room for a spare node",
                     "give the first entry of fabric.ports enough `spare` ports");
    }
    std::map<std::uint32_t, std::uint32_t> used;  // By segment
    for (const Failure& failure : spec().failures) {
      if (failure.part != Failure::Part::node || !failure.down_throughout()) continue;
      std::uint32_t& spares = used[access_.segment_of(failure.index, 0)];
      if (spares < access_.spare_nodes_per_segment && replaced_.insert(failure.index).second) {
        ++spares;
      }
    }
  }

  [[nodiscard]] Parts parts_hit(const Failure& failure) const override {
    switch (failure.part) {
      case Failure::Part::link:
        return {link_cables(failure.name)};
      case Failure::Part::network_switch:
        return switch_parts(failure.name);
      case Failure::Part::gpu:
        return nodes_.gpu_parts(existing("gpu", failure.index, shape_.gpus()));
      case Failure::Part::node: {
        const std::uint32_t node = existing("node", failure.index, shape_.nodes);
        if (failure.down_throughout() && replaced_.contains(node)) return {};
        return nodes_.node_parts(node);
      }
      default:
        throw InputError("only a torus has cubes", "name a link, switch, gpu or node");
    }
  }

  [[nodiscard]] std::vector<Cable> link_cables(const std::string& name) const {
    if (auto cables = nodes_.find_link(with_node_number(shape_, name).value_or(""))) return *cables;
    if (auto cables = network_->find_link(name)) return *cables;
    const std::string forms =
        shape_.hosts ? cable_name({nodes_.port(0, 0, 0)}) : nodes_.link_forms();
    reject_name("link", name, "names look like " + forms + network_->link_forms());
  }

  [[nodiscard]] Parts switch_parts(const std::string& name) const {
    Parts parts;
    for (const SwitchId id : network_->find_switches(name)) {
      const std::vector<Cable> cables = switch_cables(id);
      parts.cables.insert(parts.cables.end(), cables.begin(), cables.end());
    }
    if (!parts.cables.empty()) return parts;
    std::string forms;
    SwitchId first = 0;
    for (const Network::Layer& layer : network_->layers()) {
      if (layer.switches > 0) forms += (forms.empty() ? "" : ", ") + network_->switch_name(first);
      first += layer.switches;
    }
    if (shape_.scale_up == ScaleUp::switched) {
      if (const auto number =
              match_name(with_node_number(shape_, name).value_or(""), "node#/scale_up")) {
        return nodes_.scale_up_switch_parts(existing("node", number->front(), shape_.nodes));
      }
      forms += ", " + node_name(shape_, 0) + "/scale_up";
    }
    reject_name("switch", name, "names look like " + forms);
  }

  [[nodiscard]] std::vector<Cable> switch_cables(SwitchId id) const {
    if (cables_of_switch_.empty()) {
      cables_of_switch_.resize(network_->switch_count());
      for_each_port([&](std::uint32_t /*node*/, std::uint32_t /*nic*/, DuplexId port, SwitchId to) {
        cables_of_switch_[to].push_back({port});
      });
      for (const Edge& edge : network_->edges()) {
        cables_of_switch_[edge.from].push_back(edge.cable);
        cables_of_switch_[edge.to].push_back(edge.cable);
      }
    }
    return cables_of_switch_[id];
  }

  std::unique_ptr<Network> network_;
  const Access& access_;
  NodeLayout nodes_;
  std::vector<std::uint32_t> tier_of_kind_;
  std::set<std::uint32_t> replaced_;  ///< Nodes
  /// Filled while failures are planned, and only if a switch fails.
  mutable std::vector<std::vector<Cable>> cables_of_switch_;
};

}  // namespace

std::string Network::switch_name(SwitchId id) const {
  auto layer = layers_.begin();
  while (id >= layer->switches) id -= layer++->switches;
  return layer->name + std::to_string(id);
}

std::vector<SwitchId> Network::find_switches(std::string_view name) const {
  SwitchId first = 0;
  for (const Layer& layer : layers_) {
    if (const auto number = match_name(name, layer.name + "#")) {
      return {first + existing(layer.name, number->front(), layer.switches)};
    }
    first += layer.switches;
  }
  return {};
}

std::unique_ptr<Topology> attach_nodes(const FabricSpec& spec, std::unique_ptr<Network> network) {
  return std::make_unique<NodeFabric>(spec, std::move(network));
}

}  // namespace fabricsim
