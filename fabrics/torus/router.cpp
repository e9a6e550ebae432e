#include <algorithm>
#include <cstdlib>

#include "fabrics/routing/shortest_paths.hpp"
#include "fabrics/torus/torus.hpp"

namespace fabricsim {
namespace {

/// Routes as if nothing had failed, and searches the live graph only when that route is broken.
class TorusRouter final : public HealthRouter {
 public:
  TorusRouter(const Torus& torus, std::uint64_t seed)
      : HealthRouter(torus, seed, /*adaptive=*/false), torus_(torus), grid_(torus.grid()) {}

  bool route(const Connection& connection, FlowCounts /*flows*/, Route& route) override {
    if (!ends_live(connection)) return false;
    RouteWriter out(route);
    if (torus_.sprayed()) {
      add_healthy_spread(connection, route, out);
    } else {
      add_dimension_order(connection, out);
    }
    const auto live = [&](const LinkShare& share) { return health_.live(share.link); };
    if (!health_.perfect() && !std::all_of(route.links.begin(), route.links.end(), live)) {
      out.restart();
      if (!add_detour(connection, out)) return false;
    }
    out.end_single_flow();
    return true;
  }

  /// Translations.
  [[nodiscard]] std::optional<Symmetry> symmetry(std::span<const GpuId> gpus) const override {
    if (!health_.perfect() || gpus.size() != grid_.vertices()) return std::nullopt;
    Symmetry symmetry{.gpu_class = std::vector<std::uint32_t>(gpus.size())};
    for (LinkId link = 0; link < torus_.link_count(); ++link) {
      symmetry.link_class.push_back(link % outward(grid_.axis_count()));
    }
    return symmetry;
  }

 private:
  void add_dimension_order(const Connection& connection, RouteWriter& out) const {
    const TorusGrid::Vector way = grid_.shortest_way(connection.source, connection.destination);
    GpuId at = connection.source;
    for (std::uint32_t axis = 0; axis < grid_.axis_count(); ++axis) {
      const bool second_of_two = grid_.axes()[axis].size == 2 && connection.nic == 1;
      if (way[axis] != 0) at = walk(at, axis, second_of_two ? -way[axis] : way[axis], out);
    }
  }

  /// Returns the vertex reached.
  GpuId walk(GpuId at, std::uint32_t axis, std::int32_t steps, RouteWriter& out) const {
    const TorusGrid::Axis& along = grid_.axes()[axis];
    const std::int32_t sign = steps > 0 ? 1 : -1;
    std::int32_t place = static_cast<std::int32_t>(at / along.stride) % along.size;
    for (std::int32_t left = std::abs(steps); left > 0; --left) {
      GpuId next = sign > 0 ? at + along.stride : at - along.stride;
      place += sign;
      if (place < 0 || place == along.size) {
        next = grid_.neighbour(at, axis, sign);
        place -= sign * along.size;
      }
      out.add(sign > 0 ? outward(grid_.duplex(at, axis)) : inward(grid_.duplex(next, axis)),
              torus_.latency(axis));
      at = next;
    }
    return at;
  }

  /// The paths to any vertex are those to vertex 0, moved; so one search serves all pairs.
  void add_healthy_spread(const Connection& connection, Route& route, RouteWriter& out) {
    if (!healthy_paths_) healthy_paths_.emplace(grid_.vertices(), torus_.edges());
    const TorusGrid::Vector target = grid_.coordinates(connection.destination);
    const auto moved = [&](GpuId vertex, std::int32_t sign) {
      TorusGrid::Vector place = grid_.coordinates(vertex);
      for (std::uint32_t axis = 0; axis < grid_.axis_count(); ++axis) {
        place[axis] += sign * target[axis];
      }
      return grid_.vertex_at(place);
    };
    healthy_paths_->add_spread(moved(connection.source, -1), 0, out);
    for (LinkShare& share : route.links) {
      const DuplexId duplex =
          grid_.duplex(moved(torus_.owner_of(share.link), 1), torus_.axis_of(share.link));
      share.link = is_inward(share.link) ? inward(duplex) : outward(duplex);
    }
  }

  bool add_detour(const Connection& connection, RouteWriter& out) {
    if (!live_paths_) live_paths_.emplace(grid_.vertices(), torus_.edges(), health_);
    const GpuId from = connection.source;
    const GpuId to = connection.destination;
    return torus_.sprayed() ? live_paths_->add_spread(from, to, out)
                            : live_paths_->add_hashed(from, to, hash_of_(connection), out);
  }

  const Torus& torus_;
  const TorusGrid& grid_;
  std::optional<ShortestPaths> healthy_paths_;
  std::optional<ShortestPaths> live_paths_;
};

}  // namespace

std::unique_ptr<Router> Torus::make_router(const RoutingOptions& options) const {
  return std::make_unique<TorusRouter>(*this, options.seed);
}

}  // namespace fabricsim
