#pragma once

#include <cstdint>
#include <memory>

#include "collectives/schedule.hpp"

namespace fabricsim {

/// Each rank of the first half sends `size` to its counterpart in the second.
[[nodiscard]] std::shared_ptr<const Schedule> make_transfer(std::uint32_t ranks, Bytes size);

/// Schedules of one shape and without dependencies, each on the next run of ranks.
[[nodiscard]] std::shared_ptr<const Schedule> in_a_row(
    std::vector<std::shared_ptr<const Schedule>> parts);

/// How many runs of a collective, and how many of its steps, each simulated message stands for.
struct Batching {
  std::uint32_t runs = 1;
  std::uint32_t steps = 1;

  auto operator<=>(const Batching&) const = default;

  /// The steps that are left of a stage.
  [[nodiscard]] std::uint32_t rounds_of(const Stage& stage) const {
    return stage.lane_steps.empty() ? (stage.steps - 1) / steps + 1 : stage.steps;
  }
};

/// Sends the same bytes over the same paths in fewer, larger messages. The caller must pay the
/// waits of the steps that are left out. A schedule with dependencies must keep its steps.
[[nodiscard]] std::shared_ptr<const Schedule> batched(std::shared_ptr<const Schedule> schedule,
                                                      Batching batching);

}  // namespace fabricsim
