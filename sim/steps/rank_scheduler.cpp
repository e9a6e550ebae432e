#include <algorithm>
#include <utility>

#include "sim/large_vector.hpp"
#include "sim/steps/step_scheduler.hpp"

namespace fabricsim {
namespace {

constexpr std::uint32_t any_step = std::numeric_limits<std::uint32_t>::max();

/// The messages of one step of one lane, which all steps of a range share; or those of a whole
/// pipeline, each with the steps in which it is sent.
class LaneStep {
 public:
  struct Edge {
    Bytes size;
    Rank to;
    std::uint32_t inlet;  ///< Its counter of arrivals
    NicIndex nic;
    Reach reach;
    bool reduces;
  };

  /// From the range's first.
  struct Steps {
    std::uint32_t first = 0;
    std::uint32_t last = any_step;
  };

  /// With `any_step`, the schedule's recurring messages.
  LaneStep(const Schedule& schedule, std::uint32_t lane, std::uint32_t step)
      : ranks_left(schedule.rank_count()), firsts_(ranks_left + 1) {
    edges_.reserve(ranks_left);
    const auto add = [&](const UnicastMessage& message) {
      ++firsts_[message.from + 1].edge;
      edges_.push_back({message.size, message.to, firsts_[message.to + 1].inlet++, message.nic,
                        message.reach, message.reduces});
    };
    if (step == any_step) {
      add_recurring(schedule, lane, add);
    } else {
      for_each_message(schedule, lane, step, add);
    }
    for (Rank rank = 0; rank < ranks_left; ++rank) {
      firsts_[rank + 1].edge += firsts_[rank].edge;
      firsts_[rank + 1].inlet += firsts_[rank].inlet;
    }
    for (Edge& edge : edges_) edge.inlet += firsts_[edge.to].inlet;
    arrivals.resize(edges_.size());
    for (std::size_t edge = 0; edge < steps_.size(); ++edge)
      arrivals[edges_[edge].inlet] = steps_[edge].first;
  }

  [[nodiscard]] Steps steps_of(const Edge& edge) const {
    return steps_.empty() ? Steps() : steps_[&edge - edges_.data()];
  }

  [[nodiscard]] std::span<const Edge> edges_from(Rank rank) const {
    return {edges_.data() + firsts_[rank].edge, edges_.data() + firsts_[rank + 1].edge};
  }
  [[nodiscard]] std::span<const std::uint32_t> arrivals_at(Rank rank) const {
    return {arrivals.data() + firsts_[rank].inlet, arrivals.data() + firsts_[rank + 1].inlet};
  }

  /// Guesses that all ranks have equally many edges, rather than wait to learn where they start.
  void fetch(Rank rank) const {
    prefetch(firsts_[rank]);
    if (edges_.empty()) return;
    const std::size_t guess = rank * edges_.size() / (firsts_.size() - 1);
    prefetch(edges_[guess]);
    prefetch(arrivals[guess]);
  }

  /// By inlet. An edge delivers in step order, so a count says which steps' messages are in.
  LargeVector<std::uint32_t> arrivals;
  std::uint32_t ranks_left;  ///< Yet to pass the range

 private:
  struct Firsts {
    std::uint32_t edge = 0;
    std::uint32_t inlet = 0;
  };

  template <class Add>
  void add_recurring(const Schedule& schedule, std::uint32_t lane, const Add& add) {
    for (Rank rank = 0; rank < schedule.rank_count(); ++rank) {
      std::vector<RecurringMessage> messages;
      schedule.recurring_sends(lane, rank, messages);
      for (const auto& [message, first, steps] : messages) {
        add(unicast_of(message, {.sender = rank}, message.to));
        steps_.push_back({first, first + steps - 1});
      }
    }
  }

