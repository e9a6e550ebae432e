#pragma once

#include <any>
#include <cstdint>
#include <vector>

#include "fabrics/spec.hpp"
#include "input/keys.hpp"

namespace fabricsim {

inline constexpr std::uint32_t most_ports = 4'194'304;

/// How one `fabric.type` is read.
struct FabricReader {
  const FabricType* type;
  std::any design;        ///< Its family's spec, with the defaults
  Keys<FabricSpec> keys;  ///< Beyond those that every type has
  /// If so, the `node` section and the size are read before the keys.
  bool has_nodes = true;
  /// Reads, last of all, what depends on several keys.
  void (*finish)(const Section& fabric, FabricSpec& spec) = nullptr;
};

/// Keys that set members of the family's spec.
template <class Design>
Keys<FabricSpec> design_keys(const Keys<Design>& keys) {
  return keys.template within<FabricSpec>(
      [](FabricSpec& spec) -> Design& { return spec.as<Design>(); });
}

// Each is defined in the file of its family's name, and gives a reader for each of its types.
using FabricFamily = std::vector<FabricReader>;
FabricFamily clos_family();
FabricFamily torus_family();
FabricFamily dragonfly_family();
FabricFamily graph_family();

inline std::vector<FabricFamily> fabric_families() {
  return {clos_family(), torus_family(), dragonfly_family(), graph_family()};
}

/// Takes the place of the graph's reader where `from` is given.
[[nodiscard]] const FabricReader& imported_reader();
/// Reads that file and joins it to the node, once the keys of both are read.
void import_fabric(const Section& root, FabricSpec& spec);

// Keys that several families share.

/// `nodes` and `gpus`.
[[nodiscard]] Keys<FabricSpec> size_keys();
/// `connections`.
[[nodiscard]] Keys<FabricSpec> hashing_keys();
/// `tier_links`, for a family whose switches are joined by these tiers.
[[nodiscard]] Keys<FabricSpec> tier_link_keys(Names tiers, std::string_view meaning);
/// Leaves first.
[[nodiscard]] Takes<std::vector<double>> oversubscription_ratios();
/// In metres.
[[nodiscard]] Takes<double> link_length(std::string example);
[[nodiscard]] Takes<Prices> prices_section();
[[nodiscard]] Takes<Building> building_section();

}  // namespace fabricsim
