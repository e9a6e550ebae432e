#include "sim/analysis/congestion.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include <fmt/core.h>

#include "core/lists.hpp"
#include "fabrics/health.hpp"
#include "fabrics/spec.hpp"
#include "sim/analysis/schedule_walk.hpp"
#include "sim/clock.hpp"
#include "sim/estimate.hpp"
#include "sim/packets/port_map.hpp"

namespace fabricsim {
namespace {

/// What the senders would put on one link, if each sent at its NIC's rate.
struct Demand {
  Bandwidth offered;
  Bytes bytes;
  std::size_t flows = 0;
  Bytes smallest = Bytes(std::numeric_limits<double>::infinity());
  Bytes largest;
};

class CongestionCheck {
 public:
  CongestionCheck(const Simulation& simulation, const Outcome& outcome)
      : simulation_(simulation),
        outcome_(outcome),
        fabric_(simulation.fabric),
        transport_(*fabric_.transport()),
        paths_(fabric_, simulation.placement, simulation.model, /*separate_paths=*/true) {}

  /// Looks at the ops under way at some of the dates when one starts, and at some of their stages.
  std::optional<std::string> first_finding() {
    constexpr std::size_t most_dates = 16;
    const std::vector<Op>& ops = simulation_.workload.ops;
    const auto sends_from = [&](std::size_t op) {
      return outcome_.ops[op].start + ops[op].compute;
    };
    std::set<Duration> starts;
    for (std::size_t op = 0; op < ops.size(); ++op) {
      if (ops[op].pattern != Op::no_pattern) starts.insert(sends_from(op));
    }
    const std::vector dates(starts.begin(), starts.end());
    for (std::size_t index = 0; index < dates.size(); index += dates.size() / most_dates + 1) {
      std::vector<BoundOp> under_way;
      for (std::size_t op = 0; op < ops.size(); ++op) {
        if (ops[op].pattern == Op::no_pattern || sends_from(op) > dates[index] * same_date ||
            outcome_.ops[op].end <= dates[index] * same_date) {
          continue;
        }
        under_way.push_back({.pattern = &simulation_.workload.patterns[ops[op].pattern],
                             .members = simulation_.workload.groups[ops[op].group]});
      }
      if (auto finding = check_stages(under_way)) return finding;
    }
    return std::nullopt;
  }

 private:
  struct Flow {
    Bytes size;
    std::vector<LinkShare> links;  ///< Of the network; the first is its NIC's
  };

  std::optional<std::string> check_stages(const std::vector<BoundOp>& ops) {
    constexpr std::size_t most_stages = 8;
    const auto stages = mapped(ops, [](const BoundOp& op) { return op.schedule().stages(); });
    std::size_t samples = 0;
    for (const auto& each : stages) samples = std::max(samples, std::min(each.size(), most_stages));
    for (std::size_t sample = 0; sample < samples; ++sample) {
      flows_.clear();
      paths_.forget_flows();
      for (std::size_t op = 0; op < ops.size(); ++op) {
        if (stages[op].empty()) continue;
        const StepRange range = step_ranges(stages[op])[sample * stages[op].size() / samples];
        messages_left_ -= messages_per_step(ops[op].schedule(), range);
        if (messages_left_ < 0) return check_totals(ops[op], range);
        route_step(paths_, ops[op], range, [&](const RoutedMessage& routed) { add(routed); });
      }
      if (auto finding = check_flows()) return finding;
    }
    return std::nullopt;
  }

  [[nodiscard]] const std::string& tier_of(LinkId link) const {
    return fabric_.tier_names()[fabric_.tier_of(link)];
  }
  [[nodiscard]] bool in_network(LinkId link) const { return is_network_tier(tier_of(link)); }

  void add(const RoutedMessage& routed) {
    for (const Route::Flow& flow : routed.route.flows) {
      Flow made{flow.share * routed.message.size};
      paths_.count_flows(routed.route.links_of(flow), +1);
      for (const LinkShare& share : routed.route.links_of(flow)) {
        if (in_network(share.link)) made.links.push_back(share);
      }
      if (made.links.empty() || made.size == Bytes()) continue;
      round_trip_ = std::max(round_trip_, 2 * flow.latency);
      line_rate_ = std::max(line_rate_, rate_of(made.links.front().link));
      flows_.push_back(std::move(made));
    }
  }

