#include "fabrics/node/all_pairs.hpp"

namespace fabricsim {
namespace {

/// Chooses the NICs, relays and ports of a message, and leaves the switches to a PathFinder.
class NodeRouter final : public HealthRouter {
 public:
  NodeRouter(const Topology& fabric, const NodeLayout& nodes, const Network& network,
             const RoutingOptions& options)
      : HealthRouter(fabric, options.seed, network.access().adaptive),
        fabric_(fabric),
        options_{.seed = options.seed,
                 .serial_relay = options.serial_relay,
                 .separate_paths = options.separate_paths},
        nodes_(nodes),
        network_(network),
        access_(network.access()),
        paths_(network.make_paths(health_)),
        gpus_per_node_(fabric.shape().gpus_per_node),
        nics_per_node_(fabric.shape().nics_per_node),
        scale_up_(fabric.shape().scale_up),
        connections_(access_.sprayed ? 1 : fabric.spec().connections),
        pcie_crossings_(fabric.spec().node.gpudirect ? 1 : 2),
        serial_relay_(options.serial_relay),
        fused_(access_.sprayed && !options.separate_paths),
        in_job_(fabric.shape().gpus(), options.gpus.empty() ? 1 : 0) {
    for (const GpuId gpu : options.gpus) in_job_[gpu] = 1;
    for (std::uint32_t gpu = 0; gpu < gpus_per_node_; ++gpu) {
      rail_of_gpu_.push_back(access_.rail_of(nodes.gpu(gpu).first_nic));
    }
  }

  bool route(const Connection& connection, FlowCounts flows, Route& route) override {
    if (!ends_live(connection)) return false;
    RouteWriter out(route);
    Endpoints ends{end_at(connection.source), end_at(connection.destination),
                   nodes_.nics_per_gpu()};
    const bool one_node = ends.from.node == ends.to.node;
    if (one_node && route_inside(ends, connection.reach, out)) return true;

    ends.hash = access_.sprayed ? 0 : hash_of_(connection);
    ends.flows = flows;
    if (connection.nic != any_nic && !one_node &&
        pin(ends, static_cast<std::uint32_t>(connection.nic) % nics_per_node_)) {
      return route_across(ends, out);
    }
    if (access_.relay_across_rails && rail_of_gpu_[ends.from.gpu] != rail_of_gpu_[ends.to.gpu]) {
      Endpoints relayed = ends;
      const bool over_pcie = !access_.rails_joined && nodes_.has(Kind::pcie);
      // The NIC in the receiver's place: of the sender's own tray, or else of the next that can.
      const std::uint32_t per_host = access_.nics_per_host;
      const std::uint32_t own =
          ends.from.first_nic / per_host * per_host + ends.to.first_nic % per_host;
      for (std::uint32_t step = 0; step < nics_per_node_; step += per_host) {
        if (borrow(relayed.from, (own + step) % nics_per_node_, over_pcie) &&
            route_across(relayed, out)) {
          return true;
        }
      }
    }
    return route_across(ends, out);
  }

  bool route_all_pairs(std::span<const GpuId> gpus, std::uint32_t channel,
                       AllPairsVisitor& visitor) override {
    // Where the hash picks the arriving port, the links in a node depend on both ends.
    if (access_.adaptive || (access_.sides_joined && !access_.sprayed)) return false;
    // An imported rack's segment does not tell where all its trays are cabled.
    if (access_.hosts && access_.hosts_per_node > 1) return false;
    NodeRouter ends(fabric_, nodes_, network_, options_);
    ends.in_job_ = in_job_;
    ends.health_ = health_;
    auto log = std::make_unique<CrossingLog>(network_, health_);
    const AllPairsParts parts{nodes_, access_, health_, hash_of_, *this, *paths_, ends, *log};
    ends.paths_ = std::move(log);
    return fabricsim::route_all_pairs(parts, gpus, channel, visitor);
  }

  [[nodiscard]] bool has_idle_paths(FlowCounts flows) const override {
    return health_.perfect() && !access_.sides_joined && paths_->has_idle_paths(flows);
  }

  [[nodiscard]] std::optional<Symmetry> symmetry(std::span<const GpuId> gpus) const override {
    if (!health_.perfect()) return std::nullopt;
    std::vector<std::uint8_t> marks = in_job_;
    for (const GpuId gpu : gpus) marks[gpu] |= 2U;
    return network_.symmetry(nodes_, marks, gpus);
  }

