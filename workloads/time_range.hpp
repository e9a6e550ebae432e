#pragma once

#include "core/units.hpp"

namespace fabricsim {

/// Around a predicted time, and meant to hold four real runs in five.
struct TimeRange {
  Duration low;
  Duration high;
};

}  // namespace fabricsim
