#include "sim/shortcuts/folding.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "sim/analysis/schedule_walk.hpp"

namespace fabricsim {
namespace {

struct Orbit {
  std::uint32_t first = 0;
  std::uint32_t size = 0;
};

std::vector<Orbit> orbits_of(const std::vector<std::uint32_t>& classes) {
  std::vector<Orbit> orbits;
  for (std::uint32_t item = 0; item < classes.size(); ++item) {
    if (classes[item] >= orbits.size()) orbits.resize(classes[item] + 1);
    Orbit& orbit = orbits[classes[item]];
    if (orbit.size++ == 0) orbit.first = item;
  }
  return orbits;
}

/// A flow with its links replaced by their classes: wait, payload, efficiency and fractions.
using FlowKind = std::tuple<Duration, Bytes, double, std::map<std::uint32_t, double>>;

/// Counts the flows of one sender `weight` times each. False if one has no route or several legs.
bool count_flow_kinds(const BoundOp& op, UnicastMessage message, double weight,
                      const Symmetry& symmetry, MessageRouter& paths,
                      std::map<FlowKind, double>& counts) {
  for (message.to = 0; message.to < op.members.size(); ++message.to) {
    if (message.to == message.from) continue;
    const Route* const route = paths.route(op, message);
    if (route == nullptr || route->flows.back().leg > 0) return false;
    const MessageCost cost = paths.cost(op, message);
    for (const Route::Flow& flow : route->flows) {
      std::map<std::uint32_t, double> fractions;
      for (const auto [link, fraction] : route->links_of(flow)) {
        fractions[symmetry.link_class[link]] += fraction;
      }
      counts[{cost.wait + flow.latency, flow.share * message.size, cost.efficiency,
              std::move(fractions)}] += weight;
    }
  }
  return true;
}

}  // namespace

std::optional<Fold> Fold::find(const Simulation& simulation, const BoundOp& op,
                               const StepRange& step, MessageRouter& paths) {
  // Relays may use any GPU of the job, so the symmetry must hold for all of them.
  if (op.members.size() != simulation.placement.size() || paths.router().adaptive() ||
      simulation.model.sync == Sync::receipt) {
    return std::nullopt;
  }
  if (op.schedule().lane_count() != 1 || step.steps != 1) return std::nullopt;
  const std::optional<Message> message = uniform_message(op.schedule(), step, 0);
  if (!message) return std::nullopt;
  const std::vector<GpuId> gpus = paths.gpus_of(op);
  std::optional<Symmetry> symmetry = paths.router().symmetry(gpus);
  if (!symmetry) return std::nullopt;
  const std::vector<Orbit> senders = orbits_of(symmetry->gpu_class);
  if (2 * senders.size() > gpus.size()) return std::nullopt;

  std::map<FlowKind, double> counts;
  for (const Orbit& orbit : senders) {
    const UnicastMessage first = unicast_of(*message, {0, step.first_step, orbit.first}, 0);
    if (!count_flow_kinds(op, first, orbit.size, *symmetry, paths, counts)) return std::nullopt;
  }

  const std::vector<Orbit> links = orbits_of(symmetry->link_class);
  Fold fold;
  fold.ranks_alike_ = senders.size() == 1;
  fold.per_rank_ = static_cast<double>(gpus.size() - 1) * message->size;
  fold.link_class_ = std::move(symmetry->link_class);
  fold.bytes_per_link_.resize(links.size());
  for (const auto& [kind, count] : counts) {
    const auto& [wait, payload, efficiency, fractions] = kind;
    RoutedFlow& flow = fold.flows_.emplace_back(RoutedFlow{wait, payload / efficiency});
    for (const auto& [link_class, fraction] : fractions) {
      const double load = fraction * count / links[link_class].size;
      flow.links.push_back({links[link_class].first, load});
      fold.bytes_per_link_[link_class] += load * payload;
    }
  }
  return fold;
}

Duration Fold::longest_time(const Router& router) const {
  std::map<LinkId, double> weights;
  for (const RoutedFlow& flow : flows_) {
    for (const auto [link, load] : flow.links) weights[link] += load;
  }
  Duration longest;
  for (const RoutedFlow& flow : flows_) {
    for (const LinkShare& share : flow.links) {
      longest =
          std::max(longest, flow.wait + weights[share.link] * flow.size / router.rate(share.link));
    }
  }
  return longest;
}

void Fold::book(const BoundOp& op, TrafficCounters& counters) const {
  for (const JobRank rank : op.members) counters.book_rank(op.account, rank, per_rank_, per_rank_);
  for_each_link([&](LinkId link, Bytes size) { counters.book_unseen(op.account, link, size); });
}

}  // namespace fabricsim
