#include "collectives/algorithms/exchange.hpp"

#include <bit>

#include "collectives/algorithms/arithmetic.hpp"
#include "collectives/algorithms/torus_lanes.hpp"

namespace fabricsim {

FoldedExchange::FoldedExchange(std::uint32_t size)
    : survivors_(std::bit_floor(size)), extras_(size - survivors_) {}

std::uint32_t FoldedExchange::step_count() const {
  return ceil_log2(survivors_) + (extras_ > 0 ? 2 : 0);
}

void FoldedExchange::sends(std::uint32_t step, Rank rank, Bytes buffer,
                           std::vector<Message>& messages) const {
  const bool folds = extras_ > 0 && step == 0;
  if (survives(rank) == folds) return;
  const std::optional<Rank> to =
      folds || returns(step) ? partner(rank) : peer(extras_ > 0 ? step - 1 : step, rank);
  if (to) messages.push_back({.to = *to, .size = buffer, .reduces = !returns(step)});
}

bool FoldedExchange::folded_away(std::uint32_t done, Rank rank) const {
  return done > 0 && done < step_count() && !survives(rank);
}

void FoldedExchange::moves(std::uint32_t step, std::uint32_t /*index*/,
                           std::vector<Move>& moves) const {
  moves.push_back({.adds = !returns(step)});
}

namespace {

class Exchange final : public Schedule {
 public:
  Exchange(const Request& request, const Layout& layout, const ExchangePlan& plan)
      : lanes_(request, layout, plan.with_mirrors), buffer_(request.size / lanes_.count()) {
    std::vector<std::uint32_t> axis_steps;
    for (std::uint32_t axis = 0; axis < lanes_.axes(); ++axis) {
      axes_.push_back({plan.make(lanes_.side(axis), false), plan.make(lanes_.side(axis), true)});
      axis_steps.push_back(axes_.back()[0]->step_count());
      scratch_before_.push_back(scratch_before_.back() + axes_.back()[0]->scratch_slots());
    }
    for (std::uint32_t lane = 0; lane < lanes_.count(); ++lane) {
      visits_.push_back(lanes_.itinerary(lane, axis_steps, plan.axis_by_axis));
    }
  }

  std::uint32_t rank_count() const override { return lanes_.ranks(); }
  std::uint32_t lane_count() const override { return lanes_.count(); }
  std::vector<Stage> stages() const override { return std::vector<Stage>(visits_[0].size()); }

  void sends(std::uint32_t lane, std::uint32_t step, Rank sender,
             std::vector<Message>& messages) const override {
    const Visit& visit = visits_[lane][step];
    for (std::uint32_t axis = 0; axis < lanes_.axes(); ++axis) {
      if (axis == *visit.axis) continue;
      if (along(lane, axis).folded_away(visit.done[axis], lanes_.coordinate(sender, axis))) return;
    }
    const std::size_t first = messages.size();
    along(lane, *visit.axis)
        .sends(visit.axis_step(), lanes_.coordinate(sender, *visit.axis), buffer_, messages);
    lanes_.address(lane, *visit.axis, sender, messages, first);
  }

  Blocks blocks(std::uint32_t /*lane*/) const override {
    return {.share = 1.0 / lanes_.count(), .count = 1, .scratch = scratch_before_.back()};
  }

  void moves(MessageId id, Rank /*receiver*/, std::vector<Move>& moves) const override {
    const Visit& visit = visits_[id.lane][id.step];
    const std::size_t first = moves.size();
    along(id.lane, *visit.axis).moves(visit.axis_step(), id.index, moves);
    use_scratch_of(*visit.axis, std::span(moves).subspan(first));
  }

  void local_moves(std::uint32_t lane, std::uint32_t step, Rank /*rank*/,
                   std::vector<Move>& moves) const override {
    if (step == visits_[lane].size()) return;
    const Visit& visit = visits_[lane][step];
    const std::size_t first = moves.size();
    along(lane, *visit.axis).local_moves(visit.axis_step(), moves);
    use_scratch_of(*visit.axis, std::span(moves).subspan(first));
  }

 private:
  const AxisExchange& along(std::uint32_t lane, std::uint32_t axis) const {
    return *axes_[axis][lanes_.mirrored(lane) ? 1 : 0];
  }

  void use_scratch_of(std::uint32_t axis, std::span<Move> moves) const {
    for (Move& move : moves) {
      if (move.from > 0) move.from += scratch_before_[axis];
      if (move.to > 0) move.to += scratch_before_[axis];
    }
  }

  TorusLanes lanes_;
  Bytes buffer_;
  std::vector<std::array<std::unique_ptr<const AxisExchange>, 2>> axes_;  ///< Plain and mirrored
  std::vector<std::uint32_t> scratch_before_ = {0};                       ///< By axis
  std::vector<std::vector<Visit>> visits_;                                ///< By lane and step
};

}  // namespace

SchedulePtr make_exchange(const Request& request, const Layout& layout, const ExchangePlan& plan) {
  return std::make_shared<Exchange>(request, layout, plan);
}

}  // namespace fabricsim
