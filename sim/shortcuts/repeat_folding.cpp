#include "sim/shortcuts/repeat_folding.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include <boost/container/small_vector.hpp>

#include "core/lists.hpp"
#include "sim/engines/fast_model.hpp"

namespace fabricsim {

namespace {

/// The classes of one step of the stages. A flow's tags are its stages.
std::optional<FlowGraph::Quotient> fold_step(std::span<const RepeatedStage> stages, Sync sync,
                                             MessageRouter& paths) {
  FlowGraph graph(paths);
  std::vector<std::uint32_t> first_ranks;  // By stage: lane 0's rank 0
  for (const RepeatedStage& stage : stages) {
    first_ranks.push_back(graph.add_ranks(0, 0));
    for (std::uint32_t lane = 0; lane < stage.op.schedule().lane_count(); ++lane)
      graph.add_ranks(stage.op.members.size(), stage.range.steps_of(lane));
  }
  // Under `sync: receipt`, a flow waits for another of its step that is on the same connection.
  bool queues = false;
  std::uint32_t sender = FlowGraph::no_rank;
  std::set<Rank> receivers;  // Of that sender
  const auto add = [&](std::size_t stage, const RoutedMessage& routed) {
    const UnicastMessage& message = routed.message;
    const auto first = static_cast<std::uint32_t>(first_ranks[stage] +
                                                  message.lane * stages[stage].op.members.size());
    if (sync == Sync::receipt) {
      if (std::exchange(sender, first + message.from) != first + message.from) receivers.clear();
      queues = queues || routed.route.flows.size() > 1 || !receivers.insert(message.to).second;
    }
    graph.add(routed,
              {first + message.from, first + message.to, static_cast<std::uint32_t>(stage)});
  };
  if (!route_repeats(stages, paths, add) || queues) return std::nullopt;
  std::optional<FlowGraph::Quotient> quotient = graph.fold(0.5);
  if (quotient && 2 * quotient->flows.size() > graph.flow_count()) return std::nullopt;
  return quotient;
}

}  // namespace

/// Takes the classes through their steps as the RankScheduler and the MessageLayer would. If they
/// settle into a cycle, it leaves out whole laps of it; if only to a steady pace, it spends
/// some tolerance and keeps to that.
class RepeatFold::Run final : private FlowListener {
 public:
  Run(const RepeatFold& fold, double tolerance, const std::function<void(double)>& done)
      : fold_(fold),
        tolerance_(tolerance),
        done_(done),
        model_(fold.rates_, {}),
        started_(fold.ranks_.size()),
        queues_(fold.flows_.size()),
        window_start_(queues_) {
    model_.report_to(*this);
  }

  std::optional<Times> until(Duration limit) {
    for (std::uint32_t rank = 0; rank < started_.size(); ++rank) go_on(rank);
    model_.run_before(limit);
    const auto is_busy = [](const Queue& queue) { return !queue.sent.empty(); };
    if (std::ranges::any_of(queues_, is_busy) || model_.now() + skipped_time_ >= limit)
      return std::nullopt;
    const auto end_of = [&](const std::vector<std::uint32_t>& flows) {
      Duration end;
      for (const std::uint32_t flow : flows) end = std::max(end, queues_[flow].last_arrival);
      return end + skipped_time_;
    };
    return Times{mapped(fold_.flows_of_stage_, end_of), approximate_};
  }

 private:
  struct Queue {
    std::uint32_t arrivals = 0;
    Duration last_arrival;
    /// The dates of those that have yet to arrive.
    boost::container::small_vector<Duration, 2> sent;
  };
  /// The state when flow 0 had just arrived.
  struct Snapshot {
    Duration date;
    std::vector<Queue> queues;
    std::uint32_t lap = 0;  ///< The steps since the snapshot before, if that was the same
  };

  void go_on(std::uint32_t index) {
    const LaneRank& rank = fold_.ranks_[index];
    std::uint32_t& started = started_[index];
    const auto is_in = [&](std::uint32_t flow) { return queues_[flow].arrivals >= started; };
    for (; started + skipped_steps_ < rank.steps && std::ranges::all_of(rank.awaits, is_in);
         ++started) {
      for (const std::uint32_t flow : rank.sends) {
        queues_[flow].sent.push_back(model_.now());
        if (queues_[flow].sent.size() == 1) launch(flow);
      }
    }
  }

  void launch(std::uint32_t index) {
    const Flow& flow = fold_.flows_[index];
    const Duration waited = model_.now() - queues_[index].sent.front();
    model_.launch(index, std::max(Duration(), flow.wait - waited), flow.size, flow.links);
  }

  void drained(std::span<std::uint32_t> tags) override {
    constexpr double messages_between_reports = 1e6;
    bool first_arrived = false;
    for (const std::uint32_t index : tags) {
      Queue& queue = queues_[index];
      ++queue.arrivals;
      queue.last_arrival = model_.now();
      queue.sent.erase(queue.sent.begin());
      if (!queue.sent.empty()) launch(index);
      const Flow& flow = fold_.flows_[index];
      go_on(flow.receiver);
      go_on(flow.sender);
      unreported_ += flow.messages;
      first_arrived = first_arrived || index == 0;
    }
    if (first_arrived && skipped_steps_ == 0) look_for_cycle();
    if (first_arrived && skipped_steps_ == 0 && tolerance_ > 0) look_for_pace();
    if (unreported_ > messages_between_reports) done_(std::exchange(unreported_, 0));
  }

