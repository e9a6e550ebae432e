#include "workloads/nccl/chain.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

namespace fabricsim {
namespace {

/// The lanes of a schedule repeat its first two, as a double tree's do, in other places.
constexpr std::uint32_t lanes_followed = 2;
/// Where a rank sends alike to more ranks than this, one receiver in several stands for its
/// neighbours.
constexpr std::uint32_t most_receivers = 256;
/// Where sends are not forwarded and stages times ranks are more than this, one stage in several
/// stands for its neighbours.
constexpr std::size_t most_turns = std::size_t{1} << 24;
constexpr std::uint32_t no_edge = std::numeric_limits<std::uint32_t>::max();

/// One message of a chain; or, in a stage that repeats, the passage through all its steps.
struct Edge {
  std::uint32_t earlier = no_edge;
  std::uint32_t stage = 0;
  Rank from = 0;
  Rank to = 0;
};

struct Arrival {
  Duration date;
  Edge edge;
};

/// The end of a chain, at a rank or a message.
struct Ready {
  Duration date;
  std::uint32_t edge = no_edge;
};

/// Finds one lane's longest chain. Any protocol would find the same, so hops have nominal costs.
class LaneWalk {
 public:
  LaneWalk(Surveyor& surveyor, const BoundOp& op, std::span<const StepRange> ranges,
           std::uint32_t lane, bool samples_stages, ChainSurvey& survey)
      : surveyor_(surveyor),
        paths_(surveyor.paths),
        op_(op),
        ranges_(ranges),
        lane_(lane),
        share_(op.schedule().blocks(lane).share),
        stride_(samples_stages && !ranges.empty()
                    ? static_cast<std::uint32_t>(
                          (ranges.size() * op.members.size() - 1) / most_turns + 1)
                    : 1),
        survey_(survey),
        ready_(op.members.size()),
        arrivals_(op.members.size()),
        senders_(op.members.size()) {
    for (std::uint32_t stage = 0; stage < ranges.size(); stage += stride_) pass_stage(stage);
    tally_senders();
  }

  [[nodiscard]] Duration length() const { return last().date; }

  void describe_chain(bool with_loads) const {
    std::vector<Edge> chain;
    for (std::uint32_t at = last().edge; at != no_edge; at = edges_[at].earlier) {
      chain.push_back(edges_[at]);
    }
    std::ranges::reverse(chain);

    LinkLoads& loads = surveyor_.step_loads;
    survey_.loaded_all =
        with_loads && chain.size() == ranges_.size() &&
        std::ranges::adjacent_find(chain, std::greater_equal(), &Edge::stage) == chain.end();
    for (const bool remote : {false, true}) surveyor_.loads[remote].clear();
    ByPath<std::optional<std::uint32_t>> sends_until;
    for (const Edge& edge : chain) {
      const StepRange& range = ranges_[edge.stage];
      if (with_loads) load_step(range, loads);
      const std::vector<Edge> passed =
          repeats(edge.stage) > 1 ? slowest_ins_.at(edge.stage) : std::vector{edge};
      std::vector<Hops> hops;
      for (const Edge& each : passed) {
        hops.push_back(describe(each, with_loads ? &loads : nullptr));
        std::optional<std::uint32_t>& until = sends_until[hops.back().remote];
        if (!until) until = senders_[each.from].last_stage[hops.back().remote];
      }
      for (Hops& hop : hops) {
        hop.count =
            stages_like(edge.stage) * repeats(edge.stage) / static_cast<double>(passed.size());
        hop.overlaps = {sends_until.scale_up >= edge.stage, sends_until.network >= edge.stage};
        merge(hop);
      }
    }
  }

 private:
  struct Sender {
    ByPath<double> messages;
    ByPath<Bytes> bytes;
    ByPath<std::uint32_t> last_stage;
  };

  [[nodiscard]] std::uint32_t repeats(std::uint32_t stage) const {
    return ranges_[stage].steps_of(lane_);
  }
  /// How many a stage that is followed stands for.
  [[nodiscard]] double stages_like(std::uint32_t stage) const {
    return std::min<double>(stride_, static_cast<double>(ranges_.size() - stage));
  }
  [[nodiscard]] const Ready& last() const {
    return *std::ranges::max_element(ready_, {}, &Ready::date);
  }

