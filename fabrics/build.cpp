#include "fabrics/build.hpp"

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/names.hpp"
#include "fabrics/node/layout.hpp"
#include "fabrics/topology.hpp"

namespace fabricsim {
namespace {

void check_routing(const FabricSpec& spec) {
  std::vector<std::string_view> names;
  for (const Routing accepted : spec.type->routings) {
    if (accepted == spec.chosen_routing()) return;
    names.push_back(name_of(accepted));
  }
  throw KeyError(
      "fabric.routing",
      fmt::format("a {} fabric cannot use {}", spec.type->name, name_of(spec.chosen_routing())),
      "use " + list_names(names));
}

std::unique_ptr<Topology> make_family(const FabricSpec& spec) {
  within_field("node", [&] { check_node(spec.node); });
  check_routing(spec);
  return within_field("fabric", [&] { return spec.type->build(spec); });
}

}  // namespace

std::unique_ptr<Topology> build_topology(const FabricSpec& spec) {
  std::unique_ptr<Topology> topology = make_family(spec);
  topology->plan_failures();
  return topology;
}

std::unique_ptr<Fabric> build_fabric(const FabricSpec& spec) { return build_topology(spec); }

FabricShape check_fabric(const FabricSpec& spec) { return build_topology(spec)->shape(); }

Inventory take_inventory(const FabricSpec& spec) { return make_family(spec)->inventory(); }

}  // namespace fabricsim