  LargeVector<Firsts> firsts_;  ///< By rank
  LargeVector<Edge> edges_;
  std::vector<Steps> steps_;  ///< Like `edges_`, of recurring messages
};

/// The steps of the ranges if they are all of a pipeline, or else 0. Its ranks stand at thousands
/// of steps at once, too many to keep a list for each.
std::uint32_t steps_of_pipeline(const Schedule& schedule, const std::vector<StepRange>& ranges) {
  std::vector<RecurringMessage> any;
  if (ranges.size() < 2 || ranges[0].first_step > 0 || !schedule.recurring_sends(0, 0, any))
    return 0;
  const std::uint32_t steps = ranges.back().first_step + ranges.back().steps;
  return steps == schedule.step_count() ? steps : 0;
}

/// A rank is done when its lanes are, and its sends that no step awaits.
class RankScheduler final : public StepScheduler {
 public:
  RankScheduler(const BoundOp& op, std::vector<StepRange> ranges, bool awaits_sends,
                Transport& transport, RankListener& listener)
      : StepScheduler(op, transport, listener, op.schedule().lane_count() + 1),
        whole_{.steps = steps_of_pipeline(op.schedule(), ranges)},
        ranges_(recurs() ? std::vector{StepRange{&whole_, 0, 0, whole_.steps}} : std::move(ranges)),
        lanes_(op.schedule().lane_count()),
        awaits_sends_(awaits_sends),
        lane_steps_(ranges_.size() * lanes_),
        cursors_(op.members.size() * lanes_) {}

  void enter(Rank rank) override {
    for (std::uint32_t lane = 0; lane < lanes_; ++lane) {
      cursor(rank, lane).range = 0;
      go_on(rank, lane);
      settle_signalled(lane);
    }
    close_one(rank);
  }

  void expect(const UnicastMessage& message) override {
    const std::uint32_t range = range_of(message);
    prefetch(lane_step(range, message.lane)->arrivals[static_cast<std::uint32_t>(message.token)]);
    for (const Rank rank : {message.from, message.to}) {
      prefetch(cursor(rank, message.lane));
      fetch_next_step(range, rank, message.lane);
    }
  }

  void delivered(const UnicastMessage& message) override {
    const std::uint32_t range = range_of(message);
    std::uint32_t& arrived =
        lane_step(range, message.lane)->arrivals[static_cast<std::uint32_t>(message.token)];
    const std::uint32_t repeat =
        std::exchange(arrived, (message.token & last_of_edge) != 0 ? any_step : arrived + 1);
    const Cursor& receiver = cursor(message.to, message.lane);
    if (receiver.range == range && receiver.repeat == repeat) settle(message.to, message.lane);
    if (awaits_sends(range)) {
      settle(message.from, message.lane);
    } else {
      close_one(message.from);
    }
    settle_signalled(message.lane);
  }

 private:
  /// Where a rank stands in one lane.
  struct Cursor {
    std::uint32_t range = std::numeric_limits<std::uint32_t>::max();  ///< Until it enters
    std::uint32_t repeat = 0;   ///< Counts the steps that a coarse one stands for
    std::uint32_t awaited = 0;  ///< Messages of this step
  };

  /// A token holds this flag, a range and an inlet.
  static constexpr std::uint64_t last_of_edge = std::uint64_t{1} << 63;
  static std::uint32_t range_of(const UnicastMessage& message) {
    return static_cast<std::uint32_t>((message.token & ~last_of_edge) >> 32);
  }

  [[nodiscard]] bool recurs() const { return whole_.steps > 0; }

  Cursor& cursor(Rank rank, std::uint32_t lane) {
    return cursors_[std::size_t{rank} * lanes_ + lane];
  }
  std::unique_ptr<LaneStep>& lane_step(std::uint32_t range, std::uint32_t lane) {
    return lane_steps_[std::size_t{range} * lanes_ + lane];
  }

  /// The signals of a coarse step must not overtake its message.
  [[nodiscard]] bool awaits_sends(std::uint32_t range) const {
    return awaits_sends_ || ranges_[range].stage->stands_for > 1;
  }

  void fetch_next_step(std::uint32_t range, Rank rank, std::uint32_t lane) {
    if (range + 1 == ranges_.size()) return;
    if (const std::unique_ptr<LaneStep>& next = lane_step(range + 1, lane)) next->fetch(rank);
  }

  void settle(Rank rank, std::uint32_t lane) {
    Cursor& at = cursor(rank, lane);
    if (--at.awaited > 0) return;
    ++at.repeat;
    go_on(rank, lane);
  }