  /// Calls `visit(message, id, receivers)`, with the number of receivers that each stands for.
  template <class Visit>
  void for_each_send(std::uint32_t stage, Rank sender, Visit&& visit) const {
    messages_.clear();
    MessageId id{lane_, ranges_[stage].first_step, sender};
    op_.schedule().sends(lane_, id.step, sender, messages_);
    for (const Message& sent : messages_) {
      const std::uint32_t stride = (sent.fanout - 1) / most_receivers + 1;
      for (Rank to = sent.to + sender % stride; to < sent.to + sent.fanout; to += stride) {
        if (to != sender) visit(unicast_of(sent, id, to), id, stride);
      }
      ++id.index;
    }
  }

  [[nodiscard]] PathSurvey path_of(const UnicastMessage& message, const Route& route) const {
    PathSurvey path{paths_.cost(op_, message).wait + latency_of(route)};
    const Route::Flow& flow = *std::ranges::max_element(route.flows, {}, &Route::Flow::latency);
    for (const auto& [link, fraction] : route.links_of(flow)) {
      const FittedTier tier = surveyor_.tier_of(link);
      if (tier != FittedTier::other) path.links[tier == FittedTier::host] += fraction;
    }
    return path;
  }

  /// Of equal paths, the larger message is the slower.
  Duration nominal_time(const UnicastMessage& message, bool remote) {
    constexpr ByPath<Duration> added = {1_us, 5_us};
    Duration latency;
    if (const Route* const route = paths_.route(op_, message)) {
      latency = paths_.cost(op_, message).wait + latency_of(*route);
      PathSurvey& longest = survey_.longest[remote];
      if (latency > longest.latency) longest = path_of(message, *route);
    }
    return latency + added[remote] + 1_ns * (message.size / (message.size + 1_MiB));
  }

  Ready ready_for(MessageId id) {
    if (!op_.schedule().has_dependencies()) return ready_[id.sender];
    std::vector<MessageId> earlier;
    op_.schedule().prerequisites(id, earlier);
    Ready latest;
    for (const MessageId& each : earlier) {
      if (delivered_[each].date > latest.date) latest = delivered_[each];
    }
    return latest;
  }

  Ready keep(const Arrival& arrival) {
    edges_.push_back(arrival.edge);
    return {arrival.date, static_cast<std::uint32_t>(edges_.size() - 1)};
  }

  void send_from(Rank sender, std::uint32_t stage) {
    const bool listed = op_.schedule().has_dependencies();
    const double steps = stages_like(stage) * repeats(stage);
    std::optional<Bytes> last_size;
    for_each_send(stage, sender, [&](const UnicastMessage& message, MessageId id, double many) {
      const bool remote = !paths_.within_node(op_, message);
      const std::size_t stride = listed ? 1 : (messages_.size() - 1) / most_receivers + 1;
      if (std::exchange(last_size, message.size) != message.size ||
          (id.index + sender) % stride == 0) {
        const Ready start = ready_for(id);
        const Arrival arrival{start.date + nominal_time(message, remote),
                              {start.edge, stage, sender, message.to}};
        Arrival& latest = arrivals_[message.to];
        if (latest.date == Duration()) receivers_.push_back(message.to);
        if (arrival.date > latest.date) latest = arrival;
        if (listed) delivered_[id] = keep(arrival);
      }

      // The switch makes the copies that it sends down.
      if (message.reach == Reach::down_from_switch) return;
      senders_[sender].messages[remote] += steps * many;
      senders_[sender].bytes[remote] += steps * many * message.size / share_;
      senders_[sender].last_stage[remote] = stage;
    });
  }

  void pass_stage(std::uint32_t stage) {
    const double steps = repeats(stage);
    if (steps == 0) return;
    op_.schedule().for_each_sender(lane_, ranges_[stage].first_step,
                                   [&](Rank sender) { send_from(sender, stage); });
    // In a stage that repeats, as round a ring, a chunk meets every hop equally often.
    Duration later_steps;
    if (steps > 1) {
      std::ranges::sort(receivers_);
      for (const Rank to : receivers_) {
        const Arrival& arrival = arrivals_[to];
        slowest_ins_[stage].push_back(arrival.edge);
        later_steps += (arrival.date - ready_[arrival.edge.from].date) * (steps - 1) /
                       static_cast<double>(receivers_.size());
      }
    }
    for (const Rank to : receivers_) {
      Arrival arrival = std::exchange(arrivals_[to], {});
      arrival.date += later_steps;
      if (arrival.date > ready_[to].date) ready_[to] = keep(arrival);
    }
    receivers_.clear();
  }

