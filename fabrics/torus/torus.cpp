#include "fabrics/torus/torus.hpp"

#include <fmt/core.h>

#include "core/errors.hpp"

namespace fabricsim {
namespace {

std::string axis_tier(std::size_t number) { return fmt::format("axis{}", number); }

std::string axis_letter(std::uint32_t number) {
  constexpr std::string_view letters = "xyz";
  return number < letters.size() ? std::string(1, letters[number]) : axis_tier(number);
}

std::unique_ptr<Topology> make_torus(const FabricSpec& spec) {
  return std::make_unique<Torus>(spec);
}

constexpr std::array torus_routings{Routing::dimension_order, Routing::spray};

}  // namespace

const FabricType torus_type{"torus", torus_routings, make_torus};

Torus::Torus(const FabricSpec& spec)
    : Topology(spec),
      grid_(spec.as<TorusSpec>()),
      cubes_(spec),
      routing_(grid_.twisted() && !spec.routing ? Routing::spray : spec.chosen_routing()) {
  shape_ = single_gpu_nodes(grid_.vertices());
  shape_.torus_dims = spec.as<TorusSpec>().dims;
  shape_.twisted = grid_.twisted();
  for (std::size_t number = 0; number < shape_.torus_dims.size(); ++number) {
    tier_names_.push_back(axis_tier(number));
  }
  for (const TorusGrid::Axis& axis : grid_.axes()) {
    axis_links_.push_back(spec.fitted(tier_names_[axis.number], spec.link));
  }
}

std::string Torus::link_name(LinkId link) const {
  const std::string axis = axis_letter(tier_of(link));
  if (!is_inward(link)) return fmt::format("gpu{}/+{}", owner_of(link), axis);
  return fmt::format("gpu{}/-{}", grid_.neighbour(owner_of(link), axis_of(link), 1), axis);
}

std::vector<Edge> Torus::edges() const {
  std::vector<Edge> edges;
  edges.reserve(duplex_of(link_count()));
  for (GpuId vertex = 0; vertex < grid_.vertices(); ++vertex) {
    for (std::uint32_t axis = 0; axis < grid_.axis_count(); ++axis) {
      edges.push_back({vertex, grid_.neighbour(vertex, axis, 1), cable_from(vertex, axis, 1),
                       axis_links_[axis]});
    }
  }
  return edges;
}

Wiring Torus::wiring() const {
  Wiring wiring{.edges = edges()};
  for (GpuId gpu = 0; gpu < grid_.vertices(); ++gpu) wiring.add(fmt::format("gpu{}", gpu), "gpu");
  return wiring;
}

/// Chips are packaged in blocks of four a side, wired inside with copper. The links that leave a
/// block's faces, wrap-around included, are the long ones.
void Torus::count(Inventory& inventory) const {
  const Bandwidth rate = spec().link.bandwidth;
  for (const TorusGrid::Axis& axis : grid_.axes()) {
    const auto size = static_cast<std::uint32_t>(axis.size);
    const std::uint64_t rings = grid_.vertices() / size;
    inventory.link_tiers.push_back(
        {tier_names_[axis.number], grid_.vertices(), rings * ceil_div(size, cube_side), rate});
  }
  inventory.injection = 2 * rate * grid_.axis_count();
  if (const auto& pod = spec().as<TorusSpec>().ocs) {
    Slice slice{inventory.gpus / chips_per_cube, pod->cubes, optical_circuit_switches};
    if (pod->host_availability) {
      slice.availability = slice_availability(slice.cubes, pod->cubes, *pod->host_availability);
    }
    inventory.slice = slice;
  }
}

Parts Torus::parts_hit(const Failure& failure) const {
  switch (failure.part) {
    case Failure::Part::link:
      return {{cable_named(failure.name)}};
    case Failure::Part::gpu:
      return chip_parts({existing("gpu", failure.index, grid_.vertices())});
    case Failure::Part::node:
      return chip_parts({existing("node", failure.index, grid_.vertices())});
    case Failure::Part::cube:
      return chip_parts(cubes_.chips_lost(failure, grid_));
    default:
      throw InputError("a torus has no switches", "name a link, gpu or cube");
  }
}

Cable Torus::cable_named(const std::string& name) const {
  std::string forms;
  for (std::uint32_t axis = 0; axis < grid_.axis_count(); ++axis) {
    const std::uint32_t number = grid_.axes()[axis].number;
    for (const std::string& spelling : {axis_letter(number), axis_tier(number)}) {
      for (const std::int32_t sign : {1, -1}) {
        if (const auto gpu = match_name(name, (sign > 0 ? "gpu#/+" : "gpu#/-") + spelling)) {
          return cable_from(existing("gpu", gpu->front(), grid_.vertices()), axis, sign);
        }
      }
    }
    forms += fmt::format("{0}gpu0/+{1}, gpu0/-{1}", forms.empty() ? "" : ", ", axis_letter(number));
  }
  reject_name("link", name, forms.empty() ? "it has none" : "names look like " + forms);
}

Cable Torus::cable_from(GpuId vertex, std::uint32_t axis, std::int32_t sign) const {
  return {grid_.duplex(sign > 0 ? vertex : grid_.neighbour(vertex, axis, -1), axis)};
}

Parts Torus::chip_parts(std::vector<GpuId> chips) const {
  Parts parts{.gpus = std::move(chips)};
  for (const GpuId chip : parts.gpus) {
    for (std::uint32_t axis = 0; axis < grid_.axis_count(); ++axis) {
      parts.cables.push_back(cable_from(chip, axis, 1));
      parts.cables.push_back(cable_from(chip, axis, -1));
    }
  }
  return parts;
}

}  // namespace fabricsim
