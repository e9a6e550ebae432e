#include "fabrics/torus/grid.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <limits>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/lists.hpp"
#include "fabrics/topology.hpp"

namespace fabricsim {
namespace {

constexpr std::uint32_t least_twisted_side = 4;

/// Returns the short side.
std::uint32_t check_twist(std::vector<std::uint32_t> dims) {
  std::sort(dims.begin(), dims.end());
  const std::uint32_t side = std::max(dims[0], least_twisted_side);
  if (dims.size() == 3 && dims[0] == side && (dims[1] == side || dims[1] == 2 * side) &&
      dims[2] == 2 * side) {
    return side;
  }
  throw KeyError(
      "twisted",
      fmt::format("only n×n×2n and n×2n×2n twist, with n at least {}", least_twisted_side),
      fmt::format("set dims: [{0}, {0}, {1}] or [{0}, {1}, {1}]", side, 2 * side));
}

/// Into 0 .. size - 1.
std::int32_t wrapped_into(std::int32_t value, std::int32_t size) {
  const std::int32_t rest = value % size;
  return rest < 0 ? rest + size : rest;
}

std::int32_t shorter_way(std::int32_t steps, std::int32_t size) {
  const std::int32_t ahead = wrapped_into(steps, size);
  return 2 * ahead <= size ? ahead : ahead - size;
}

}  // namespace

TorusGrid::TorusGrid(const TorusSpec& spec) {
  double gpus = spec.dims.empty() ? 0 : 1;
  for (const std::uint32_t size : spec.dims) gpus *= size;
  check_gpu_count("dims", gpus);
  if (spec.twisted) twist_ = static_cast<std::int32_t>(check_twist(spec.dims));
  for (auto number = static_cast<std::uint32_t>(spec.dims.size()); number-- > 0;) {
    const auto size = static_cast<std::int32_t>(spec.dims[number]);
    if (size > 1) axes_.insert(axes_.begin(), {number, size, vertices_, size == twist_});
    vertices_ *= spec.dims[number];
  }
}

TorusGrid::Vector TorusGrid::coordinates(GpuId vertex) const {
  Vector place{};
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    place[axis] = static_cast<std::int32_t>(vertex / axes_[axis].stride);
    vertex %= axes_[axis].stride;
  }
  return place;
}

GpuId TorusGrid::vertex_at(const Vector& coordinates) const {
  std::int32_t shift = 0;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    if (axes_[axis].twists) shift += coordinates[axis] - wrapped_into(coordinates[axis], twist_);
  }
  GpuId vertex = 0;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    const Axis& along = axes_[axis];
    const std::int32_t place =
        wrapped_into(coordinates[axis] + (along.twists ? 0 : shift), along.size);
    vertex += static_cast<std::uint32_t>(place) * along.stride;
  }
  return vertex;
}

GpuId TorusGrid::neighbour(GpuId vertex, std::uint32_t axis, std::int32_t sign) const {
  Vector place = coordinates(vertex);
  place[axis] += sign;
  return vertex_at(place);
}

TorusGrid::Vector TorusGrid::shortest_way(GpuId from, GpuId to) const {
  Vector steps = coordinates(to);
  const Vector start = coordinates(from);
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) steps[axis] -= start[axis];
  if (twisted()) return shortest_twisted_way(coordinates(vertex_at(steps)));
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    steps[axis] = shorter_way(steps[axis], axes_[axis].size);
  }
  return steps;
}

/// Tries both ways around each short axis. `difference` lies inside the grid.
TorusGrid::Vector TorusGrid::shortest_twisted_way(const Vector& difference) const {
  Vector best{};
  std::int32_t best_length = std::numeric_limits<std::int32_t>::max();
  for (std::uint32_t backwards = 0; backwards < 1U << axes_.size(); ++backwards) {
    const auto wraps = [&](std::size_t axis) {
      return axes_[axis].twists && (backwards >> axis & 1U) != 0;
    };
    std::int32_t shift = 0;
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) shift += wraps(axis) ? twist_ : 0;
    Vector way{};
    std::int32_t length = 0;
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      way[axis] = axes_[axis].twists ? difference[axis] - (wraps(axis) ? twist_ : 0)
                                     : shorter_way(difference[axis] + shift, axes_[axis].size);
      length += std::abs(way[axis]);
    }
    if (length < best_length) {
      best = way;
      best_length = length;
    }
  }
  return best;
}

std::uint32_t TorusGrid::diameter() const {
  if (twisted()) return static_cast<std::uint32_t>(3 * twist_ / 2);
  return sum_of(axes_, [](const Axis& axis) { return static_cast<std::uint32_t>(axis.size / 2); });
}

std::uint64_t TorusGrid::bisection_links() const {
  std::vector<std::uint64_t> sizes;
  for (const Axis& axis : axes_) sizes.push_back(static_cast<std::uint64_t>(axis.size));
  std::sort(sizes.begin(), sizes.end(), std::greater());
  if (twisted()) {
    // Twisted links cross any cut of a long axis, which makes it as wide as a cut of a short one.
    const std::uint64_t side = sizes.back();
    const bool odd_plane_left = side % 2 == 1 && sizes[1] == side;
    return vertices_ / side * 2 + (odd_plane_left ? 4 * side : 0);
  }
  // Cutting an odd axis leaves a middle slice, which must be halved in its turn.
  std::uint64_t links = 0;
  std::uint64_t slice = vertices_;
  for (const std::uint64_t size : sizes) {
    slice /= size;
    links += 2 * slice;
    if (size % 2 == 0) break;
  }
  return links;
}

}  // namespace fabricsim