  void tally_senders() {
    std::map<std::uint32_t, std::pair<double, double>> by_node;
    for (Rank rank = 0; rank < senders_.size(); ++rank) {
      const Sender& sender = senders_[rank];
      for (const bool remote : {false, true}) {
        survey_.rank_messages[remote] =
            std::max(survey_.rank_messages[remote], sender.messages[remote]);
        survey_.rank_bytes[remote] = std::max(survey_.rank_bytes[remote], sender.bytes[remote]);
      }
      if (sender.messages.network == 0) continue;
      auto& [messages, ranks] = by_node[surveyor_.fabric.shape().node_of(paths_.gpu_of(op_, rank))];
      survey_.node_messages = std::max(survey_.node_messages, messages += sender.messages.network);
      survey_.node_senders = std::max(survey_.node_senders, ++ranks);
    }
  }

  void load_step(const StepRange& range, LinkLoads& loads) const {
    loads.clear();
    route_step(paths_, op_, range, [&](const RoutedMessage& routed) {
      routed.for_each_link(
          [&](LinkId link, double share) { loads.add(link, share * routed.message.size); });
      if (survey_.loaded_all) surveyor_.loads[!paths_.within_node(op_, routed.message)].add(routed);
      paths_.count_flows(routed.route.links, +1);
    });
    paths_.forget_flows();
  }

  [[nodiscard]] Hops describe(const Edge& edge, const LinkLoads* loads) const {
    const UnicastMessage ends{.from = edge.from, .to = edge.to};
    Hops hop{.remote = !paths_.within_node(op_, ends)};
    std::optional<UnicastMessage> largest;
    for_each_send(edge.stage, edge.from, [&](const UnicastMessage& sent, MessageId, double many) {
      if (paths_.within_node(op_, sent) != hop.remote) hop.step += many * sent.size / share_;
      if (sent.to == edge.to && (!largest || sent.size > largest->size)) largest = sent;
    });
    hop.message = largest.value().size / share_;
    const Route* const route = paths_.route(op_, largest.value());
    if (route == nullptr) return hop;
    hop.path = path_of(largest.value(), *route);
    for (const LinkShare& used : loads != nullptr ? route->links : std::vector<LinkShare>()) {
      const Duration busy = loads->on(used.link) / paths_.router().rate(used.link);
      if (busy <= hop.on_link) continue;
      hop.on_link = busy;
      hop.tier = surveyor_.tier_of(used.link);
    }
    return hop;
  }

  /// Hops that differ only in their paths are kept as their mean.
  void merge(const Hops& hop) const {
    const auto kind_of = [](const Hops& hops) {
      return std::tuple(hops.remote, hops.message, hops.step, hops.tier, hops.overlaps.scale_up,
                        hops.overlaps.network);
    };
    const auto same = std::ranges::find(survey_.hops, kind_of(hop), kind_of);
    if (same == survey_.hops.end()) return survey_.hops.push_back(hop);
    same->count += hop.count;
    const auto blend = [&](auto& mean, auto more) {
      mean += (more - mean) * (hop.count / same->count);
    };
    blend(same->path.latency, hop.path.latency);
    blend(same->path.links.scale_up, hop.path.links.scale_up);
    blend(same->path.links.network, hop.path.links.network);
    blend(same->on_link, hop.on_link);
  }

  Surveyor& surveyor_;
  MessageRouter& paths_;
  const BoundOp& op_;
  std::span<const StepRange> ranges_;
  std::uint32_t lane_;
  double share_;
  std::uint32_t stride_;  ///< From one stage that is followed to the next
  ChainSurvey& survey_;

  std::vector<Edge> edges_;
  std::vector<Ready> ready_;              ///< By rank
  std::vector<Arrival> arrivals_;         ///< By rank: the last in this stage
  std::vector<Rank> receivers_;           ///< The ranks that have one
  std::map<MessageId, Ready> delivered_;  ///< Only for a schedule with prerequisites
  std::map<std::uint32_t, std::vector<Edge>> slowest_ins_;  ///< By stage that repeats
  std::vector<Sender> senders_;
  mutable std::vector<Message> messages_;
};

}  // namespace

ChainSurvey survey_chain(Surveyor& surveyor, const BoundOp& stepped, bool with_loads) {
  const std::vector<Stage> stages = stepped.schedule().stages();
  const std::vector<StepRange> ranges = step_ranges(stages);
  ChainSurvey survey;
  std::vector<LaneWalk> lanes;
  lanes.reserve(lanes_followed);
  for (std::uint32_t lane = 0; lane < std::min(stepped.schedule().lane_count(), lanes_followed);
       ++lane) {
    lanes.emplace_back(surveyor, stepped, ranges, lane,
                       !with_loads && !stepped.schedule().has_dependencies(), survey);
  }
  std::ranges::max_element(lanes, {}, &LaneWalk::length)->describe_chain(with_loads);
  return survey;
}

}  // namespace fabricsim
