
#include "collectives/algorithms.hpp"
#include "collectives/algorithms/arithmetic.hpp"

namespace fabricsim {
namespace {

/// An algorithm says what it sends when all blocks are equal, and which blocks go between two
/// ranks. Under a byte matrix the sizes follow from those blocks, and empty messages are left out.
class AllToAll : public Schedule {
 public:
  AllToAll(const Request& request, const Layout& layout)
      : ranks_(layout.ranks()), block_(request.size / ranks_), matrix_(request.matrix) {}

  std::uint32_t rank_count() const final { return ranks_; }

  void sends(std::uint32_t /*lane*/, std::uint32_t step, Rank sender,
             std::vector<Message>& messages) const final {
    if (!matrix_) return equal_sends(step, sender, messages);
    std::vector<Message> ranges;
    std::vector<Move> carried;
    equal_sends(step, sender, ranges);
    for (const Message& range : ranges) {
      for (Rank to = range.to; to < range.to + range.fanout; ++to) {
        carried.clear();
        if (to != sender) moves({.step = step, .sender = sender}, to, carried);
        Bytes size;
        for (const Move& move : carried) size += matrix_->cells[move.from];
        if (!carried.empty()) messages.push_back({.to = to, .size = size});
      }
    }
  }

  Blocks blocks(std::uint32_t /*lane*/) const final { return {.count = ranks_ * ranks_}; }

 protected:
  Bytes block() const { return block_; }
  bool has_equal_blocks() const { return !matrix_; }

  void carry(Rank source, Rank destination, std::vector<Move>& moves) const {
    if (matrix_ && matrix_->at(source, destination) == 0_B) return;
    const std::uint32_t slot = source * ranks_ + destination;
    moves.push_back({slot, slot});
  }

 private:
  virtual void equal_sends(std::uint32_t step, Rank sender,
                           std::vector<Message>& messages) const = 0;

  std::uint32_t ranks_;
  Bytes block_;
  std::shared_ptr<const ByteMatrix> matrix_;
};

class DirectAllToAll : public AllToAll {
 public:
  using AllToAll::AllToAll;

  std::vector<Stage> stages() const override {
    return std::vector<Stage>(rank_count() > 1 ? 1 : 0);
  }
  void moves(MessageId id, Rank receiver, std::vector<Move>& moves) const final {
    carry(id.sender, receiver, moves);
  }

 private:
  void equal_sends(std::uint32_t /*step*/, Rank /*sender*/,
                   std::vector<Message>& messages) const override {
    messages.push_back({.to = 0, .size = block(), .fanout = rank_count()});
  }
};

class PairwiseAllToAll final : public DirectAllToAll {
 public:
  using DirectAllToAll::DirectAllToAll;

  std::vector<Stage> stages() const override { return std::vector<Stage>(rank_count() - 1); }

  bool total_sends(std::uint32_t /*lane*/, Rank /*sender*/,
                   std::vector<Message>& messages) const override {
    if (has_equal_blocks()) messages.push_back({.to = 0, .size = block(), .fanout = rank_count()});
    return has_equal_blocks();
  }

 private:
  void equal_sends(std::uint32_t step, Rank sender, std::vector<Message>& messages) const override {
    messages.push_back({.to = (sender + step + 1) % rank_count(), .size = block()});
  }
};

/// Step s moves a block 2^s ranks on if bit s is set in the distance that it has to cover.
class BruckAllToAll final : public AllToAll {
 public:
  using AllToAll::AllToAll;

  std::vector<Stage> stages() const override { return std::vector<Stage>(ceil_log2(rank_count())); }

  void moves(MessageId id, Rank /*receiver*/, std::vector<Move>& moves) const override {
    const std::uint32_t hop = 1U << id.step;
    for (std::uint32_t distance = hop; distance < rank_count(); distance = (distance + 1) | hop) {
      const Rank source = wrap(std::int64_t{id.sender} - distance % hop, rank_count());
      carry(source, (source + distance) % rank_count(), moves);
    }
  }

 private:
  void equal_sends(std::uint32_t step, Rank sender, std::vector<Message>& messages) const override {
    const std::uint32_t hop = 1U << step;
    const std::uint32_t rest = rank_count() % (2 * hop);
    const std::uint32_t count = (rank_count() - rest) / 2 + (rest > hop ? rest - hop : 0);
    messages.push_back({.to = (sender + hop) % rank_count(), .size = block() * count});
  }
};

/// Blocks first move inside the node to the rail of their destination, and then along it.
class TwoPhaseAllToAll final : public AllToAll {
 public:
  TwoPhaseAllToAll(const Request& request, const Layout& layout)
      : AllToAll(request, layout), team_(layout.team_size()), teams_(layout.ranks() / team_) {}

  std::vector<Stage> stages() const override {
    return {{.phase = "scale-up"}, {.phase = "inter-node", .barrier = true}};
  }

  void moves(MessageId id, Rank receiver, std::vector<Move>& moves) const override {
    if (id.step == 0) {
      for (Rank to = receiver % team_; to < rank_count(); to += team_) carry(id.sender, to, moves);
    } else {
      const Rank leader = id.sender - id.sender % team_;
      for (Rank from = leader; from < leader + team_; ++from) carry(from, receiver, moves);
    }
  }

 private:
  void equal_sends(std::uint32_t step, Rank sender, std::vector<Message>& messages) const override {
    if (step == 0) {
      messages.push_back(
          {.to = sender - sender % team_, .size = block() * teams_, .fanout = team_});
      return;
    }
    for (Rank to = sender % team_; to < rank_count(); to += team_) {
      if (to != sender) messages.push_back({.to = to, .size = block() * team_});
    }
  }

  std::uint32_t team_;
  std::uint32_t teams_;
};

}  // namespace

SchedulePtr make_direct_alltoall(const Request& request, const Layout& layout) {
  return std::make_shared<DirectAllToAll>(request, layout);
}

SchedulePtr make_pairwise_alltoall(const Request& request, const Layout& layout) {
  return std::make_shared<PairwiseAllToAll>(request, layout);
}

SchedulePtr make_bruck_alltoall(const Request& request, const Layout& layout) {
  return std::make_shared<BruckAllToAll>(request, layout);
}

SchedulePtr make_two_phase_alltoall(const Request& request, const Layout& layout) {
  const std::uint32_t team = layout.team_size();
  if (team == 1 || team == layout.ranks()) return make_direct_alltoall(request, layout);
  return std::make_shared<TwoPhaseAllToAll>(request, layout);
}

}  // namespace fabricsim
