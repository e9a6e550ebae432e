#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/ids.hpp"
#include "core/units.hpp"

namespace fabricsim {

/// Who talks to whom. ECMP hashes the two GPUs and the channel.
struct Connection {
  GpuId source = 0;
  GpuId destination = 0;
  std::uint32_t channel = 0;
  /// Leave and enter the nodes by this NIC, over a scale-up hop where needed. On a torus axis of
  /// two, 1 picks the second of the parallel links.
  NicIndex nic = any_nic;
  Reach reach = Reach::whole_path;
};

/// A flow at rate r loads `link` with `fraction` × r. A link appears once in a flow.
struct LinkShare {
  LinkId link = 0;
  double fraction = 1;
};

/// How one message travels: usually one flow, but several when it is split over ports, NICs or
/// ECMP connections, or relayed in series. A flow's links are in hop order, unless it is several
/// paths in one: see RoutingOptions::separate_paths.
struct Route {
  struct Flow {
    std::uint32_t first_link = 0;  ///< Index into `links`
    std::uint32_t link_count = 0;
    /// Flows of one leg run together and legs run in turn. Legs count up from 0, in order.
    std::uint32_t leg = 0;
    double share = 1;  ///< Of the message's bytes; the shares of a leg add up to 1
    Duration latency;
  };

  std::vector<Flow> flows;
  std::vector<LinkShare> links;
  std::uint32_t hops = 0;  ///< Links on the longest path

  [[nodiscard]] std::span<const LinkShare> links_of(const Flow& flow) const {
    return {links.data() + flow.first_link, flow.link_count};
  }
};

struct RoutingOptions {
  std::uint64_t seed = 1;
  /// Give each scale-up hop of a relayed message a leg of its own.
  bool serial_relay = false;
  /// The job's GPUs, since a relay needs one of them. Empty means all.
  std::span<const GpuId> gpus;
  /// Give a sprayed message a flow for each pair of NIC ports, in place of one for them all. A
  /// flow that a torus or graph sprays still branches; its links go by distance from the source.
  bool separate_paths = false;
};

/// Orbits of a group of the fabric's automorphisms that preserves every route and a set of GPUs.
struct Symmetry {
  std::vector<std::uint32_t> gpu_class;   ///< In the order of the GPUs asked about; dense from 0
  std::vector<std::uint32_t> link_class;  ///< By LinkId; dense from 0
};

/// Links of flows that have one latency and carry one share of their messages. A link may appear
/// several times, and its fractions then add up.
struct FlowBundle {
  bool in_node = false;
  Duration latency;
  double share = 1;
  std::span<const LinkShare> links;
};

class AllPairsVisitor {
 public:
  virtual ~AllPairsVisitor() = default;

  virtual void add(const FlowBundle& bundle) = 0;
  /// That many more GPUs have had all their messages routed. Returns whether to go on.
  virtual bool after_sources(std::size_t count) = 0;
};

/// A fabric as one run sees it: computed routes, and link rates that failures change over time.
/// It starts in the state of time zero.
class Router {
 public:
  virtual ~Router() = default;

  /// Overwrites `route`, reusing its storage. False if no live path exists. The GPUs differ.
  /// `flows_on_link` is indexed by LinkId, and is empty unless the router is adaptive.
  [[nodiscard]] virtual bool route(const Connection& connection,
                                   std::span<const std::uint32_t> flows_on_link, Route& route) = 0;

  /// Gives the loads of route() for a message from each of `gpus` to each other, much sooner than
  /// route() would. False, perhaps midway, if a route is missing or has several legs, or if this
  /// router has no quicker way.
  [[nodiscard]] virtual bool route_all_pairs(std::span<const GpuId> /*gpus*/,
                                             std::uint32_t /*channel*/,
                                             AllPairsVisitor& /*visitor*/) {
    return false;
  }

  /// Whether routes depend on the load as well as on the connection.
  [[nodiscard]] virtual bool adaptive() const = 0;

  /// Whether each of the flows that are counted, however they are timed and whichever paths the
  /// others take, is sure to be given a path of the same rate and latency on which it meets no
  /// other between switches. False where that is not known.
  [[nodiscard]] virtual bool has_idle_paths(
      std::span<const std::uint32_t> /*flows_on_link*/) const {
    return false;
  }

  /// The usable rate now: finite, and zero when the link is down.
  [[nodiscard]] virtual Bandwidth rate(LinkId link) const = 0;

  /// The dates after zero at which a failure starts or ends, rising and distinct.
  [[nodiscard]] virtual std::vector<Duration> change_dates() const = 0;

  /// Moves on to the state at the next of change_dates(); returns the links whose rate changed.
  virtual std::vector<LinkId> apply_next_change() = 0;

  /// The present symmetry around `gpus`, or nothing where none is known, as under ECMP with a
  /// choice of paths. Classes finer than the true orbits are fine; coarser ones are not.
  [[nodiscard]] virtual std::optional<Symmetry> symmetry(std::span<const GpuId> gpus) const = 0;
};

}  // namespace fabricsim
