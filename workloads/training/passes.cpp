#include "workloads/training/passes.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <span>
#include <stdexcept>

namespace fabricsim {
namespace {

/// A stage takes as many microbatches as there are stages through each of its chunks in turn.
ChunkPass nth_pass(const PipelineShape& pipeline, std::uint32_t stage, std::size_t n,
                   PassKind kind) {
  const auto chunk = static_cast<std::uint32_t>(n / pipeline.stages % pipeline.chunks);
  const auto microbatch =
      static_cast<std::uint32_t>(n / pipeline.depth() * pipeline.stages + n % pipeline.stages);
  return {stage, kind == PassKind::forward ? chunk : pipeline.chunks - 1 - chunk, microbatch, kind};
}

/// Forward passes until the first gradient is due, or in GPipe all of them, then one of each in
/// turn. ZB-H1 puts the weights' gradients off by one microbatch for each stage before this one.
std::vector<ChunkPass> one_way(const PipelineShape& pipeline, std::uint32_t stage) {
  const std::size_t each_way = std::size_t{pipeline.microbatches} * pipeline.chunks;
  const std::size_t later_stages = pipeline.stages - 1 - stage;
  std::size_t warm_up =
      pipeline.chunks == 1 ? later_stages : 2 * later_stages + pipeline.depth() - pipeline.stages;
  if (pipeline.schedule == PipelineSchedule::gpipe) warm_up = each_way;
  const bool splits = pipeline.schedule == PipelineSchedule::zero_bubble;
  std::vector<ChunkPass> passes;
  for (std::size_t n = 0; n < each_way + warm_up + stage; ++n) {
    const auto add = [&](std::size_t lag, PassKind kind, bool paired) {
      if (n >= lag && n - lag < each_way)
        passes.emplace_back(nth_pass(pipeline, stage, n - lag, kind)).paired = paired;
    };
    // A backward pass pairs with the forward pass that follows it.
    add(0, PassKind::forward, n > warm_up);
    add(warm_up, splits ? PassKind::inputs : PassKind::backward, n + 1 < each_way);
    if (splits) add(warm_up + stage, PassKind::weights, false);
  }
  return passes;
}

/// The eight phases of DeepSeek's DualPipe. A stage's near copy of the model is the one whose
/// microbatches enter at the nearer end of the pipeline.
class DualPipeStage {
 public:
  DualPipeStage(const PipelineShape& pipeline, std::uint32_t stage)
      : stage_(stage), near_(2 * stage < pipeline.stages ? 0 : 1), far_(1 - near_) {
    const std::uint32_t from_end = std::min(stage, pipeline.stages - 1 - stage);
    const std::uint32_t outer = from_end + 1;
    const std::uint32_t inner = pipeline.stages / 2 - outer;
    repeat(2 * inner, [&] { forward(near_); });
    repeat(outer, [&] { forward(near_).forward(far_); });
    repeat(inner, [&] { backward(far_, true).weights().forward(far_); });
    repeat(pipeline.microbatches + outer - pipeline.stages,
           [&] { both(near_, far_).both(far_, near_); });
    repeat(inner, [&] { backward(far_, false).both(far_, near_); });
    for (std::uint32_t n = 0; n < 2 * outer; ++n) backward(n % 2 == 0 ? far_ : near_, n >= outer);
    repeat(inner, [&] { weights().backward(near_, true); });
    repeat(outer, [&] { weights(); });
  }

  std::vector<ChunkPass> passes;

 private:
  template <class Phase>
  static void repeat(std::uint32_t times, Phase phase) {
    while (times-- > 0) phase();
  }

  DualPipeStage& forward(std::uint32_t chunk) {
    passes.push_back({stage_, chunk, forwards_[chunk]++, PassKind::forward});
    return *this;
  }
  DualPipeStage& backward(std::uint32_t chunk, bool split) {
    passes.push_back(
        {stage_, chunk, backwards_[chunk]++, split ? PassKind::inputs : PassKind::backward});
    if (split) put_off_.push_back(passes.back());
    return *this;
  }
  DualPipeStage& both(std::uint32_t forward_chunk, std::uint32_t backward_chunk) {
    ChunkPass& first = forward(forward_chunk).passes.back();
    first.with_next = first.paired = true;
    backward(backward_chunk, false).passes.back().paired = true;
    return *this;
  }
  DualPipeStage& weights() {
    passes.emplace_back(put_off_.front()).kind = PassKind::weights;
    put_off_.pop_front();
    return *this;
  }

  std::uint32_t stage_;
  std::uint32_t near_;
  std::uint32_t far_;
  std::array<std::uint32_t, 2> forwards_{};
  std::array<std::uint32_t, 2> backwards_{};
  std::deque<ChunkPass> put_off_;
};

}  // namespace

std::vector<ChunkPass> passes_of_stage(const PipelineShape& pipeline, std::uint32_t stage) {
  return pipeline.is_dual() ? DualPipeStage(pipeline, stage).passes : one_way(pipeline, stage);
}

std::vector<ChunkPass> passes_in_order(const PipelineShape& pipeline) {
  std::vector<std::vector<ChunkPass>> by_stage;
  by_stage.reserve(pipeline.stages);
  for (std::uint32_t stage = 0; stage < pipeline.stages; ++stage) {
    by_stage.push_back(passes_of_stage(pipeline, stage));
  }
  std::vector<std::span<const ChunkPass>> waiting(by_stage.begin(), by_stage.end());
  std::vector<bool> done(pipeline.passes());
  const auto is_ready = [&](const ChunkPass& pass) {
    return !pipeline.has_input(pass) || done[pipeline.index_of(pass) - 1];
  };
  std::vector<ChunkPass> order;
  while (!std::ranges::all_of(waiting, &std::span<const ChunkPass>::empty)) {
    const std::size_t before = order.size();
    for (std::span<const ChunkPass>& passes : waiting) {
      while (!passes.empty()) {
        const std::span together = passes.first(passes.front().with_next ? 2 : 1);
        if (!std::ranges::all_of(together, is_ready)) break;
        for (const ChunkPass& pass : together)
          done[pipeline.index_of(order.emplace_back(pass))] = true;
        passes = passes.subspan(together.size());
      }
    }
    if (order.size() == before) throw std::logic_error("the pipeline's stages wait for each other");
  }
  return order;
}

}  // namespace fabricsim