 private:
  using Kind = NodeLayout::Kind;

  /// One end of a message. GPUs and NICs are indexed within the node.
  struct End {
    std::uint32_t node;
    std::uint32_t gpu;
    std::uint32_t carrier;  ///< The GPU that hands the message to the NICs: `gpu`, or a relay
    std::uint32_t first_nic;

    [[nodiscard]] bool relayed() const { return carrier != gpu; }
  };

  struct Endpoints {
    End from;
    End to;
    std::uint32_t nics;  ///< That it stripes over at each end
    std::uint64_t hash = 0;
    FlowCounts flows;
  };

  struct Port {
    std::uint32_t nic;
    std::uint32_t side;
  };

  [[nodiscard]] End end_at(GpuId id) const {
    const std::uint32_t gpu = id % gpus_per_node_;
    return {id / gpus_per_node_, gpu, gpu, nodes_.gpu(gpu).first_nic};
  }

  // Inside a node

  [[nodiscard]] bool bridged(std::uint32_t a, std::uint32_t b) const {
    return nodes_.gpu(a).island == nodes_.gpu(b).island;
  }

  [[nodiscard]] bool can_relay(std::uint32_t node, std::uint32_t gpu) const {
    const GpuId id = node * gpus_per_node_ + gpu;
    return in_job_[id] != 0 && health_.gpu_live(id);
  }

  [[nodiscard]] bool can_hop(std::uint32_t node, std::uint32_t from, std::uint32_t to) const {
    if (!bridged(from, to)) return false;
    if (health_.perfect()) return true;
    if (scale_up_ == ScaleUp::mesh) return mesh_stopover(node, from, to).has_value();
    return health_.live(outward(nodes_.duplex(node, Kind::scale_up, from))) &&
           health_.live(inward(nodes_.duplex(node, Kind::scale_up, to)));
  }

  /// `to` itself while the pair's link is up, else a third GPU that reaches both.
  [[nodiscard]] std::optional<std::uint32_t> mesh_stopover(std::uint32_t node, std::uint32_t from,
                                                           std::uint32_t to) const {
    if (health_.live(nodes_.mesh_link(node, from, to))) return to;
    for (std::uint32_t step = 1; step < gpus_per_node_; ++step) {
      const std::uint32_t via = (to + step) % gpus_per_node_;
      if (via != from && bridged(from, via) && can_relay(node, via) &&
          health_.live(nodes_.mesh_link(node, from, via)) &&
          health_.live(nodes_.mesh_link(node, via, to))) {
        return via;
      }
    }
    return std::nullopt;
  }

  /// Only where can_hop().
  void add_hop(std::uint32_t node, std::uint32_t from, std::uint32_t to, RouteWriter& out,
               Reach reach = Reach::whole_path) const {
    const Duration latency = nodes_.link(Kind::scale_up).latency;
    if (scale_up_ == ScaleUp::mesh) {
      const std::uint32_t via = mesh_stopover(node, from, to).value_or(to);
      out.add(nodes_.mesh_link(node, from, via), latency);
      if (via != to) out.add(nodes_.mesh_link(node, via, to), latency);
      return;
    }
    if (reach != Reach::down_from_switch) {
      out.load(outward(nodes_.duplex(node, Kind::scale_up, from)), 1);
    }
    if (reach != Reach::up_to_switch) out.load(inward(nodes_.duplex(node, Kind::scale_up, to)), 1);
    out.wait(2 * latency, 2);
  }

  /// Returns whether the link is up.
  bool add_checked(LinkId link, Kind kind, RouteWriter& out, double crossings = 1) const {
    out.add(link, nodes_.link(kind).latency * crossings, crossings);
    return health_.live(link);
  }

  /// Between the sockets of two GPUs, if they differ.
  bool add_socket_link(std::uint32_t node, std::uint32_t from, std::uint32_t to,
                       RouteWriter& out) const {
    const std::uint32_t near = nodes_.gpu(from).socket;
    const std::uint32_t far = nodes_.gpu(to).socket;
    return near == far || add_checked(pair_link(nodes_.duplex(node, Kind::socket, 0), near, far),
                                      Kind::socket, out);
  }