  std::optional<std::string> check_flows() {
    std::map<LinkId, Bytes> sent;  // By NIC
    for (const Flow& flow : flows_) sent[flow.links.front().link] += flow.size;
    std::map<LinkId, Demand> demands;
    for (const auto& [size, links] : flows_) {
      const auto [nic, nic_fraction] = links.front();
      for (const auto [link, fraction] : links) {
        Demand& demand = demands[link];
        demand.offered += rate_of(nic) * (size / sent[nic]) * (fraction / nic_fraction);
        demand.bytes += fraction * size;
        ++demand.flows;
        demand.smallest = std::min(demand.smallest, size);
        demand.largest = std::max(demand.largest, size);
      }
    }
    // An incast has no victim if all the flows share a link that is as overloaded as any.
    double most_load = 0;
    double shared_load = 0;
    for (const auto& [link, demand] : demands) {
      most_load = std::max(most_load, demand.offered / rate_of(link));
      if (demand.flows < flows_.size()) continue;
      shared_load = std::max(shared_load, demand.offered / rate_of(link));
    }
    for (const auto& [link, demand] : demands) {
      if (auto finding = judge(link, demand, shared_load < most_load)) return finding;
      // A few fast flows, each hashed over the paths, collide for a while; many slow ones do not.
      if (transport_.type == TransportType::uec && fabric_.routing() == Routing::spray &&
          rate_of(link) > 1.5 * line_rate_ && demand.offered > 0.9 * rate_of(link) &&
          flows_.size() <= 2 * sent.size() && demand.largest > line_rate_ * round_trip_) {
        return fmt::format(
            "a few sprayed flows fill the {} links, over which their packets will spread unevenly",
            tier_of(link));
      }
    }
    return std::nullopt;
  }

  /// A step too large to route is judged by the whole run: its busiest link against its NICs.
  std::optional<std::string> check_totals(const BoundOp& op, const StepRange& range) {
    flows_.clear();
    route_sample(paths_, op, range, {251, 1},
                 [&](const RoutedMessage& routed, double) { add(routed); });
    Duration sending;
    for (const Flow& flow : flows_) {
      sending = std::max(sending, outcome_.traffic_on(flow.links.front().link).busy);
    }
    if (sending == Duration() || !outcome_.bottleneck || !in_network(*outcome_.bottleneck))
      return {};
    const Bytes bytes = outcome_.traffic_on(*outcome_.bottleneck).bytes;
    return judge(*outcome_.bottleneck, {bytes / sending, bytes / range.steps, 0, bytes, bytes},
                 true);
  }

  [[nodiscard]] std::optional<std::string> judge(LinkId link, const Demand& demand,
                                                 bool has_bystanders) {
    const Bandwidth rate = rate_of(link);
    if (demand.offered <= 1.05 * rate) return std::nullopt;
    const Bytes backlog = demand.bytes * (1 - rate / demand.offered);
    const auto finding = [&](const char* effect) {
      return fmt::format("a {} link is offered more than it can carry, so {}", tier_of(link),
                         effect);
    };
    const bool outlasts_round_trip = backlog > line_rate_ * round_trip_;
    if (transport_.congestion_control == CongestionControl::dcqcn &&
        backlog > transport_.dcqcn_threshold(line_rate_)) {
      return finding("DCQCN will cut rates, which may take twice as long");
    }
    if (transport_.type == TransportType::uec && outlasts_round_trip) {
      return finding("packets will be trimmed and windows cut");
    }
    if (outlasts_round_trip && demand.smallest < demand.largest / 10) {
      return finding("small messages will queue behind large ones, perhaps for many times as long");
    }
    // An input may take an eighth of the free buffer, and so a ninth of it all.
    const Bytes pauses_at =
        transport_.type == TransportType::roce
            ? transport_.buffer.value_or(TransportSpec::usual_buffer(line_rate_)) / 9
            : 128_KiB;
    if (transport_.type == TransportType::uec || backlog <= pauses_at) return std::nullopt;
    if (!transport_.pfc) return finding("packets will be dropped and sent again");
    if (!has_bystanders) return std::nullopt;
    return finding("pauses may spread, and hold up other flows for many times as long");
  }

