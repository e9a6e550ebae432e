#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/lists.hpp"
#include "core/units.hpp"

namespace fabricsim {

/// The traffic of one parallel dimension.
struct DimensionLoad {
  std::string name;  ///< "tp", "cp", "ep", "pp" or "dp"
  std::uint32_t size = 1;
  Bytes bytes_per_gpu;       ///< Sent by the busiest GPU
  Duration exposed;          ///< What its messages add to the step
  Duration exposed_latency;  ///< The part of that which faster links would not save
  /// The tiers that it crosses, innermost first, with its bytes summed over each one's links.
  std::vector<std::pair<std::string, Bytes>> tiers;
};

/// Who sends to whom in one step, with consecutive ranks folded together.
struct TrafficMatrix {
  std::uint32_t ranks_per_cell = 1;      ///< The last row and column may hold fewer
  std::vector<std::vector<Bytes>> rows;  ///< Square; a row is a sender
};

/// The warning of a step that was timed although it cannot run.
inline constexpr std::string_view out_of_memory_warning = "out-of-memory";

struct GpuMemory {
  Bytes weights;
  Bytes gradients;
  Bytes optimizer;
  Bytes activations;
  Bytes buffers;  ///< With the allocator's slack

  [[nodiscard]] Bytes total() const {
    return weights + gradients + optimizer + activations + buffers;
  }
};

/// One stage of the first pipeline.
struct StageSummary {
  std::uint32_t stage = 0;
  Bytes memory;  ///< Of one GPU, at its peak
  /// A letter for each equal part of the step, as docs/training.md lists them.
  std::string activity;
};

/// One training step. Its time is compute + bubble + serial + jitter + all the exposed times.
struct TrainingResult {
  std::string model;
  std::vector<std::string> order;  ///< The dimensions above 1, innermost first
  std::uint32_t microbatches = 1;  ///< In each pipeline
  double tokens_per_s = 0;
  Duration compute;  ///< Of one GPU
  Duration bubble;   ///< Filling and draining the pipeline
  Duration serial;
  Duration jitter;                        ///< Waiting for the slowest rank, stragglers included
  std::vector<DimensionLoad> dimensions;  ///< All five
  TrafficMatrix traffic;
  std::vector<StageSummary> timeline;
  std::optional<GpuMemory> memory;    ///< Of the fullest GPU, at its peak
  std::optional<double> mfu;          ///< The model's FLOPs over the GPUs' BF16 peak
  std::optional<Duration> optimizer;  ///< A part of `compute`; unset with `gpu_flops`

  [[nodiscard]] Duration exposed() const { return sum_of(dimensions, &DimensionLoad::exposed); }
};

}  // namespace fabricsim
