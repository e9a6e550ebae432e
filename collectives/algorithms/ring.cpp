#include "collectives/algorithms.hpp"
#include "collectives/algorithms/channels.hpp"

namespace fabricsim {
namespace {

/// Each block goes round once to be summed, ending at its owner, and once more to be copied.
class Ring final : public Schedule {
 public:
  Ring(const Request& request, const Layout& layout)
      : channels_(request, layout, true),
        block_(request.size / layout.ranks()),
        lap_(layout.ranks() - 1),
        first_(request.collective == Collective::allgather ? lap_ : 0),
        end_(request.collective == Collective::reducescatter ? lap_ : 2 * lap_) {}

  std::uint32_t rank_count() const override { return lap_ + 1; }
  std::uint32_t lane_count() const override { return channels_.count(); }

  std::vector<Stage> stages() const override {
    if (lap_ == 0) return {};
    return {{.steps = end_ - first_}};
  }

  void sends(std::uint32_t lane, std::uint32_t step, Rank sender,
             std::vector<Message>& messages) const override {
    const Rank next = channels_.ring_rank(lane, channels_.ring_position(lane, sender) + 1);
    messages.push_back({.to = next,
                        .size = block_ * channels_.share(lane),
                        .nic = channels_.nic(lane, sender, next),
                        .reduces = sums(step)});
  }

  Blocks blocks(std::uint32_t lane) const override {
    return {.share = channels_.share(lane), .count = rank_count()};
  }

  void moves(MessageId id, Rank /*receiver*/, std::vector<Move>& moves) const override {
    const std::int64_t position = channels_.ring_position(id.lane, id.sender);
    const std::uint32_t block = channels_.ring_rank(id.lane, position - (first_ + id.step) - 1);
    moves.push_back({block, block, sums(id.step)});
  }

 private:
  bool sums(std::uint32_t step) const { return first_ + step < lap_; }

  Channels channels_;
  Bytes block_;
  std::uint32_t lap_;
  // The steps of an all-reduce that this collective runs.
  std::uint32_t first_;
  std::uint32_t end_;
};

}  // namespace

SchedulePtr make_ring(const Request& request, const Layout& layout) {
  return std::make_shared<Ring>(request, layout);
}

}  // namespace fabricsim
