#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fabrics/fabric.hpp"

namespace fabricsim {

/// A name from a file, with `_` for all but ASCII letters, digits, `.`, `-` and `_`, so that it is
/// mere text in a link's name, a shell and any output.
[[nodiscard]] std::string plain_name(std::string_view name);

/// Finds hosts as users write them: in either case, and with or without their domain.
class HostIndex {
 public:
  HostIndex() = default;
  explicit HostIndex(std::vector<std::string> names);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] std::optional<std::uint32_t> find(std::string_view name) const;
  /// Throws InputError, with the nearest spelling, if there is no such host.
  [[nodiscard]] std::uint32_t at(std::string_view name) const;

 private:
  std::vector<std::string> names_;
  std::multimap<std::string, std::uint32_t> by_lower_case_;
};

/// The names in an imported fabric. A host is a node, or one tray of a rack.
struct HostTable {
  /// Those of the nodes in order, and then those of the file that are not simulated.
  HostIndex hosts;
  std::vector<std::string> why_left_out;  ///< Of the latter
  std::vector<std::string> adapters;      ///< By node, then NIC
};

/// The hosts of a Slurm host list, as numbers that count the trays of a rack. Throws InputError
/// for one that is not simulated.
[[nodiscard]] std::vector<std::uint32_t> hosts_named(const FabricShape& shape,
                                                     std::string_view list);

/// "node3", or the name of the node's first host.
[[nodiscard]] std::string node_name(const FabricShape& shape, std::uint32_t node);

/// The file's name for a part of a node: "gpu04/mlx5_1" for "node3/nic1" or its one port.
[[nodiscard]] std::string with_host_name(const FabricShape& shape, const std::string& part);
/// The way back. Nothing if the name does not start with a host's.
[[nodiscard]] std::optional<std::string> with_node_number(const FabricShape& shape,
                                                          const std::string& part);

}  // namespace fabricsim
