#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>

#include "core/random.hpp"
#include "fabrics/health.hpp"
#include "fabrics/router.hpp"

namespace fabricsim {

/// By LinkId; empty unless routing is adaptive.
using FlowCounts = std::span<const std::uint32_t>;

/// How crowded a path would be with one more flow: its worst link counts first, then all of them.
struct Crowding {
  double worst = 0;
  double total = 0;

  static constexpr double blocked = std::numeric_limits<double>::infinity();
  static constexpr Crowding no_path() { return {blocked, blocked}; }

  /// In flows per healthy link. Without counts, every live link looks idle.
  static Crowding of(LinkId link, FlowCounts flows, const Health& health) {
    if (!health.live(link)) return no_path();
    const double load = flows.empty() ? 1 : (flows[link] + 1) / health.of(link);
    return {load, load};
  }

  [[nodiscard]] bool passable() const { return worst < blocked; }
  [[nodiscard]] bool idle() const { return worst <= 1; }

  friend Crowding operator+(Crowding a, Crowding b) {
    return {std::max(a.worst, b.worst), a.total + b.total};
  }
  friend bool operator<(Crowding a, Crowding b) {
    return a.worst != b.worst ? a.worst < b.worst : a.total < b.total;
  }
};

}  // namespace fabricsim
