#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sim/link_rates.hpp"
#include "sim/messages/unicast_message.hpp"
#include "sim/simulate.hpp"

namespace fabricsim {

/// Finds the links that a message takes and what it pays on the way.
class MessageRouter {
 public:
  /// The fabric and the placement must outlive it. See RoutingOptions for `separate_paths`.
  MessageRouter(const Fabric& fabric, std::span<const GpuId> placement, const TimingOptions& model,
                bool separate_paths = false);
  explicit MessageRouter(const Simulation& simulation)
      : MessageRouter(simulation.fabric, simulation.placement, simulation.model) {}

  /// Null if no live path exists. Valid until the next call.
  [[nodiscard]] const Route* route(const BoundOp& op, const UnicastMessage& message);
  /// The wait includes the model's overhead.
  [[nodiscard]] MessageCost cost(const BoundOp& op, const UnicastMessage& message) const {
    return cost(op, within_node(op, message));
  }
  [[nodiscard]] MessageCost cost(const BoundOp& op, bool in_node) const {
    const MessageCost& own = in_node ? op.pattern->within_node : op.pattern->between_nodes;
    return {own.wait + model_.overhead, own.efficiency};
  }

  [[nodiscard]] GpuId gpu_of(const BoundOp& op, Rank rank) const {
    return placement_[op.members[rank]];
  }
  /// By Rank.
  [[nodiscard]] std::vector<GpuId> gpus_of(const BoundOp& op) const;
  [[nodiscard]] bool within_node(const BoundOp& op, const UnicastMessage& message) const {
    return shape_.node_of(gpu_of(op, message.from)) == shape_.node_of(gpu_of(op, message.to));
  }
  /// Whether a message has the same route and rates whenever it is sent.
  [[nodiscard]] bool has_fixed_routes() const {
    return !router_->adaptive() && router_->change_dates().empty();
  }

  /// With a reduction rate, each GPU's adder is one more link, after those of the fabric.
  [[nodiscard]] LinkId adder_of(GpuId gpu) const { return fabric_links_ + gpu; }
  /// The present rates of all links, adders included.
  [[nodiscard]] std::vector<Bandwidth> rates() const;
  /// The same, but with no list made unless they will change. This must outlive them.
  [[nodiscard]] LinkRates rates_on_demand() const;

  /// Keeps the count of flows that adaptive routing goes by.
  void count_flows(std::span<const LinkShare> links, int change);
  [[nodiscard]] bool has_idle_paths() const { return router_->has_idle_paths(flows_on_link_); }
  void forget_flows() { flows_on_link_.assign(flows_on_link_.size(), 0); }

  /// "rank 3 (gpu3 in node0)"
  [[nodiscard]] std::string describe(const BoundOp& op, Rank rank) const;

  [[nodiscard]] Router& router() { return *router_; }

 private:
  std::span<const GpuId> placement_;
  TimingOptions model_;
  const FabricShape& shape_;
  std::uint32_t fabric_links_;
  std::unique_ptr<Router> router_;
  std::vector<std::uint32_t> flows_on_link_;
  Route route_;
};

}  // namespace fabricsim
