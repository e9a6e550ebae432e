#include "collectives/algorithms/pipeline.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fabricsim {
namespace {

/// C chunks over E edges take (C + E - 1)(latency + bytes / C / rate), which is least at
/// C = sqrt((E - 1) bytes / (latency × rate)). A 400 Gb/s path moves about 64 KiB in its latency.
std::uint32_t chunks_for(Bytes lane_size, std::uint32_t edges) {
  constexpr double most = 1024;
  const double best = std::sqrt(std::max(edges - 1.0, 0.0) * (lane_size / 64_KiB));
  return static_cast<std::uint32_t>(std::clamp(std::round(best), 1.0, most));
}

class Pipeline final : public Schedule {
 public:
  Pipeline(const Request& request, std::uint32_t ranks, std::unique_ptr<const Forest> forest)
      : forest_(std::move(forest)),
        ranks_(ranks),
        size_(request.size),
        climb_(request.collective == Collective::broadcast ? 0 : forest_->height()),
        descent_(request.collective == Collective::reduce ? 0 : forest_->height()),
        chunks_(request.chunks > 0 ? request.chunks
                                   : chunks_for(size_ / forest_->lane_count(), climb_ + descent_)),
        on_receipt_(request.on_receipt),
        by_depth_(forest_->lane_count()) {}

  std::uint32_t rank_count() const override { return ranks_; }
  std::uint32_t lane_count() const override { return forest_->lane_count(); }

  std::vector<Stage> stages() const override {
    if (ranks_ == 1) return {};
    const std::uint32_t filling = climb_ + descent_ - 1;
    if (chunks_ <= filling) return std::vector<Stage>(chunks_ + filling);
    std::vector<Stage> stages(2 * filling + 1);
    stages[filling].steps = chunks_ - filling;
    return stages;
  }

  void sends(std::uint32_t lane, std::uint32_t step, Rank sender,
             std::vector<Message>& messages) const override {
    const std::uint32_t depth = forest_->depth(lane, sender);
    const Bytes chunk = size_ * forest_->share(lane) / chunks_;
    if (rising_chunk(step, depth)) send_up(lane, sender, chunk, messages);
    if (falling_chunk(step, depth)) send_down(lane, sender, chunk, messages);
  }

  bool few_senders(std::uint32_t lane, std::uint32_t step,
                   std::vector<Rank>& ranks) const override {
    if (!is_narrow()) return false;
    if (by_depth_[lane].empty()) {
      by_depth_[lane].resize(forest_->height() + 1);
      for (Rank rank = 0; rank < ranks_; ++rank)
        by_depth_[lane][forest_->depth(lane, rank)].push_back(rank);
    }
    ranks.clear();
    for (std::uint32_t chunk = 0; chunk < chunks_ && chunk <= step; ++chunk) {
      const std::uint32_t edges = step - chunk;  // That the chunk has crossed
      if (edges >= climb_ + descent_) continue;
      const std::vector<Rank>& level =
          by_depth_[lane][edges < climb_ ? climb_ - edges : edges - climb_];
      ranks.insert(ranks.end(), level.begin(), level.end());
    }
    std::ranges::sort(ranks);
    ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
    return true;
  }

  bool total_sends(std::uint32_t lane, Rank sender, std::vector<Message>& messages) const override {
    const Bytes whole = size_ * forest_->share(lane);
    if (climb_ > 0 && forest_->depth(lane, sender) > 0) send_up(lane, sender, whole, messages);
    if (descent_ > 0) send_down(lane, sender, whole, messages);
    return true;
  }

  bool recurring_sends(std::uint32_t lane, Rank sender,
                       std::vector<RecurringMessage>& messages) const override {
    const std::uint32_t depth = forest_->depth(lane, sender);
    const Bytes chunk = size_ * forest_->share(lane) / chunks_;
    std::vector<Message> sent;
    if (climb_ > 0 && depth > 0) send_up(lane, sender, chunk, sent);
    if (!sent.empty()) messages.push_back({sent[0], climb_ - depth, chunks_});
    sent.clear();
    if (descent_ > 0) send_down(lane, sender, chunk, sent);
    for (const Message& down : sent) messages.push_back({down, climb_ + depth, chunks_});
    return true;
  }