  /// A list spares the stack, since signals go all the way round a ring.
  void settle_signalled(std::uint32_t lane) {
    while (!signalled_.empty()) {
      const Rank rank = signalled_.back();
      signalled_.pop_back();
      settle(rank, lane);
    }
  }

  /// Starts steps until one leaves the rank something to wait for.
  void go_on(Rank rank, std::uint32_t lane) {
    Cursor& at = cursor(rank, lane);
    for (; at.range < ranges_.size(); ++at.range, at.repeat = 0) {
      const StepRange& range = ranges_[at.range];
      const std::uint32_t steps = range.steps_of(lane);
      if (steps == 0) continue;
      std::unique_ptr<LaneStep>& messages = lane_step(at.range, lane);
      if (!messages)
        messages = std::make_unique<LaneStep>(op().schedule(), lane,
                                              recurs() ? any_step : range.first_step);
      const std::uint32_t span = range.stage->stands_for;
      for (; at.repeat < steps * span; ++at.repeat) {
        if (const std::uint32_t into = at.repeat % span; into == 0) {
          start_step(*messages, rank, lane, at, range.first_step + at.repeat / span);
        } else {
          signal_steps(*messages, rank, lane, at, at.repeat - into + span - 1);
        }
        if (at.awaited > 0) return;
      }
      if (--messages->ranks_left == 0) messages.reset();
    }
    close_one(rank);
  }

  static void await_arrivals(const LaneStep& messages, Rank rank, Cursor& at) {
    for (const std::uint32_t arrived : messages.arrivals_at(rank)) {
      if (arrived <= at.repeat) ++at.awaited;
    }
  }

  /// The first of the steps that a coarse one stands for has sent all their bytes. The others, up
  /// to `last`, take no time, and the rank goes as far through them as its arrivals allow.
  void signal_steps(LaneStep& messages, Rank rank, std::uint32_t lane, Cursor& at,
                    std::uint32_t last) {
    for (const std::uint32_t arrived : messages.arrivals_at(rank)) last = std::min(last, arrived);
    at.repeat = std::max(at.repeat, last);
    await_arrivals(messages, rank, at);
    for (const LaneStep::Edge& edge : messages.edges_from(rank)) {
      const std::uint32_t before = std::exchange(messages.arrivals[edge.inlet], at.repeat + 1);
      const Cursor& receiver = cursor(edge.to, lane);
      if (receiver.range == at.range && before <= receiver.repeat && receiver.repeat <= at.repeat)
        signalled_.push_back(edge.to);
    }
  }

  void start_step(const LaneStep& messages, Rank rank, std::uint32_t lane, Cursor& at,
                  std::uint32_t step) {
    await_arrivals(messages, rank, at);
    fetch_next_step(at.range, rank, lane);
    for (const LaneStep::Edge& edge : messages.edges_from(rank)) {
      const auto [first, last] = messages.steps_of(edge);
      if (at.repeat < first || at.repeat > last) continue;
      prefetch(messages.arrivals[edge.inlet]);
      ++(awaits_sends(at.range) ? at.awaited : open_[rank]);
      transport_.send(
          *this,
          {edge.size,
           (at.repeat == last ? last_of_edge : 0) | std::uint64_t{at.range} << 32 | edge.inlet,
           lane, step, rank, edge.to, edge.nic, edge.reach, edge.reduces},
          1);
    }
  }

  Stage whole_;  ///< All of a pipeline's steps
  std::vector<StepRange> ranges_;
  std::uint32_t lanes_;
  bool awaits_sends_;
  std::vector<std::unique_ptr<LaneStep>> lane_steps_;
  LargeVector<Cursor> cursors_;
  std::vector<Rank> signalled_;  ///< Each has one arrival to settle
};

}  // namespace

std::unique_ptr<StepScheduler> make_rank_scheduler(const BoundOp& op, std::vector<StepRange> ranges,
                                                   bool awaits_sends, Transport& transport,
                                                   RankListener& listener) {
  return std::make_unique<RankScheduler>(op, std::move(ranges), awaits_sends, transport, listener);
}

}  // namespace fabricsim
