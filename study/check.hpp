#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "study/study.hpp"

namespace fabricsim {

/// One error or warning, and the points that have it.
struct Remark {
  std::string code;  ///< Of a warning
  std::string message;
  std::size_t first = 0;
  std::size_t points = 0;
};

struct StudyCheck {
  std::vector<Remark> errors;
  std::vector<Remark> warnings;
  std::size_t invalid = 0;  ///< The points that have an error
};

/// Validates every point without simulating it. One that is only too large for the machine, or cut
/// off by its failures, is valid: its run says so.
[[nodiscard]] StudyCheck check_study(const Study& study);

/// Throws the first point's InputError unless some point is valid: a fault in all of them is the
/// scenario's, and not worth a row each.
void require_a_valid_point(const Study& study);

}  // namespace fabricsim
