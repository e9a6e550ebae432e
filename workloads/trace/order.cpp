#include <algorithm>
#include <numeric>
#include <queue>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/names.hpp"
#include "workloads/trace/replay.hpp"

namespace fabricsim::traces {
namespace {

/// Takes the nodes of all ranks as they would get ready on an ideal network. Where the trace gives
/// no order on a stream, that settles it.
class NodeOrder {
 public:
  explicit NodeOrder(Replay& replay)
      : replay_(replay), ranks_(replay.recording.ranks), exchanges_(replay.exchanges.size()) {
    for (std::uint32_t trace = 0; trace < ranks_.size(); ++trace) add_rank(trace);
  }

  std::vector<NodeId> take() {
    while (!ready_.empty()) {
      const auto [date, node, trace] = ready_.top();
      ready_.pop();
      arrive({trace, node});
    }
    for (std::uint32_t trace = 0; trace < ranks_.size(); ++trace) {
      if (replay_.ties[trace].order.size() < ranks_[trace].nodes.size()) refuse(trace);
    }
    return std::move(order_);
  }

 private:
  struct RankState {
    std::vector<std::uint32_t> firsts;  ///< By node: where its followers start
    std::vector<std::uint32_t> followers;
    std::vector<std::uint32_t> waits_left;
    std::vector<Duration> dates;       ///< By node: when it is ready, and later when it ends
    std::vector<std::uint32_t> tails;  ///< By stream
  };
  struct ExchangeState {
    std::size_t awaited = 0;  ///< Parts that hold it up
    std::vector<NodeId> arrived;
    Duration start;
  };

  void add_rank(std::uint32_t trace) {
    const RankTrace& own = ranks_[trace];
    const auto nodes = static_cast<std::uint32_t>(own.nodes.size());
    RankState& state = states_.emplace_back();
    state.firsts.resize(nodes + 2);
    state.waits_left.resize(nodes);
    state.dates.resize(nodes);
    state.tails.resize(own.names.size(), no_index);
    for (const Wait& wait : own.waits) {
      if (wait.node != no_index) ++state.firsts[wait.node + 2];
    }
    std::partial_sum(state.firsts.begin(), state.firsts.end(), state.firsts.begin());
    state.followers.resize(state.firsts.back());
    for (std::uint32_t node = 0; node < nodes; ++node) {
      for (const Wait& wait : own.waits_of(node)) {
        if (wait.node == no_index) continue;
        state.followers[state.firsts[wait.node + 1]++] = node;
        ++state.waits_left[node];
      }
      if (state.waits_left[node] == 0) ready_.emplace(Duration(), node, trace);
      const std::uint32_t exchange = replay_.exchange_of({trace, node});
      if (exchange != no_index && replay_.holds_up_exchange({trace, node}))
        ++exchanges_[exchange].awaited;
    }
    if (!replay_.recording.has_dates()) replay_.ties[trace].previous.assign(nodes, no_index);
  }

  void arrive(NodeId id) {
    const std::uint32_t index = replay_.exchange_of(id);
    if (index == no_index) return finish(id, replay_.node(id).time);
    ExchangeState& exchange = exchanges_[index];
    exchange.arrived.push_back(id);
    if (replay_.holds_up_exchange(id)) {
      --exchange.awaited;
      exchange.start = std::max(exchange.start, states_[id.trace].dates[id.node]);
    }
    if (exchange.awaited > 0) return;
    for (const NodeId part : std::exchange(exchange.arrived, {})) {
      Duration& date = states_[part.trace].dates[part.node];
      date = std::max(date, exchange.start);
      // Any time at all lets work that needs no message go first.
      finish(part, std::max(replay_.exchanges[index].recorded, 1_ns));
    }
  }

  void finish(NodeId id, Duration time) {
    RankState& state = states_[id.trace];
    Replay::Ties& ties = replay_.ties[id.trace];
    Duration& date = state.dates[id.node];
    if (const std::uint32_t stream = replay_.node(id).stream;
        !ties.previous.empty() && stream != no_index) {
      const std::uint32_t previous = std::exchange(state.tails[stream], id.node);
      ties.previous[id.node] = previous;
      if (previous != no_index) date = std::max(date, state.dates[previous]);
    }
    date += time;
    ties.order.push_back(id.node);
    order_.push_back(id);
    for (std::uint32_t at = state.firsts[id.node]; at < state.firsts[id.node + 1]; ++at) {
      const std::uint32_t follower = state.followers[at];
      state.dates[follower] = std::max(state.dates[follower], date);
      if (--state.waits_left[follower] == 0)
        ready_.emplace(state.dates[follower], follower, id.trace);
    }
  }

  /// Follows the waits from a node that is left until they come round.
  [[noreturn]] void refuse(std::uint32_t trace) const {
    std::vector<std::vector<std::uint8_t>> marks;  // 1 if it has finished, 2 if it is on the path
    for (const RankTrace& own : ranks_) marks.emplace_back(own.nodes.size());
    for (const NodeId id : order_) marks[id.trace][id.node] = 1;
    NodeId id{trace, static_cast<std::uint32_t>(std::ranges::find(marks[trace], 0) -
                                                marks[trace].begin())};
    bool across_ranks = false;
    while (std::exchange(marks[id.trace][id.node], 2) != 2) {
      const NodeId from = id;
      if (states_[id.trace].waits_left[id.node] == 0) {
        id = *std::ranges::find_if(
            replay_.exchanges[replay_.exchange_of(id)].parts,
            [&](NodeId of) { return states_[of.trace].waits_left[of.node] > 0; });
        across_ranks = true;
        continue;
      }
      for (const Wait& wait : ranks_[from.trace].waits_of(from.node)) {
        if (wait.node != no_index && marks[from.trace][wait.node] != 1) id.node = wait.node;
      }
    }
    const RankTrace& own = ranks_[id.trace];
    throw InputError(fmt::format(
        "{}: {} on rank {} waits for itself, through a cycle of {}", own.file,
        in_quotes(own.names[replay_.node(id).name]), own.rank,
        across_ranks ? "ranks that wait for each other's communication" : "dependencies"));
  }

  using Ready = std::tuple<Duration, std::uint32_t, std::uint32_t>;  // And its node and trace

  Replay& replay_;
  const std::vector<RankTrace>& ranks_;
  std::vector<RankState> states_;
  std::vector<ExchangeState> exchanges_;
  std::priority_queue<Ready, std::vector<Ready>, std::greater<>> ready_;
  std::vector<NodeId> order_;
};

}  // namespace

std::vector<NodeId> order_nodes(Replay& replay) { return NodeOrder(replay).take(); }

}  // namespace fabricsim::traces
