#include "fabrics/storage.hpp"

#include <fmt/core.h>

#include "fabrics/build.hpp"
#include "fabrics/hosts.hpp"
#include "fabrics/topology.hpp"

namespace fabricsim {
namespace {

std::vector<Failure> slowed_nics(const NodeSpec& design, const FabricShape& shape,
                                 std::uint32_t node, double share) {
  // A graph names no NICs, and a bare GPU has no other links.
  if (design.gpus == 1 && !design.pcie) {
    return {{.part = Failure::Part::node, .index = node, .bandwidth = share}};
  }
  std::vector<Failure> failures;
  for (std::uint32_t nic = 0; nic < design.nic_count(); ++nic) {
    failures.push_back({.name = with_host_name(shape, fmt::format("node{}/nic{}", node, nic)),
                        .bandwidth = share});
  }
  return failures;
}

}  // namespace

FabricSpec with_storage_rate(FabricSpec spec, const StorageSpec& storage) {
  if (!storage.bandwidth) return spec;
  // Failures that leave the NICs whole show which links they have.
  FabricSpec marked = spec;
  marked.failures.clear();
  const FabricShape shape = check_fabric(marked);
  for (const std::uint32_t node : storage.nodes) {
    for (const Failure& nic : slowed_nics(spec.node, shape, node, 1))
      marked.failures.push_back(nic);
  }
  const std::unique_ptr<Topology> fabric = build_topology(marked);
  const std::size_t per_node = fabric->damages().size() / storage.nodes.size();
  for (std::size_t index = 0; index < storage.nodes.size(); ++index) {
    Bandwidth rate;
    for (const Damage& nic : fabric->damages().subspan(index * per_node, per_node)) {
      for (const Cable& cable : nic.parts.cables)
        rate += fabric->full_rate(outward(cable.duplex)) / cable.strands;
    }
    if (rate <= *storage.bandwidth) continue;
    for (const Failure& nic :
         slowed_nics(spec.node, shape, storage.nodes[index], *storage.bandwidth / rate)) {
      spec.failures.push_back(nic);
    }
  }
  return spec;
}

}  // namespace fabricsim