  bool route_inside(const Endpoints& ends, Reach reach, RouteWriter& out) const {
    const std::uint32_t node = ends.from.node;
    const std::uint32_t from = ends.from.gpu;
    const std::uint32_t to = ends.to.gpu;
    if (can_hop(node, from, to)) {
      add_hop(node, from, to, out, reach);
    } else if (!nodes_.has(Kind::pcie) ||
               !add_checked(outward(nodes_.duplex(node, Kind::pcie, from)), Kind::pcie, out) ||
               !add_socket_link(node, from, to, out) ||
               !add_checked(inward(nodes_.duplex(node, Kind::pcie, to)), Kind::pcie, out)) {
      return false;
    }
    out.end_single_flow();
    return true;
  }

  // Choosing NICs

  /// Points `end` at a NIC, through a GPU that owns it. A GPU with no scale-up link to the owners
  /// drives the NIC itself if `over_pcie`.
  bool borrow(End& end, std::uint32_t nic, bool over_pcie) const {
    const auto [first_owner, owners] = nodes_.nic(nic);
    end.first_nic = nic;
    end.carrier = end.gpu;
    if (end.gpu >= first_owner && end.gpu < first_owner + owners) return true;
    bool any_bridged = false;
    for (std::uint32_t turn = 0; turn < owners; ++turn) {
      const std::uint32_t owner = first_owner + (owners == 1 ? 0 : (end.gpu + turn) % owners);
      if (can_relay(end.node, owner) && can_hop(end.node, end.gpu, owner)) {
        end.carrier = owner;
        return true;
      }
      any_bridged = any_bridged || bridged(end.gpu, owner);
    }
    return over_pcie && !any_bridged;
  }

  bool pin_exactly(Endpoints& ends, std::uint32_t nic) const {
    End from = ends.from;
    End to = ends.to;
    if (!borrow(from, nic, true) || !borrow(to, nic, true)) return false;
    ends.from = from;
    ends.to = to;
    ends.nics = 1;
    return true;
  }

  /// Where either end has no relay for the NIC, as in a partly used node, the NICs that both ends
  /// can use take turns standing in.
  bool pin(Endpoints& ends, std::uint32_t nic) {
    if (pin_exactly(ends, nic)) return true;
    stand_ins_.clear();
    for (std::uint32_t other = 0; other < nics_per_node_; ++other) {
      Endpoints trial = ends;
      if (pin_exactly(trial, other)) stand_ins_.push_back(other);
    }
    return !stand_ins_.empty() && pin_exactly(ends, stand_ins_[nic % stand_ins_.size()]);
  }

  // Across the network

  bool route_across(const Endpoints& ends, RouteWriter& out) {
    out.restart();
    if (serial_relay_ && ends.from.relayed()) {
      add_hop(ends.from.node, ends.from.gpu, ends.from.carrier, out);
      out.end_single_flow();
    }
    // NICs pair up in order, unless failures leave no such pair.
    for (std::uint32_t shift = 0; shift < ends.nics && out.leg_empty(); ++shift) {
      for (std::uint32_t stripe = 0; stripe < ends.nics; ++stripe) {
        const std::uint32_t partner = shift == 0 ? stripe : (stripe + shift) % ends.nics;
        for (std::uint32_t side = 0; side < access_.sides; ++side) {
          add_flows(ends, {ends.from.first_nic + stripe, side}, ends.to.first_nic + partner, out);
        }
      }
    }
    if (out.leg_empty()) return false;
    out.end_leg(fused_);
    if (serial_relay_ && ends.to.relayed()) {
      add_hop(ends.to.node, ends.to.carrier, ends.to.gpu, out);
      out.end_single_flow();
    }
    return true;
  }

  /// The flows that leave by one port.
  void add_flows(const Endpoints& ends, Port exit, std::uint32_t entry_nic, RouteWriter& out) {
    for (std::uint32_t connection = 0; connection < connections_; ++connection) {
      const std::uint64_t lane = (exit.nic * access_.sides + exit.side) * connections_ + connection;
      const std::uint64_t hash = ends.hash + lane * lane_spacing;
      if (access_.sides_joined) {
        add_flows_to_either_side(ends, exit, entry_nic, hash, out);
      } else {
        add_flow(ends, exit, {entry_nic, exit.side}, hash, out);
      }
    }
  }

