#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "core/ids.hpp"
#include "core/units.hpp"

namespace fabricsim {

/// One send, or the same send to each of a range of ranks.
struct Message {
  Rank to = 0;
  Bytes size;
  /// Ranks to .. to + fanout - 1 each get a message of this size. One to the sender is free.
  std::uint32_t fanout = 1;
  NicIndex nic = any_nic;
  bool reduces = false;  ///< The receiver adds it to what it holds
  Reach reach = Reach::whole_path;
};

/// Names the `index`-th entry of Schedule::sends(lane, step, sender).
struct MessageId {
  std::uint32_t lane = 0;
  std::uint32_t step = 0;
  Rank sender = 0;
  std::uint32_t index = 0;

  auto operator<=>(const MessageId&) const = default;
};

/// A message that is sent once in each of some consecutive steps.
struct RecurringMessage {
  Message message;
  std::uint32_t first_step = 0;
  std::uint32_t steps = 0;
};

/// Consecutive steps that send the same messages, apart from their blocks and `reduces`.
struct Stage {
  std::uint32_t steps = 1;
  /// If set, the stage opens a phase of this name, which lasts until the next one opens.
  std::string phase;
  /// All ranks and lanes start the stage together, whatever the sync mode. Every phase but the
  /// first opens with a barrier.
  bool barrier = false;
  /// If set, lane l sends only in the first lane_steps[l] steps of the stage.
  std::vector<std::uint32_t> lane_steps;
  /// In a coarsened schedule, the steps that each one stands for. A rank's next step then waits for
  /// the ranks up to that many hops upstream, as the last of those steps would.
  std::uint32_t stands_for = 1;

  [[nodiscard]] std::uint32_t steps_of(std::uint32_t lane) const {
    return lane_steps.empty() ? steps : lane_steps[lane];
  }
};

/// How a lane cuts its share of the data. Every rank has a slot for each block, numbered like it,
/// and then scratch slots, which start empty. collectives/verify/goal.hpp says who starts with
/// what.
struct Blocks {
  double share = 1;  ///< Of the buffer
  std::uint32_t count = 0;
  std::uint32_t scratch = 0;
};

/// One slot's contents going into another slot.
struct Move {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  bool adds = false;  ///< Otherwise it overwrites
};

/// The messages of one collective over ranks 0 .. rank_count() - 1, generated on demand.
/// A lane is an independent sub-collective on a share of the buffer, and is ECMP's channel.
class Schedule {
 public:
  virtual ~Schedule() = default;

  [[nodiscard]] virtual std::uint32_t rank_count() const = 0;
  [[nodiscard]] virtual std::uint32_t lane_count() const { return 1; }

  /// Covers every step, in order. Empty when there is nothing to send.
  [[nodiscard]] virtual std::vector<Stage> stages() const = 0;

  /// Appends what `sender` sends. Steps count from 0 across all stages.
  virtual void sends(std::uint32_t lane, std::uint32_t step, Rank sender,
                     std::vector<Message>& messages) const = 0;

  // Where a schedule has as many steps as ranks, asking every rank in each would take too long.

  /// If few ranks send in the step, may set `ranks` to them, rising, and return true.
  virtual bool few_senders(std::uint32_t /*lane*/, std::uint32_t /*step*/,
                           std::vector<Rank>& /*ranks*/) const {
    return false;
  }
  /// May append what `sender` sends in all steps together, by connection, and return true.
  virtual bool total_sends(std::uint32_t /*lane*/, Rank /*sender*/,
                           std::vector<Message>& /*messages*/) const {
    return false;
  }

  /// May append all that `sender` ever sends, in the order of any one step, and return true. None
  /// has a fanout.
  virtual bool recurring_sends(std::uint32_t /*lane*/, Rank /*sender*/,
                               std::vector<RecurringMessage>& /*messages*/) const {
    return false;
  }

  /// Calls `visit(rank)`, rising, for at least the ranks that send in the step.
  template <class Visit>
  void for_each_sender(std::uint32_t lane, std::uint32_t step, Visit&& visit) const {
    if (std::vector<Rank> ranks; few_senders(lane, step, ranks)) {
      for (const Rank rank : ranks) visit(rank);
    } else {
      for (Rank rank = 0, end = rank_count(); rank < end; ++rank) visit(rank);
    }
  }

  /// If true, each message starts when its prerequisites have arrived, and steps and the sync mode
  /// pace nothing. Such a schedule has no barrier and no fanout.
  [[nodiscard]] virtual bool has_dependencies() const { return false; }

  /// Appends the messages that must arrive before `message` starts.
  virtual void prerequisites(MessageId /*message*/, std::vector<MessageId>& /*earlier*/) const {}

  // Only the verifier asks what the messages hold.

  [[nodiscard]] virtual Blocks blocks(std::uint32_t /*lane*/) const { return {}; }

  /// Appends what `message` takes from its sender's slots, as they were before any message of the
  /// step arrived, to those of `receiver`.
  virtual void moves(MessageId /*message*/, Rank /*receiver*/, std::vector<Move>& /*moves*/) const {
  }

  /// Appends what `rank` moves within itself, in order, before it sends in `step`. The step after
  /// the last may have such moves too.
  virtual void local_moves(std::uint32_t /*lane*/, std::uint32_t /*step*/, Rank /*rank*/,
                           std::vector<Move>& /*moves*/) const {}

  [[nodiscard]] std::uint32_t step_count() const {
    std::uint32_t count = 0;
    for (const Stage& stage : stages()) count += stage.steps;
    return count;
  }
};

}  // namespace fabricsim
