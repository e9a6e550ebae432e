#include "fabrics/topology.hpp"

#include <array>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/format.hpp"

namespace fabricsim {

Inventory Topology::inventory() const {
  Inventory inventory{.type = spec_.type->name, .nodes = shape_.nodes, .gpus = shape_.gpus()};
  count(inventory);
  price(inventory, spec_.prices);
  return inventory;
}

Warnings Topology::warnings() const {
  Warnings all = building_warnings(inventory(), spec_);
  add_warnings(all, design_warnings());
  return all;
}

void Topology::plan_failures() {
  constexpr std::array part_keys{"link", "switch", "gpu", "node", "cube"};
  for (std::size_t index = 0; index < spec_.failures.size(); ++index) {
    const Failure& failure = spec_.failures[index];
    try {
      Parts parts = parts_hit(failure);
      // A part that a spare replaced leaves the fabric as good as new.
      if (parts.cables.empty() && parts.gpus.empty()) continue;
      damages_.push_back({std::move(parts), failure.at, failure.until, failure.bandwidth});
    } catch (const InputError& error) {
      const char* part = part_keys.at(static_cast<std::size_t>(failure.part));
      throw KeyError(fmt::format("failures[{}].{}", index, part), error.problem(), error.hint());
    }
  }
  at_start_.emplace(damages_, link_count(), shape_.gpus());
}

FabricShape single_gpu_nodes(std::uint32_t gpus) { return {.nodes = gpus, .nics_of_gpu = {{0}}}; }

void check_gpu_count(const char* key, double gpus) {
  if (gpus >= 1 && gpus <= most_gpus) return;
  throw KeyError(key, "that makes " + grouped(gpus) + " GPUs",
                 "a fabric may have 1 to " + grouped(most_gpus));
}

void check_cable_count(const FabricSpec& spec, std::uint64_t cables, std::uint64_t limit) {
  if (cables <= limit) return;
  throw KeyError(spec.size_key(), "that makes " + grouped(cables) + " links",
                 "this fabric may have up to " + grouped(limit));
}

}  // namespace fabricsim
