#include "sim/simulate.hpp"

#include <algorithm>
#include <tuple>

#include "core/child_process.hpp"

namespace fabricsim {

// What crosses from the child. ChildMessage finds these by their arguments' namespace.
static auto fields_of(PhaseTime& phase) { return std::tie(phase.name, phase.time); }
static auto fields_of(Traffic& traffic) {
  return std::tie(traffic.tier_bytes, traffic.sent, traffic.received);
}
static auto fields_of(TierPackets& tier) {
  return std::tie(tier.tier, tier.counts, tier.queue, tier.paused_ports);
}
static auto fields_of(PacketStats& stats) {
  return std::tie(stats.sent, stats.received, stats.interval, stats.tiers);
}
static auto fields_of(Outcome& outcome) {
  return std::tie(outcome.time, outcome.approximate, outcome.unsteady, outcome.lower_bound,
                  outcome.bottleneck, outcome.links, outcome.accounts, outcome.ops, outcome.phases,
                  outcome.packets);
}

namespace {

enum class RunNews : std::uint8_t { progress, flow, outcome };

class RelayingObserver final : public Observer {
 public:
  RelayingObserver(const ChildChannel& parent, bool wants_flows)
      : parent_(parent), wants_flows_(wants_flows) {}

  void progress(double share) override { parent_.send(ChildMessage::of(RunNews::progress, share)); }
  [[nodiscard]] bool wants_flows() const override { return wants_flows_; }
  void flow(const FlowRecord& record) override {
    parent_.send(ChildMessage::of(RunNews::flow, record,
                                  std::vector(record.links.begin(), record.links.end())));
  }

 private:
  const ChildChannel& parent_;
  bool wants_flows_;
};

/// Passes on what the run tells its observer, returns or throws.
Outcome run_in_child(const Simulation& simulation, const Engine& engine, double messages) {
  Observer* const observer = simulation.observer;
  ChildProcess child("the engine's process", [&](const ChildChannel& parent) {
    RelayingObserver relay(parent, observer != nullptr && observer->wants_flows());
    Simulation relayed = simulation;
    if (observer != nullptr) relayed.observer = &relay;
    parent.send(ChildMessage::of(RunNews::outcome, engine.run(relayed, messages)));
  });
  for (;;) {
    ChildMessage message = child.receive();
    const auto news = message.take<RunNews>();
    if (news == RunNews::outcome) return message.take<Outcome>();
    if (news == RunNews::progress) {
      observer->progress(message.take<double>());
    } else {
      auto record = message.take<FlowRecord>();
      const auto links = message.take<std::vector<LinkShare>>();
      record.links = links;
      observer->flow(record);
    }
  }
}

}  // namespace

LinkTraffic Outcome::traffic_on(LinkId link) const {
  const auto found = std::ranges::lower_bound(links, link, {}, &LinkTraffic::link);
  return found != links.end() && found->link == link ? *found : LinkTraffic{link};
}

Outcome simulate(const Simulation& simulation, const Engine& engine, const Estimate& estimate) {
  check_size(estimate, simulation.fabric);
  if (!engine.needs_own_process && simulation.actors.empty()) {
    return engine.run(simulation, estimate.messages);
  }
  // An error would leave live actors behind in SimGrid.
  return run_in_child(simulation, engine, estimate.messages);
}

}  // namespace fabricsim
