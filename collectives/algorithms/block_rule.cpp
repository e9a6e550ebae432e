#include <utility>

#include "collectives/algorithms/arithmetic.hpp"
#include "collectives/algorithms/scatter_gather.hpp"

namespace fabricsim {
namespace {

class BlockRule final : public AxisScatter {
 public:
  BlockRule(std::uint32_t size, PeerPattern pattern)
      : size_(size),
        pattern_(std::move(pattern)),
        block_zero_(size),
        sent_(pattern_.offsets.size()),
        held_(sent_.size() + 1, 1) {
    std::vector<bool> in_tree(size);
    in_tree[0] = true;
    block_zero_[0].step = static_cast<std::uint8_t>(sent_.size());
    for (auto step = static_cast<std::uint32_t>(sent_.size()); step-- > 0;) {
      grow_tree(step, in_tree);
      held_[step] = held_[step + 1] + sent_[step][0] + sent_[step][1];
    }
  }

  std::uint32_t step_count() const override { return static_cast<std::uint32_t>(sent_.size()); }
  std::uint32_t block_count() const override { return size_; }

  void traffic(std::uint32_t step, Rank rank, bool arriving, Bytes block,
               std::vector<Message>& messages) const override {
    for (std::size_t peer = 0; peer < 2; ++peer) {
      if (sent_[step][peer] == 0) continue;
      const Rank other = arriving && !pattern_.alternating
                             ? wrap(rank - pattern_.offsets[step][peer], size_)
                             : peer_of(step, rank, peer);
      messages.push_back({.to = other, .size = block * sent_[step][peer], .reduces = true});
    }
  }

  bool carries(std::uint32_t step, Rank from, Rank to, std::uint32_t block) const override {
    const Handover passed = handover(from, block);
    return passed.step == step && peer_of(step, from, passed.peer) == to;
  }

  bool holds(std::uint32_t done, Rank rank, std::uint32_t block) const override {
    return handover(rank, block).step >= done;
  }

  std::uint32_t held_count(std::uint32_t done, Rank /*rank*/) const override { return held_[done]; }

 private:
  /// When a rank passes a block on, and to which of its peers.
  struct Handover {
    std::uint8_t step = 0;
    std::uint8_t peer = 0;
  };

  /// Adds the ranks whose peer in `step` can still get block 0 to rank 0.
  void grow_tree(std::uint32_t step, std::vector<bool>& in_tree) {
    const std::vector<bool> later = in_tree;
    const bool two_peers = pattern_.offsets[step].size() == 2;
    for (Rank rank = 0; rank < size_; ++rank) {
      if (later[rank]) continue;
      const bool first = later[peer_of(step, rank, 0)];
      const bool second = two_peers && later[peer_of(step, rank, 1)];
      if (!first && !second) continue;
      const bool past_half_way = pattern_.split_by_side && 2 * (size_ - rank) > size_;
      const std::uint8_t peer = second && (!first || past_half_way) ? 1 : 0;
      block_zero_[rank] = {static_cast<std::uint8_t>(step), peer};
      in_tree[rank] = true;
      ++sent_[step][peer];
    }
  }

  Rank peer_of(std::uint32_t step, Rank rank, std::size_t peer) const {
    const std::int64_t offset = pattern_.offsets[step][peer];
    return wrap(pattern_.alternating && rank % 2 == 1 ? rank - offset : rank + offset, size_);
  }

  Handover handover(Rank rank, std::uint32_t block) const {
    const std::int64_t ahead = std::int64_t{rank} - block;
    return block_zero_[wrap(pattern_.alternating && block % 2 == 1 ? -ahead : ahead, size_)];
  }

  std::uint32_t size_;
  PeerPattern pattern_;
  std::vector<Handover> block_zero_;                ///< By rank
  std::vector<std::array<std::uint32_t, 2>> sent_;  ///< Blocks, by step and peer
  std::vector<std::uint32_t> held_;                 ///< Blocks, by steps done
};

}  // namespace

std::unique_ptr<const AxisScatter> scatter_by_block_rule(std::uint32_t size, PeerPattern pattern) {
  return std::make_unique<BlockRule>(size, std::move(pattern));
}

}  // namespace fabricsim
