#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "core/units.hpp"
#include "core/warnings.hpp"

namespace fabricsim {

/// One table of a benchmark's log, and the runs of a study that predict it.
struct MeasuredCurve {
  std::string file;
  std::vector<std::pair<Bytes, Duration>> samples;
  std::vector<std::size_t> rows;  ///< Among the study's results
};

/// Sizes this close are one, since benchmarks round theirs down to a multiple of the ranks.
inline constexpr double size_slack = 0.01;

struct MeasuredCurves {
  std::vector<MeasuredCurve> curves;
  Warnings warnings;  ///< Of the logs, and of tables that match no run
};

}  // namespace fabricsim
