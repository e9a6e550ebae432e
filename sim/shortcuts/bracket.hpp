#pragma once

#include <algorithm>
#include <optional>

#include "core/units.hpp"

namespace fabricsim {

/// Proved limits on a time.
struct Bracket {
  Duration least;
  Duration most;

  [[nodiscard]] bool is_exact() const {
    constexpr double rounding = 1e-9;
    return most <= least * (1 + rounding);
  }

  /// The answers that are within `tolerance` of every time in the bracket, if there are any.
  [[nodiscard]] std::optional<Bracket> safe_answers(double tolerance) const {
    if (is_exact()) return Bracket{most, most};
    const Bracket safe{std::max(least, most * (1 - tolerance)),
                       std::min(most, least * (1 + tolerance))};
    if (safe.least > safe.most) return std::nullopt;
    return safe;
  }

  [[nodiscard]] Duration nearest(Duration time) const {
    return std::min(std::max(time, least), most);
  }
};

}  // namespace fabricsim
