#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "core/units.hpp"

namespace fabricsim {

/// What a GPU's kernels take. Rates are dense peaks, in FLOP/s.
struct GpuSpec {
  double flops = 0;      ///< In BF16 or FP16
  double fp8_flops = 0;  ///< 0 if it has no FP8
  Bytes memory;
  Bandwidth memory_bandwidth;
  /// A matrix multiply takes its launch, and the longer of its FLOPs and its bytes at these shares
  /// of the peaks.
  double matmul_efficiency = 0.71;
  double matmul_bandwidth_share = 0.7;
  Duration matmul_launch = 4_us;
};

[[nodiscard]] const std::vector<std::pair<std::string_view, GpuSpec>>& gpu_presets();

}  // namespace fabricsim