  /// Two leaves per NIC under one shared tier: the sender does not control the arriving port.
  void add_flows_to_either_side(const Endpoints& ends, Port exit, std::uint32_t nic,
                                std::uint64_t hash, RouteWriter& out) {
    const bool one_leaf = access_.switch_of(ends.from.node, exit.nic, exit.side) ==
                          access_.switch_of(ends.to.node, nic, exit.side);
    if (one_leaf && add_flow(ends, exit, {nic, exit.side}, hash, out)) return;

    const auto crowding = [&](std::uint32_t side) {
      return Crowding::of(inward(nodes_.port(ends.to.node, nic, side)), ends.flows, health_);
    };
    std::uint32_t side = pick(mix(hash, lane_spacing), 2);
    if (crowding(1 - side) < crowding(side)) side = 1 - side;
    if (!add_flow(ends, exit, {nic, side}, hash, out) || access_.sprayed) {
      add_flow(ends, exit, {nic, 1 - side}, hash, out);
    }
  }

  bool add_flow(const Endpoints& ends, Port exit, Port entry, std::uint64_t hash,
                RouteWriter& out) {
    const LinkId up = outward(nodes_.port(ends.from.node, exit.nic, exit.side));
    const LinkId down = inward(nodes_.port(ends.to.node, entry.nic, entry.side));
    const SwitchId first = access_.switch_of(ends.from.node, exit.nic, exit.side);
    const SwitchId last = access_.switch_of(ends.to.node, entry.nic, entry.side);
    const Duration latency = nodes_.link(Kind::host).latency;

    double capacity = std::min(health_.of(up), health_.of(down));
    if (!add_way_out(ends.from, exit.nic, out)) capacity = 0;
    out.add(up, latency);
    if (capacity > 0 && first != last) {
      capacity = std::min(capacity, paths_->add_path(first, last, hash, ends.flows, out));
    }
    out.add(down, latency);
    if (capacity == 0 || !add_way_in(ends.to, entry.nic, out)) {
      out.drop_flow();
      return false;
    }
    out.end_flow(access_.sprayed && !access_.evenly ? capacity : 1);
    return true;
  }

  /// From the GPU to the NIC.
  bool add_way_out(const End& end, std::uint32_t nic, RouteWriter& out) const {
    if (end.relayed() && !serial_relay_) add_hop(end.node, end.gpu, end.carrier, out);
    if (!nodes_.has(Kind::pcie)) return true;
    const LinkId pcie = outward(nodes_.duplex(end.node, Kind::pcie, end.carrier));
    return add_checked(pcie, Kind::pcie, out, pcie_crossings_) &&
           add_socket_link(end.node, end.carrier, nodes_.nic(nic).first_gpu, out);
  }

  bool add_way_in(const End& end, std::uint32_t nic, RouteWriter& out) const {
    if (nodes_.has(Kind::pcie)) {
      const LinkId pcie = inward(nodes_.duplex(end.node, Kind::pcie, end.carrier));
      if (!add_socket_link(end.node, nodes_.nic(nic).first_gpu, end.carrier, out) ||
          !add_checked(pcie, Kind::pcie, out, pcie_crossings_)) {
        return false;
      }
    }
    if (end.relayed() && !serial_relay_) add_hop(end.node, end.carrier, end.gpu, out);
    return true;
  }

  /// Sets the hashes of a message's flows apart; whoever uses one mixes it further.
  static constexpr std::uint64_t lane_spacing = 0xd1342543de82ef95;

  const Topology& fabric_;
  RoutingOptions options_;  ///< Without the job's GPUs
  const NodeLayout& nodes_;
  const Network& network_;
  const Access& access_;
  std::unique_ptr<PathFinder> paths_;
  std::uint32_t gpus_per_node_;
  std::uint32_t nics_per_node_;
  ScaleUp scale_up_;
  std::uint32_t connections_;
  double pcie_crossings_;
  bool serial_relay_;
  bool fused_;                        ///< A message's paths become one flow
  std::vector<std::uint8_t> in_job_;  ///< By GpuId
  std::vector<std::uint32_t> rail_of_gpu_;
  std::vector<std::uint32_t> stand_ins_;
};

}  // namespace

std::unique_ptr<Router> make_node_router(const Topology& fabric, const NodeLayout& nodes,
                                         const Network& network, const RoutingOptions& options) {
  return std::make_unique<NodeRouter>(fabric, nodes, network, options);
}

}  // namespace fabricsim
