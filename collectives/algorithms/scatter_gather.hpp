#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "collectives/algorithms.hpp"

namespace fabricsim {

/// A reduce-scatter over the ranks of one axis. A rank holds a block until it passes it on.
class AxisScatter {
 public:
  virtual ~AxisScatter() = default;

  [[nodiscard]] virtual std::uint32_t step_count() const = 0;
  [[nodiscard]] virtual std::uint32_t block_count() const = 0;

  /// Appends what `rank` sends, or if `arriving` what it receives, addressed to the senders. Each
  /// block has the size given.
  virtual void traffic(std::uint32_t step, Rank rank, bool arriving, Bytes block,
                       std::vector<Message>& messages) const = 0;
  /// Whether the message that `from` sends to `to` in this step has the block. The default suits
  /// a rank that has one peer in a step.
  [[nodiscard]] virtual bool carries(std::uint32_t step, Rank from, Rank /*to*/,
                                     std::uint32_t block) const {
    return holds(step, from, block) && !holds(step + 1, from, block);
  }

  // After `done` steps, from 0 to step_count().
  [[nodiscard]] virtual bool holds(std::uint32_t done, Rank rank, std::uint32_t block) const = 0;
  [[nodiscard]] virtual std::uint32_t held_count(std::uint32_t done, Rank rank) const = 0;
};

/// Whom each rank may send to in each step.
struct PeerPattern {
  /// By step: the signed distances to one peer or two.
  std::vector<std::vector<std::int64_t>> offsets;
  /// Odd ranks go the other way, so that ranks pair up. The size must be even.
  bool alternating = false;
  /// Where two peers would do, take the second for a block more than half-way round.
  bool split_by_side = false;
};

/// The reduce-scatter in which each rank passes on each foreign block once, as late as the peers
/// allow. All ranks are alike up to rotation and reflection, so one block's tree describes all.
[[nodiscard]] std::unique_ptr<const AxisScatter> scatter_by_block_rule(std::uint32_t size,
                                                                       PeerPattern pattern);

using MakeAxisScatter = std::unique_ptr<const AxisScatter> (*)(std::uint32_t size, bool mirrored);

/// A bandwidth-optimal algorithm.
struct ScatterGatherPlan {
  MakeAxisScatter scatter = nullptr;
  MakeAxisScatter gather = scatter;  ///< The all-gather replays this one backwards
  bool with_mirrors = true;
  /// Lanes finish an axis before they leave it, and change axis together.
  bool bucket = false;
};

/// All-reduce, reduce-scatter or all-gather; or reduce or broadcast along the paths of the root's
/// block. On a torus a message has the blocks that the active axis picks and all others still hold.
[[nodiscard]] SchedulePtr make_scatter_gather(const Request& request, const Layout& layout,
                                              const ScatterGatherPlan& plan);

}  // namespace fabricsim
