
#include "collectives/algorithms/pipeline.hpp"

namespace fabricsim {
namespace {

/// What runs along each rail, over ranks that each have a `shards`-th of the buffer.
SchedulePtr make_inter_node(Request request, const Layout& layout, std::uint32_t shards) {
  request.algorithm = inter_node_of(request);
  request.size = request.size / shards;
  if (shards == 1) return make_schedule(request, layout);
  request.on_receipt = false;
  request.root = 0;
  return make_schedule(request, flat_layout(layout.ranks() / shards));
}

/// A team reduce-scatters in one step, each shard is handled along its own rail, and the team
/// all-gathers in one step. Slot s of the rail's schedule is slot s × team + shard here.
class Hierarchical final : public Schedule {
 public:
  Hierarchical(const Request& request, const Layout& layout, bool through_switch)
      : team_(layout.team_size()),
        rail_(make_inter_node(request, layout, team_)),
        shard_(request.size / team_),
        rail_begin_(request.collective == Collective::allgather ? 0 : 1),
        rail_end_(rail_begin_ + rail_->step_count()),
        gathers_(request.collective != Collective::reducescatter),
        through_switch_(through_switch) {}

  std::uint32_t rank_count() const override { return rail_->rank_count() * team_; }
  std::uint32_t lane_count() const override { return rail_->lane_count(); }

  std::vector<Stage> stages() const override {
    std::vector<Stage> stages = rail_->stages();
    if (!stages.empty()) stages[0].phase = "inter-node";
    if (rail_begin_ > 0) stages.insert(stages.begin(), {.phase = "reduce-scatter"});
    if (gathers_) stages.push_back({.phase = "all-gather"});
    for (Stage& stage : std::span(stages).subspan(1)) stage.barrier |= !stage.phase.empty();
    return stages;
  }

  void sends(std::uint32_t lane, std::uint32_t step, Rank sender,
             std::vector<Message>& messages) const override {
    if (!on_rail(step)) return send_to_team(lane, step < rail_begin_, sender, messages);
    const std::size_t first = messages.size();
    rail_->sends(lane, step - rail_begin_, sender / team_, messages);
    for (Message& message : std::span(messages).subspan(first)) {
      message.to = message.to * team_ + sender % team_;
    }
  }

  Blocks blocks(std::uint32_t lane) const override {
    const Blocks rail = rail_->blocks(lane);
    return {.share = rail.share, .count = rail.count * team_, .scratch = rail.scratch * team_};
  }

  void moves(MessageId id, Rank receiver, std::vector<Move>& moves) const override {
    const std::size_t first = moves.size();
    const bool scatters = id.step < rail_begin_;
    if (on_rail(id.step)) {
      rail_->moves({id.lane, id.step - rail_begin_, id.sender / team_, id.index}, receiver / team_,
                   moves);
    } else {
      for (std::uint32_t block = 0; block < rail_->blocks(id.lane).count; ++block) {
        moves.push_back({block, block, scatters});
      }
    }
    confine(std::span(moves).subspan(first), (scatters ? receiver : id.sender) % team_);
  }

  void local_moves(std::uint32_t lane, std::uint32_t step, Rank rank,
                   std::vector<Move>& moves) const override {
    if (step < rail_begin_ || step > rail_end_) return;
    const std::size_t first = moves.size();
    rail_->local_moves(lane, step - rail_begin_, rank / team_, moves);
    confine(std::span(moves).subspan(first), rank % team_);
  }

 private:
  bool on_rail(std::uint32_t step) const { return rail_begin_ <= step && step < rail_end_; }

  void send_to_team(std::uint32_t lane, bool scatters, Rank sender,
                    std::vector<Message>& messages) const {
    const Rank leader = sender - sender % team_;
    const Bytes size = shard_ * rail_->blocks(lane).share;
    if (!through_switch_) {
      messages.push_back({.to = leader, .size = size, .fanout = team_, .reduces = scatters});
      return;
    }
    // Of the messages that the switch merges or copies, only one crosses it.
    const Reach one_side = scatters ? Reach::up_to_switch : Reach::down_from_switch;
    for (std::uint32_t ahead = 1; ahead < team_; ++ahead) {
      messages.push_back({.to = leader + (sender + ahead) % team_,
                          .size = size,
                          .reduces = scatters && ahead == 1,
                          .reach = ahead == 1 ? Reach::whole_path : one_side});
    }
  }

  void confine(std::span<Move> moves, std::uint32_t shard) const {
    for (Move& move : moves) {
      move.from = move.from * team_ + shard;
      move.to = move.to * team_ + shard;
    }
  }

  std::uint32_t team_;
  SchedulePtr rail_;
  Bytes shard_;
  std::uint32_t rail_begin_;
  std::uint32_t rail_end_;
  bool gathers_;
  bool through_switch_;
};

SchedulePtr make_in_levels(const Request& request, const Layout& layout, bool through_switch) {
  if (layout.team_size() == 1) return make_inter_node(request, layout, 1);
  return std::make_shared<Hierarchical>(request, layout, through_switch);
}

}  // namespace

SchedulePtr make_hierarchical(const Request& request, const Layout& layout) {
  return make_in_levels(request, layout, false);
}

SchedulePtr make_nvls(const Request& request, const Layout& layout) {
  // The switch saves bandwidth only while it reduces one chunk and multicasts another.
  const bool pipelines = layout.nodes() == 1 || request.inter_node == "tree";
  if (request.collective == Collective::allreduce && pipelines) {
    return make_nvls_tree(request, layout);
  }
  return make_in_levels(request, layout, true);
}

}  // namespace fabricsim
