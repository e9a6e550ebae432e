#include "fabrics/torus/cubes.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <boost/math/distributions/binomial.hpp>
#include <fmt/core.h>

#include "core/errors.hpp"
#include "fabrics/topology.hpp"

namespace fabricsim {
namespace {

void check_slice(std::vector<std::uint32_t> dims, std::uint32_t needed, std::uint32_t in_pod) {
  if (needed == 0) {
    dims.resize(3, cube_side);
    for (std::uint32_t& size : dims) size = ceil_div(size, cube_side) * cube_side;
    throw KeyError("dims", "a slice of 4×4×4 cubes has three axes, each a multiple of 4",
                   fmt::format("set dims: [{}, {}, {}], or ocs: null for a fixed torus", dims[0],
                               dims[1], dims[2]));
  }
  if (needed > in_pod) {
    throw KeyError("dims",
                   fmt::format("the slice needs {} cubes and the pod has {}", needed, in_pod),
                   fmt::format("set ocs.cubes: {}", needed));
  }
}

}  // namespace

std::uint32_t whole_cubes(const std::vector<std::uint32_t>& dims) {
  std::uint32_t cubes = dims.size() == 3 ? 1 : 0;
  for (const std::uint32_t size : dims) cubes *= size % cube_side == 0 ? size / cube_side : 0;
  return cubes;
}

Cubes::Cubes(const FabricSpec& spec)
    : in_slice_(whole_cubes(spec.as<TorusSpec>().dims)), in_pod_(in_slice_) {
  const auto& torus = spec.as<TorusSpec>();
  if (!torus.ocs) return;
  in_pod_ = torus.ocs->cubes;
  check_slice(torus.dims, in_slice_, in_pod_);

  std::set<std::uint32_t> down;
  for (const Failure& failure : spec.failures) {
    if (failure.part == Failure::Part::cube && failure.down_throughout())
      down.insert(failure.index);
  }
  auto next = down.begin();
  for (std::uint32_t spare = in_slice_; spare < in_pod_; ++spare) {
    if (next == down.end() || *next >= in_slice_) break;
    if (!down.contains(spare)) replaced_.push_back(*next++);
  }
}

std::vector<GpuId> Cubes::chips_lost(const Failure& failure, const TorusGrid& grid) const {
  if (in_slice_ == 0) {
    throw InputError("only a torus with three axes, each a multiple of 4, has cubes", "name a gpu");
  }
  std::uint32_t cube = existing("cube", failure.index, in_pod_);
  const bool replaced = std::binary_search(replaced_.begin(), replaced_.end(), cube);
  if (cube >= in_slice_ || (replaced && failure.down_throughout())) return {};

  GpuId corner = 0;
  const auto axes = grid.axes();
  for (const TorusGrid::Axis& axis : {axes[2], axes[1], axes[0]}) {
    const std::uint32_t across = static_cast<std::uint32_t>(axis.size) / cube_side;
    corner += cube % across * cube_side * axis.stride;
    cube /= across;
  }
  std::vector<GpuId> chips;
  for (std::uint32_t chip = 0; chip < chips_per_cube; ++chip) {
    chips.push_back(corner + chip / (cube_side * cube_side) * axes[0].stride +
                    chip / cube_side % cube_side * axes[1].stride + chip % cube_side);
  }
  return chips;
}

SliceAvailability slice_availability(std::uint32_t slice_cubes, std::uint32_t pod_cubes,
                                     double host_availability) {
  constexpr std::uint32_t hosts_per_cube = chips_per_cube / chips_per_host;
  const double cube_works = std::pow(host_availability, hosts_per_cube);
  const boost::math::binomial cubes_down(pod_cubes, 1 - cube_works);
  return {boost::math::cdf(cubes_down, pod_cubes - slice_cubes), std::pow(cube_works, slice_cubes)};
}

}  // namespace fabricsim
