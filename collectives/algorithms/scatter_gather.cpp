#include "collectives/algorithms/scatter_gather.hpp"

#include <algorithm>

#include "collectives/algorithms/torus_lanes.hpp"

namespace fabricsim {
namespace {

class ScatterGather final : public Schedule {
 public:
  ScatterGather(const Request& request, const Layout& layout, const ScatterGatherPlan& plan)
      : lanes_(request, layout, plan.with_mirrors),
        size_(request.size),
        visits_(lanes_.count()),
        bucket_(plan.bucket) {
    const Collective collective = request.collective;
    if (collective == Collective::reduce || collective == Collective::broadcast) {
      root_ = request.root;
    }
    if (collective != Collective::allgather && collective != Collective::broadcast) {
      add_half(plan.scatter, false);
    }
    scatter_steps_ = visits_[0].size();
    if (collective != Collective::reducescatter && collective != Collective::reduce) {
      add_half(plan.gather, true);
    }
  }

  std::uint32_t rank_count() const override { return lanes_.ranks(); }
  std::uint32_t lane_count() const override { return lanes_.count(); }

  std::vector<Stage> stages() const override { return stages_; }

  void sends(std::uint32_t lane, std::uint32_t step, Rank sender,
             std::vector<Message>& messages) const override {
    const Visit& visit = visits_[lane][step];
    if (!visit.axis) return;
    const double rows = rows_held(lane, step, sender);
    if (rows == 0) return;

    const std::size_t first = messages.size();
    const AxisScatter& active = plan_of(lane, step, *visit.axis);
    const Rank position = lanes_.coordinate(sender, *visit.axis);
    const Bytes block = size_ / lanes_.count() / block_count_ * rows;
    active.traffic(visit.axis_step(), position, gathers(step), block, messages);
    for (Message& message : std::span(messages).subspan(first)) message.reduces &= !gathers(step);
    if (root_) keep_root_block(lane, step, position, messages, first);
    lanes_.address(lane, *visit.axis, sender, messages, first);
  }

  Blocks blocks(std::uint32_t /*lane*/) const override {
    return {.share = 1.0 / lanes_.count(), .count = root_ ? 1 : block_count_};
  }

  void moves(MessageId id, Rank receiver, std::vector<Move>& moves) const override {
    std::vector<Message> messages;
    sends(id.lane, id.step, id.sender, messages);
    const bool adds = messages[id.index].reduces;
    for (const std::uint32_t block : blocks_in(id, receiver)) moves.push_back({block, block, adds});
  }

 private:
  /// Plain and mirrored, by axis.
  using Half = std::array<std::vector<std::unique_ptr<const AxisScatter>>, 2>;

  void add_half(MakeAxisScatter make, bool backwards) {
    Half& half = backwards ? gather_ : scatter_;
    std::vector<std::uint32_t> axis_steps;
    block_count_ = 1;
    for (std::uint32_t axis = 0; axis < lanes_.axes(); ++axis) {
      half[0].push_back(make(lanes_.side(axis), false));
      if (lanes_.mirrored(lanes_.count() - 1)) half[1].push_back(make(lanes_.side(axis), true));
      axis_steps.push_back(half[0].back()->step_count());
      block_count_ *= half[0].back()->block_count();
    }

    std::vector<std::vector<Visit>> routes;
    for (std::uint32_t lane = 0; lane < lanes_.count(); ++lane) {
      routes.push_back(lanes_.itinerary(lane, axis_steps, bucket_));
      if (backwards) std::ranges::reverse(routes.back());
    }
    for (std::vector<std::size_t> taken(routes.size()); taken[0] < routes[0].size();) {
      add_stage(routes, axis_steps, taken);
    }
  }

