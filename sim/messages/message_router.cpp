#include "sim/messages/message_router.hpp"

#include <fmt/core.h>

#include "core/lists.hpp"
#include "fabrics/hosts.hpp"

namespace fabricsim {

MessageRouter::MessageRouter(const Fabric& fabric, std::span<const GpuId> placement,
                             const TimingOptions& model, bool separate_paths)
    : placement_(placement),
      model_(model),
      shape_(fabric.shape()),
      fabric_links_(fabric.link_count()),
      router_(fabric.make_router({.seed = model.seed,
                                  .serial_relay = model.relay == Relay::serial,
                                  .gpus = placement,
                                  .separate_paths = separate_paths})),
      flows_on_link_(router_->adaptive() ? fabric_links_ : 0) {}

const Route* MessageRouter::route(const BoundOp& op, const UnicastMessage& message) {
  const Connection connection{gpu_of(op, message.from), gpu_of(op, message.to), message.lane,
                              message.nic, message.reach};
  return router_->route(connection, flows_on_link_, route_) ? &route_ : nullptr;
}

std::vector<GpuId> MessageRouter::gpus_of(const BoundOp& op) const {
  return mapped(op.members, [&](JobRank rank) { return placement_[rank]; });
}

std::vector<Bandwidth> MessageRouter::rates() const {
  std::vector<Bandwidth> rates(fabric_links_);
  for (LinkId link = 0; link < fabric_links_; ++link) rates[link] = router_->rate(link);
  if (const auto adder_rate = model_.reduce_rate) {
    rates.insert(rates.end(), shape_.gpus(), *adder_rate);
  }
  return rates;
}

LinkRates MessageRouter::rates_on_demand() const {
  if (!router_->change_dates().empty()) return rates();
  return {adder_of(model_.reduce_rate ? shape_.gpus() : 0), [this](LinkId link) {
            return link < fabric_links_ ? router_->rate(link) : model_.reduce_rate.value();
          }};
}

void MessageRouter::count_flows(std::span<const LinkShare> links, int change) {
  for (const LinkShare& share : links) {
    if (share.link < flows_on_link_.size()) flows_on_link_[share.link] += change;
  }
}

std::string MessageRouter::describe(const BoundOp& op, Rank rank) const {
  const GpuId gpu = gpu_of(op, rank);
  const auto node =
      shape_.torus_dims.empty() ? " in " + node_name(shape_, shape_.node_of(gpu)) : "";
  return fmt::format("rank {} (gpu{}{})", op.members[rank].number(), gpu, node);
}

}  // namespace fabricsim