  bool has_dependencies() const override { return on_receipt_; }

  /// What a message passes on arrived in the step before: from the parent, or from all children.
  void prerequisites(MessageId id, std::vector<MessageId>& earlier) const override {
    const std::uint32_t depth = forest_->depth(id.lane, id.sender);
    if (!rises(id, depth) && depth > 0) {
      const Rank parent = forest_->parent(id.lane, id.sender).rank;
      std::uint32_t index = 0;
      while (forest_->child(id.lane, parent, index).rank != id.sender) ++index;
      if (rising_chunk(id.step - 1, depth - 1)) ++index;
      earlier.push_back({id.lane, id.step - 1, parent, index});
    } else if (climb_ > 0) {
      for (std::uint32_t index = 0; index < forest_->child_count(id.lane, id.sender); ++index) {
        earlier.push_back(
            {id.lane, id.step - 1, forest_->child(id.lane, id.sender, index).rank, 0});
      }
    }
  }

  Blocks blocks(std::uint32_t lane) const override {
    return {.share = forest_->share(lane), .count = chunks_};
  }

  void moves(MessageId id, Rank /*receiver*/, std::vector<Move>& moves) const override {
    const std::uint32_t depth = forest_->depth(id.lane, id.sender);
    const bool up = rises(id, depth);
    const std::uint32_t chunk = up ? *rising_chunk(id.step, depth) : *falling_chunk(id.step, depth);
    moves.push_back({chunk, chunk, up});
  }

 private:
  /// Whether the chunks under way cover only a small part of the trees' height.
  bool is_narrow() const { return 4 * chunks_ <= forest_->height(); }

  static Message along(TreeEdge edge, Bytes size, bool reduces) {
    return {.to = edge.rank,
            .size = size,
            .nic = edge.nic,
            .reduces = reduces && edge.reach == Reach::whole_path,
            .reach = edge.reach};
  }
  void send_up(std::uint32_t lane, Rank sender, Bytes size, std::vector<Message>& messages) const {
    messages.push_back(along(forest_->parent(lane, sender), size, true));
  }
  void send_down(std::uint32_t lane, Rank sender, Bytes size,
                 std::vector<Message>& messages) const {
    for (std::uint32_t index = 0, end = forest_->child_count(lane, sender); index < end; ++index) {
      messages.push_back(along(forest_->child(lane, sender, index), size, false));
    }
  }

  std::optional<std::uint32_t> chunk_at(std::uint32_t step, std::uint32_t first_step) const {
    if (step < first_step || step - first_step >= chunks_) return std::nullopt;
    return step - first_step;
  }
  std::optional<std::uint32_t> rising_chunk(std::uint32_t step, std::uint32_t depth) const {
    return climb_ > 0 && depth > 0 ? chunk_at(step, climb_ - depth) : std::nullopt;
  }
  std::optional<std::uint32_t> falling_chunk(std::uint32_t step, std::uint32_t depth) const {
    return descent_ > 0 ? chunk_at(step, climb_ + depth) : std::nullopt;
  }
  bool rises(MessageId id, std::uint32_t depth) const {
    return id.index == 0 && rising_chunk(id.step, depth);
  }

  std::unique_ptr<const Forest> forest_;
  std::uint32_t ranks_;
  Bytes size_;
  // Edges that a chunk crosses on the longest way up and down.
  std::uint32_t climb_;
  std::uint32_t descent_;
  std::uint32_t chunks_;
  bool on_receipt_;
  /// By lane and depth: the ranks. Filled when first needed.
  mutable std::vector<std::vector<std::vector<Rank>>> by_depth_;
};

}  // namespace

SchedulePtr make_pipeline(const Request& request, std::uint32_t ranks,
                          std::unique_ptr<const Forest> forest) {
  return std::make_shared<Pipeline>(request, ranks, std::move(forest));
}

}  // namespace fabricsim
