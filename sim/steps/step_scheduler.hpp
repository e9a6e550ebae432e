#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/transport.hpp"

namespace fabricsim {

/// Told when a rank has entered and its sends and receives are all over.
class RankListener {
 public:
  virtual ~RankListener() = default;
  virtual void rank_done(Rank rank) = 0;
};

/// Decides when each message of a part of a collective is sent.
class StepScheduler : public DeliveryListener {
 public:
  /// Each rank starts with `open` things to finish.
  StepScheduler(const BoundOp& op, Transport& transport, RankListener& listener, std::uint32_t open)
      : DeliveryListener(op),
        transport_(transport),
        listener_(listener),
        open_(op.members.size(), open) {}

  /// Each rank enters once.
  virtual void enter(Rank rank) = 0;

  /// Names a message that can never start, if the scheduler knows of one.
  [[nodiscard]] virtual std::optional<std::string> stuck() const { return std::nullopt; }

 protected:
  void close_one(Rank rank) {
    if (--open_[rank] == 0) listener_.rank_done(rank);
  }

  Transport& transport_;
  RankListener& listener_;
  std::vector<std::uint32_t> open_;  ///< By rank: its entry, and all else that it has yet to finish
};

/// Takes each rank through the ranges, lane by lane. A rank starts a step when its receives of
/// the step before are over and, if `awaits_sends`, its sends too.
[[nodiscard]] std::unique_ptr<StepScheduler> make_rank_scheduler(const BoundOp& op,
                                                                 std::vector<StepRange> ranges,
                                                                 bool awaits_sends,
                                                                 Transport& transport,
                                                                 RankListener& listener);

/// Sends each message of the whole schedule when its prerequisites have arrived.
[[nodiscard]] std::unique_ptr<StepScheduler> make_dependency_scheduler(const BoundOp& op,
                                                                       Transport& transport,
                                                                       RankListener& listener);

}  // namespace fabricsim
