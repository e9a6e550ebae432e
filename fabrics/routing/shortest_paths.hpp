#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "fabrics/health.hpp"
#include "fabrics/routing/path_choice.hpp"
#include "fabrics/routing/route_writer.hpp"
#include "fabrics/wiring.hpp"

namespace fabricsim {

/// Routes over the live edges of any graph, by fewest hops. It searches once per destination and
/// state of health, and keeps as many searches as fit a fixed budget.
class ShortestPaths {
 public:
  /// Each edge must be a duplex of its own. `health` must outlive this.
  ShortestPaths(std::uint32_t vertices, const std::vector<Edge>& edges,
                const Health& health = Health::flawless());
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
  /// An even split over all shortest paths, with the latency of the slowest.
  bool add_spread(std::uint32_t from, std::uint32_t to, RouteWriter& out);

 private:
  class Searches;
  std::unique_ptr<Searches> searches_;
};

}  // namespace fabricsim
