#include "collectives/listed_schedule.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace fabricsim {
namespace {

class ListedSchedule final : public Schedule {
 public:
  ListedSchedule(Listing listing, Bytes block) : listing_(std::move(listing)), block_(block) {
    for (const ListedMessage& message : listing_.messages) {
      std::vector<const ListedMessage*>& sent = turns_[{message.step, message.from}].sent;
      ids_.push_back({0, message.step, message.from, static_cast<std::uint32_t>(sent.size())});
      sent.push_back(&message);
      steps_ = std::max(steps_, message.step + 1);
    }
    for (const ListedLocalMove& local : listing_.local_moves) {
      turns_[{local.step, local.rank}].local.push_back(local.move);
    }
  }

  std::uint32_t rank_count() const override { return listing_.ranks; }
  std::vector<Stage> stages() const override { return std::vector<Stage>(steps_); }

  void sends(std::uint32_t /*lane*/, std::uint32_t step, Rank sender,
             std::vector<Message>& messages) const override {
    for (const ListedMessage* message : turn(step, sender).sent) {
      messages.push_back({.to = message->to,
                          .size = block_ * static_cast<double>(message->moves.size()),
                          .nic = message->nic,
                          .reduces = message->reduces});
    }
  }

  bool has_dependencies() const override { return listing_.has_dependencies; }

  void prerequisites(MessageId id, std::vector<MessageId>& earlier) const override {
    for (const std::size_t index : listed(id).after) earlier.push_back(ids_[index]);
  }

  Blocks blocks(std::uint32_t /*lane*/) const override { return listing_.blocks; }

  void moves(MessageId id, Rank /*receiver*/, std::vector<Move>& moves) const override {
    std::ranges::copy(listed(id).moves, std::back_inserter(moves));
  }

  void local_moves(std::uint32_t /*lane*/, std::uint32_t step, Rank rank,
                   std::vector<Move>& moves) const override {
    std::ranges::copy(turn(step, rank).local, std::back_inserter(moves));
  }

 private:
  /// What one rank does in one step.
  struct Turn {
    std::vector<Move> local;
    std::vector<const ListedMessage*> sent;
  };

  const Turn& turn(std::uint32_t step, Rank rank) const {
    static const Turn idle;
    const auto found = turns_.find({step, rank});
    return found == turns_.end() ? idle : found->second;
  }
  const ListedMessage& listed(MessageId id) const {
    return *turn(id.step, id.sender).sent[id.index];
  }

  Listing listing_;
  Bytes block_;
  std::uint32_t steps_ = 0;
  std::vector<MessageId> ids_;  ///< Like Listing::messages
  std::map<std::pair<std::uint32_t, Rank>, Turn> turns_;
};

}  // namespace

std::shared_ptr<const Schedule> make_listed_schedule(Listing listing, Bytes block) {
  return std::make_shared<ListedSchedule>(std::move(listing), block);
}

}  // namespace fabricsim
