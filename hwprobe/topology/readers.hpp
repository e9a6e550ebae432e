#pragma once

#include <string>
#include <string_view>

#include "hwprobe/topology/node.hpp"

namespace pugi {
class xml_node;
}

namespace fabricsim {

/// Reads hwloc XML, NCCL topology XML, or the tables of nvidia-smi, amd-smi or rocm-smi, whichever
/// `text` is. Throws InputError, naming `path`, unless it describes at least one GPU.
[[nodiscard]] NodeTopology read_topology(std::string_view text, const std::string& path);

/// This machine, which may have no GPU. Most builds of hwloc cannot see NVLink or xGMI, so the
/// vendor's tool is asked for those.
[[nodiscard]] NodeTopology discover_topology();

// One reader per source. Each throws InputError with what its input lacks.

[[nodiscard]] NodeTopology discover_with_hwloc();
/// Rewrites `root` into the form that hwloc 2 reads.
[[nodiscard]] NodeTopology read_hwloc_xml(pugi::xml_node root);
[[nodiscard]] NodeTopology read_nccl_xml(pugi::xml_node root);
[[nodiscard]] NodeTopology read_nvidia_smi(std::string_view text);
[[nodiscard]] NodeTopology read_rocm_smi(std::string_view text);
[[nodiscard]] NodeTopology read_amd_smi(std::string_view text);

/// Throws InputError past 1,024 devices, since the work grows with the square of the count.
void check_device_count(std::size_t count);

}  // namespace fabricsim
