#include <algorithm>

#include <fmt/core.h>
#include <pugixml.hpp>

#include "core/child_process.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "hwprobe/topology/pci.hpp"
#include "hwprobe/topology/readers.hpp"

namespace fabricsim {
namespace {

/// The readers recurse, so depth is bounded first.
struct DepthGuard : pugi::xml_tree_walker {
  bool for_each(pugi::xml_node& /*node*/) override { return depth() < 64; }
};

NodeTopology read_topology_xml(std::string_view text) {
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_buffer(text.data(), text.size());
  if (!parsed) {
    const std::string_view before = text.substr(0, static_cast<std::size_t>(parsed.offset));
    throw InputError(fmt::format("line {}: the XML is broken or cut short: {}",
                                 std::ranges::count(before, '\n') + 1, parsed.description()));
  }
  if (DepthGuard guard; !document.traverse(guard)) throw InputError("the XML nests too deeply");
  const pugi::xml_node root = document.document_element();
  if (root.next_sibling(root.name())) throw InputError("it describes several nodes; give one");
  return std::string_view(root.name()) == "system" ? read_nccl_xml(root) : read_hwloc_xml(root);
}

NodeTopology read_any_capture(std::string_view text) {
  if (contains(text, '\0')) throw InputError("this is not UTF-8 text; save the capture as UTF-8");
  if (contains(text, "<topology", "<system")) return read_topology_xml(text);
  if (contains(text, "LINK TYPE TABLE", "NUMA BW TABLE", "WEIGHT TABLE")) return read_amd_smi(text);
  if (contains(text, "ROCm", "between two GPUs", "= Bandwidth =")) return read_rocm_smi(text);
  if (contains(text, "GPU0")) return read_nvidia_smi(text);
  throw InputError(
      "found no topology; expected hwloc XML, NCCL topology XML, or the output of "
      "nvidia-smi topo -m, amd-smi topology or rocm-smi --showtopo");
}

/// The tools number GPUs in bus order, as the hwloc reader does.
void add_vendor_links(NodeTopology& node, const std::vector<std::string>& command) {
  const ToolEnd tool = run_tool(command, 60_s);
  try {
    if (tool.status != 0) throw InputError("it is absent or failed");
    const NodeTopology seen = read_any_capture(tool.output);
    if (seen.gpus.size() != node.gpus.size()) {
      throw InputError(fmt::format("it sees {} of {} GPUs", seen.gpus.size(), node.gpus.size()));
    }
    for (const auto& [gpus, pair] : seen.pairs) {
      // hwloc knows PCIe paths better.
      const bool over_pcie =
          pair.link == LinkClass::unknown ? pair.raw == "PCIE" : pair.link != LinkClass::direct;
      if (!over_pcie) node.pairs[gpus] = pair;
    }
    node.knows_direct_links = true;
    node.source += " and " + command[0];
  } catch (const InputError& error) {
    node.notes.push_back(fmt::format("{} gave no links: {}.", command[0], error.what()));
  }
}

}  // namespace

void check_device_count(std::size_t count) {
  constexpr std::size_t most_node_devices = 1024;
  if (count > most_node_devices) {
    throw InputError(fmt::format("more than {} GPUs and NICs in one node", most_node_devices));
  }
}

NodeTopology read_topology(std::string_view text, const std::string& path) {
  try {
    return read_any_capture(text);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path, error.what()));
  }
}

NodeTopology discover_topology() {
  NodeTopology node = discover_with_hwloc();
  const auto ask = [&](const std::vector<std::string>& command) {
    if (!node.knows_direct_links) add_vendor_links(node, command);
  };
  if (node.gpus.size() < 2) return node;
  if (node.gpus[0].vendor == amd_vendor) {
    ask({"rocm-smi", "--showtopo"});
    ask({"amd-smi", "topology"});
  } else {
    ask({"nvidia-smi", "topo", "-m"});
  }
  return node;
}

}  // namespace fabricsim