  [[nodiscard]] Bandwidth rate_of(LinkId link) { return paths_.router().rate(link); }

  const Simulation& simulation_;
  const Outcome& outcome_;
  const Fabric& fabric_;
  const TransportSpec& transport_;
  MessageRouter paths_;
  double messages_left_ = 500'000;  ///< To route
  std::vector<Flow> flows_;
  Duration round_trip_;
  Bandwidth line_rate_;
};

/// Whether a cable goes down during the run, and flows see only a slower trunk.
bool trunk_hides_outage(const Simulation& simulation, Duration end) {
  MessageRouter paths(simulation);
  Router& router = paths.router();
  const auto is_pooled = [&](const Cable& cable) {
    return router.rate(outward(cable.duplex)) > Bandwidth();
  };
  for (const Duration date : router.change_dates()) {
    if (date >= end) break;
    router.apply_next_change();
    for (const Damage& damage : simulation.fabric.damages()) {
      if (damage.at != date || damage.left > 0) continue;
      if (std::ranges::any_of(damage.parts.cables, is_pooled)) return true;
    }
  }
  return false;
}

Warnings ignored_by_flows(const Simulation& simulation, const Outcome& outcome) {
  Warnings found;
  const auto note = [&](bool given, const std::string& key) {
    if (!given) return;
    found.push_back({"ignored-setting", key + " has no effect on flows; use --engine packet"});
  };
  note(std::ranges::any_of(simulation.workload.ops, &Op::priority), "priority");
  // The other keys act only under congestion, which has its own warning.
  if (const auto& transport = simulation.fabric.transport()) {
    note(transport->window.kind != WindowSpec::Kind::none, "fabric.transport.window");
    note(transport->buffer.has_value(), "fabric.transport.buffer");
    note(transport->ecn.min || transport->ecn.probability, "fabric.transport.ecn");
    note(transport->timeout.has_value(), "fabric.transport.timeout");
  }
  if (simulation.model.reroute_delay > Duration() && trunk_hides_outage(simulation, outcome.time)) {
    found.push_back({"ignored-setting",
                     "sprayed flows leave a dead link at once, without model.reroute_delay, so "
                     "each failure may cost that much more; check it with --engine packet"});
  }
  return found;
}

/// Settings under which DCQCN cuts no rate.
Warnings ignored_by_packets(const Fabric& fabric, const PortCounts& seen) {
  const TransportSpec& transport = *fabric.transport();
  if (transport.congestion_control != CongestionControl::dcqcn) return {};
  if (seen.marks == 0 && (transport.pfc ? seen.pauses : seen.drops) > 0) {
    return {{"ignored-setting",
             "DCQCN had no effect, since switches paused or dropped before any queue marked a "
             "packet; lower fabric.transport.ecn, or raise the buffer"}};
  }
  if (!transport.dcqcn.min_rate) return {};
  const packets::PortMap map(fabric);
  for (packets::PortId port = 0; port < map.port_count(); ++port) {
    // The port's rate may be off by rounding.
    if (map.is_host(map[port].from) && *transport.dcqcn.min_rate > 0.999 * map[port].rate) {
      return {{"ignored-setting",
               "DCQCN cannot slow a sender whose line rate is no more than "
               "fabric.transport.dcqcn.min_rate; lower that"}};
    }
  }
  return {};
}

}  // namespace

Warnings congestion_warnings(const Simulation& simulation, const Outcome& outcome) {
  const Fabric& fabric = simulation.fabric;
  if (!outcome.packets.empty()) return ignored_by_packets(fabric, outcome.packets.total());
  Warnings found = ignored_by_flows(simulation, outcome);
  if (!fabric.transport()) return found;
  if (auto finding = CongestionCheck(simulation, outcome).first_finding()) {
    const bool lossless = fabric.transport()->type != TransportType::uec && fabric.transport()->pfc;
    if (lossless && fabric.type_name() == "graph") *finding += ", and a cycle may deadlock";
    found.push_back(
        {"congestion", *finding + "; flows cannot show that, so check it with --engine packet"});
  }
  return found;
}

}  // namespace fabricsim