  /// Takes the next step of each lane's route, or in a bucket its whole stay on the next axis.
  void add_stage(const std::vector<std::vector<Visit>>& routes,
                 const std::vector<std::uint32_t>& axis_steps, std::vector<std::size_t>& taken) {
    Stage stage{.barrier = bucket_ && !stages_.empty()};
    for (std::uint32_t lane = 0; bucket_ && lane < lanes_.count(); ++lane) {
      stage.lane_steps.push_back(axis_steps[*routes[lane][taken[lane]].axis]);
      stage.steps = std::max(stage.steps, stage.lane_steps.back());
    }
    for (std::uint32_t lane = 0; lane < lanes_.count(); ++lane) {
      for (std::uint32_t step = 0; step < stage.steps; ++step) {
        visits_[lane].push_back(step < stage.steps_of(lane) ? routes[lane][taken[lane]++]
                                                            : Visit{});
      }
    }
    stages_.push_back(std::move(stage));
  }

  bool gathers(std::uint32_t step) const { return step >= scatter_steps_; }

  const AxisScatter& plan_of(std::uint32_t lane, std::uint32_t step, std::uint32_t axis) const {
    return *(gathers(step) ? gather_ : scatter_)[lanes_.mirrored(lane) ? 1 : 0][axis];
  }

  /// How many blocks the rank has for each block of the active axis.
  double rows_held(std::uint32_t lane, std::uint32_t step, Rank rank) const {
    const Visit& visit = visits_[lane][step];
    double rows = 1;
    for (std::uint32_t axis = 0; axis < lanes_.axes(); ++axis) {
      if (axis == *visit.axis) continue;
      const AxisScatter& plan = plan_of(lane, step, axis);
      const Rank position = lanes_.coordinate(rank, axis);
      if (!root_) {
        rows *= plan.held_count(visit.done[axis], position);
      } else if (!plan.holds(visit.done[axis], position, lanes_.coordinate(*root_, axis))) {
        return 0;
      }
    }
    return rows;
  }

  /// For a message between two positions of the active axis.
  bool carries(std::uint32_t lane, std::uint32_t step, Rank from, Rank to,
               std::uint32_t block) const {
    const Visit& visit = visits_[lane][step];
    if (gathers(step)) std::swap(from, to);
    return plan_of(lane, step, *visit.axis).carries(visit.axis_step(), from, to, block);
  }

  void keep_root_block(std::uint32_t lane, std::uint32_t step, Rank position,
                       std::vector<Message>& messages, std::size_t first) const {
    const std::uint32_t block = lanes_.coordinate(*root_, *visits_[lane][step].axis);
    std::size_t kept = first;
    for (Message message : std::span(messages).subspan(first)) {
      message.size = size_ / lanes_.count();
      if (carries(lane, step, position, message.to, block)) messages[kept++] = message;
    }
    messages.resize(kept);
  }

  std::vector<std::uint32_t> blocks_in(MessageId id, Rank receiver) const {
    std::vector<std::uint32_t> blocks = {0};
    if (root_) return blocks;
    const Visit& visit = visits_[id.lane][id.step];
    for (std::uint32_t axis = 0; axis < lanes_.axes(); ++axis) {
      const AxisScatter& plan = plan_of(id.lane, id.step, axis);
      const Rank from = lanes_.coordinate(id.sender, axis);
      const Rank to = lanes_.coordinate(receiver, axis);
      const std::uint32_t count = plan.block_count();
      std::vector<std::uint32_t> longer;
      for (std::uint32_t block = 0; block < count; ++block) {
        const bool sent = axis == *visit.axis ? carries(id.lane, id.step, from, to, block)
                                              : plan.holds(visit.done[axis], from, block);
        if (!sent) continue;
        for (const std::uint32_t prefix : blocks) longer.push_back(prefix * count + block);
      }
      blocks = std::move(longer);
    }
    return blocks;
  }

  TorusLanes lanes_;
  Bytes size_;
  std::vector<std::vector<Visit>> visits_;  ///< By lane and step
  bool bucket_;
  std::vector<Stage> stages_;
  std::optional<Rank> root_;
  Half scatter_;
  Half gather_;
  std::size_t scatter_steps_ = 0;
  std::uint32_t block_count_ = 1;
};

}  // namespace

SchedulePtr make_scatter_gather(const Request& request, const Layout& layout,
                                const ScatterGatherPlan& plan) {
  return std::make_shared<ScatterGather>(request, layout, plan);
}

}  // namespace fabricsim
