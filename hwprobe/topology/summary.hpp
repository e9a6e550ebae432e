#pragma once

#include <string>
#include <vector>

#include "hwprobe/topology/groups.hpp"
#include "hwprobe/topology/node.hpp"

namespace fabricsim {

/// What the source lacks and what is odd about the node, as sentences.
[[nodiscard]] std::vector<std::string> topology_notes(const NodeTopology& node);

[[nodiscard]] std::vector<std::string> nic_names(const NodeTopology& node,
                                                 const std::vector<int>& positions);

[[nodiscard]] std::string to_json_text(const NodeTopology& node,
                                       const std::vector<WorstPair>& proposed);

/// The `node:` section of a scenario. Comments say where each rate came from, and what is missing.
[[nodiscard]] std::string node_block(const NodeTopology& node);

/// The lines of a `node:` block that join its GPUs: `scale_up`, and `pcie` where that leaves some
/// apart or where `nic_limit`, what the NICs' PCIe links allow each GPU, is not zero.
[[nodiscard]] std::string scale_up_entry(const NodeTopology& node, Bandwidth nic_limit);

}  // namespace fabricsim
