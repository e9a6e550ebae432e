#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace fabricsim {

/// What lies between two devices of a node, best first.
enum class LinkClass {
  direct,       ///< NVLink or xGMI
  pcie_switch,  ///< PCIe switches only
  host,         ///< a host bridge, within one NUMA node
  socket,       ///< the link between NUMA nodes
  unknown
};

constexpr auto names_of(LinkClass /*kind*/) {
  return std::to_array<std::string_view>({"direct", "switch", "host", "socket", "unknown"});
}

/// For each of the probes' enums, whose names_of() lists its words in order.
template <class Enum>
requires requires(Enum value) { names_of(value); }
[[nodiscard]] constexpr std::string_view name_of(Enum value) {
  return names_of(value)[static_cast<std::size_t>(value)];
}

}  // namespace fabricsim