  /// Whether all is as in the snapshot, `lap` steps on.
  [[nodiscard]] bool repeats_snapshot(std::uint32_t lap) const {
    const Duration shift = model_.now() - snapshot_.date;
    const Duration slack = model_.now() * (same_date - 1);
    const auto shifted = [&](Duration now, Duration then) {
      return now - then - shift <= slack && then + shift - now <= slack;
    };
    return std::ranges::equal(queues_, snapshot_.queues, [&](const Queue& now, const Queue& then) {
      return now.arrivals == then.arrivals + lap && shifted(now.last_arrival, then.last_arrival) &&
             std::ranges::equal(now.sent, then.sent, shifted);
    });
  }

  /// The dates do not show how far a flow has drained, so a lap must come twice running.
  void look_for_cycle() {
    constexpr std::uint32_t longest_lap = 64;
    const std::uint32_t lap =
        snapshot_.queues.empty() ? longest_lap : queues_[0].arrivals - snapshot_.queues[0].arrivals;
    const bool repeats = repeats_snapshot(lap);
    if (repeats && lap == snapshot_.lap)
      skip(steps_left() / lap * lap, (model_.now() - snapshot_.date) / lap);
    if (repeats || lap >= longest_lap) snapshot_ = {model_.now(), queues_, repeats ? lap : 0};
  }

  /// In a window of as many steps as there are classes, each has felt all that can hold it up. The
  /// pace is steady once all classes keep it, and two windows running agree on it.
  void look_for_pace() {
    constexpr std::size_t shortest_window = 256;
    const std::size_t steps = queues_[0].arrivals - window_start_[0].arrivals;
    if (steps < std::max(queues_.size(), shortest_window)) return;
    Bracket paces{Duration(std::numeric_limits<double>::infinity()), Duration()};
    Duration mean;
    for (std::size_t flow = 0; flow < queues_.size(); ++flow) {
      const Queue& now = queues_[flow];
      const Queue& then = window_start_[flow];
      const Duration pace =
          (now.last_arrival - then.last_arrival) / std::max(now.arrivals - then.arrivals, 1U);
      paces = {std::min(paces.least, pace), std::max(paces.most, pace)};
      mean += pace / static_cast<double>(queues_.size());
    }
    window_start_ = queues_;
    const double change = std::abs(std::exchange(pace_, mean) / mean - 1);
    if (change > tolerance_ / 8 || !paces.safe_answers(tolerance_ / 2)) return;
    approximate_ = true;
    skip(steps_left(), mean);
  }

  [[nodiscard]] std::uint32_t steps_left() const {
    std::uint32_t left = std::numeric_limits<std::uint32_t>::max();
    for (const Flow& flow : fold_.flows_)
      left = std::min(left, fold_.ranks_[flow.sender].steps - started_[flow.sender]);
    return left;
  }

  void skip(std::uint32_t steps, Duration pace) {
    skipped_steps_ = steps;
    skipped_time_ = steps * pace;
    unreported_ += skipped_steps_ * sum_of(fold_.flows_, &Flow::messages);
  }

  const RepeatFold& fold_;
  double tolerance_;
  const std::function<void(double)>& done_;
  FastModel model_;
  std::vector<std::uint32_t> started_;  ///< Steps, by rank
  std::vector<Queue> queues_;           ///< By flow
  double unreported_ = 0;

  Snapshot snapshot_;
  std::vector<Queue> window_start_;
  Duration pace_;  ///< Of the last window: the time for a step
  bool approximate_ = false;
  std::uint32_t skipped_steps_ = 0;
  Duration skipped_time_;
};

std::optional<RepeatFold> RepeatFold::find(std::span<const RepeatedStage> stages, Sync sync,
                                           MessageRouter& paths) {
  // Telling the classes apart costs about as much as simulating a few steps.
  constexpr std::uint32_t fewest_steps = 20;
  const auto suits = [](const RepeatedStage& stage) {
    return stage.range.steps >= fewest_steps && !stage.must_end_together;
  };
  // Adaptive runs start drifting flows on ticks, which a fold does not; see StartTicks.
  if (sync == Sync::barrier || paths.router().adaptive() || !std::ranges::all_of(stages, suits))
    return std::nullopt;
  std::optional<FlowGraph::Quotient> quotient = fold_step(stages, sync, paths);
  if (!quotient) return std::nullopt;
  RepeatFold made;
  made.flows_ = std::move(quotient->flows);
  made.rates_ = std::move(quotient->rates);
  made.ranks_.resize(quotient->ranks);
  made.flows_of_stage_.resize(stages.size());
  for (std::uint32_t index = 0; index < made.flows_.size(); ++index) {
    const Flow& flow = made.flows_[index];
    made.ranks_[flow.sender].steps = flow.steps;
    made.ranks_[flow.sender].sends.push_back(index);
    made.ranks_[flow.receiver].awaits.push_back(index);
    if (sync == Sync::rank) made.ranks_[flow.sender].awaits.push_back(index);
    for (const std::uint32_t stage : flow.tags) made.flows_of_stage_[stage].push_back(index);
  }
  return made;
}

double RepeatFold::messages() const {
  return sum_of(flows_, [&](const Flow& flow) { return 1.0 * ranks_[flow.sender].steps; });
}

std::optional<RepeatFold::Times> RepeatFold::run(Duration limit, double tolerance,
                                                 const std::function<void(double)>& done) const {
  return Run(*this, tolerance, done).until(limit);
}

}  // namespace fabricsim
