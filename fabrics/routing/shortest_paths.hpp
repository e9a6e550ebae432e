#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "fabrics/health.hpp"
#include "fabrics/routing/route_writer.hpp"
#include "fabrics/wiring.hpp"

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

/// Routes over the live edges of any graph, by fewest hops. It searches once per destination and
/// state of health, and keeps as many searches as fit a fixed budget.
class ShortestPaths {
 public:
  /// Each edge must be a duplex of its own. `health` must outlive this. No path passes through one
  /// of the first `ends` vertices. With `by_rate`, a path weighs the product of its links' rates.
  ShortestPaths(std::uint32_t vertices, const std::vector<Edge>& edges,
                const Health& health = Health::flawless(), std::uint32_t ends = 0,
                bool by_rate = false);
  ~ShortestPaths();

  /// The most links between two of the first `ends` vertices that reach each other. The search
  /// stops once it has found `enough`.
  [[nodiscard]] std::uint32_t diameter(std::uint32_t ends, std::uint32_t enough = ~0U);

  // Each of these adds to the open flow, or adds nothing and returns false if there is no path.

  /// The hash picks each next hop.
  bool add_hashed(std::uint32_t from, std::uint32_t to, std::uint64_t hash, RouteWriter& out);
  /// The hash breaks ties.
  bool add_least_crowded(std::uint32_t from, std::uint32_t to, std::uint64_t hash, FlowCounts flows,
                         RouteWriter& out);
  /// A split over all shortest paths by their weights, with the latency of the slowest.
  bool add_spread(std::uint32_t from, std::uint32_t to, RouteWriter& out);

 private:
  class Searches;
  std::unique_ptr<Searches> searches_;
};

}  // namespace fabricsim
