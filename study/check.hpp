#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "core/units.hpp"
#include "sim/engine.hpp"
#include "study/study.hpp"

namespace fabricsim {

/// One error or warning, and the points that have it.
struct Remark {
  std::string code;  ///< Of a warning, or "refused"
  std::string message;
  std::size_t first = 0;
  std::size_t points = 0;
};

/// What a point's run is expected to take, roughly.
struct RunCost {
  std::size_t point = 0;
  Duration cpu_time;
  Bytes memory;
};

struct StudyCheck {
  std::vector<Remark> errors;
  std::vector<Remark> warnings;
  std::vector<RunCost> costs;  ///< Of the points that have no error
  std::size_t invalid = 0;     ///< The points that are not valid
  std::size_t refused = 0;     ///< Valid points that are too large, or beyond the engine
};

/// Validates and plans every point without simulating it. One that its failures cut off has no
/// error: its run says so.
[[nodiscard]] StudyCheck check_study(const Study& study, const Engine& engine);

/// Throws the first point's InputError unless some point is valid: a fault in all of them is the
/// scenario's, and not worth a row each.
void require_a_valid_point(const Study& study);

}  // namespace fabricsim
