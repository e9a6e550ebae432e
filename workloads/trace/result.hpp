#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/units.hpp"

namespace fabricsim {

/// What one GPU does in a step. Each part counts only what those before it do not hide, so they add
/// up to the step.
struct GpuTimes {
  Duration compute;
  Duration exposed;  ///< Communication, with its waits for peers
  Duration copies;
  Duration idle;
  /// The step in equal cells, each with a digit: the ninths of it in which some kernel runs.
  std::string compute_cells;
  std::string communication_cells;
};

struct OperationCount {
  std::string name;
  std::uint32_t count = 0;
  Bytes bytes;
};

/// The figures from `rank` on are those of that rank, the lowest recorded one.
struct TraceResult {
  std::string format;
  std::string step;
  std::uint32_t ranks = 0;
  std::uint32_t recorded_ranks = 0;
  std::uint32_t rank = 0;
  std::optional<Duration> measured;
  std::uint32_t collectives = 0;
  Bytes bytes;
  Duration compute;  ///< As the trace gives it
  std::vector<OperationCount> operations;
  std::optional<GpuTimes> recorded;
  GpuTimes predicted;
};

}  // namespace fabricsim
