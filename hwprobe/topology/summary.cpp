#include "hwprobe/topology/summary.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/format.hpp"
#include "core/lists.hpp"
#include "hwprobe/json.hpp"
#include "hwprobe/topology/index_list.hpp"
#include "hwprobe/topology/known_parts.hpp"
#include "hwprobe/topology/pci.hpp"

namespace fabricsim {
namespace {

void add_port_rate_notes(const NodeTopology& node, std::vector<std::string>& notes) {
  for (const NodeDevice& nic : node.nics) {
    const Bandwidth usable = usable_port_rate(node, nic);
    if (usable == nic.port_rate || nic.port_rate < Bandwidth()) continue;
    const std::string claim = fmt::format("{} reports {:g}Gbps", nic.name, nic.port_rate / 1_Gbps);
    notes.push_back(
        usable == Bandwidth()
            ? claim + ", which no NIC does."
            : fmt::format("{}, which exceeds the {:.4g}Gbps that its PCIe link can carry for it.",
                          claim, usable / 1_Gbps));
  }
}

void add_nic_notes(const NodeTopology& node, std::vector<std::string>& notes) {
  if (node.nics.empty()) {
    notes.emplace_back("The source lists no RDMA-capable NIC.");
    return;
  }
  const std::vector<GpuGroup> groups = gpu_groups(node);
  std::vector<int> off_switch;
  std::vector<int> spare;
  std::vector<std::string> too_slow;
  const std::vector<bool> slow = slow_nics(node);
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (groups[i].nic_class > LinkClass::pcie_switch) off_switch.push_back(node.gpus[i].index);
  }
  for (int nic = 0; nic < std::ssize(node.nics); ++nic) {
    const auto lists_it = [&](const GpuGroup& group) {
      return std::ranges::count(group.nics, nic);
    };
    if (std::ranges::any_of(groups, lists_it)) continue;
    const NodeDevice& device = node.nics[static_cast<std::size_t>(nic)];
    if (slow[static_cast<std::size_t>(nic)]) {
      const Bandwidth rate = is_plausible(device.port_rate) ? device.port_rate : device.pcie_rate;
      too_slow.push_back(fmt::format("{} ({})", device.name, to_text(rate)));
    } else {
      spare.push_back(nic);
    }
  }
  if (!off_switch.empty()) {
    notes.push_back(
        fmt::format("The source shows no NIC on the PCIe switch of GPU {}; a virtual machine may "
                    "hide switches.",
                    index_list_text(off_switch)));
  }
  if (!too_slow.empty()) {
    notes.push_back(
        fmt::format("Left out as management or storage ports, since the others are far faster: {}.",
                    fmt::join(too_slow, ", ")));
  }
  if (!spare.empty()) {
    notes.push_back(fmt::format("In no GPU's group: {}.", fmt::join(nic_names(node, spare), ", ")));
  }
}

Json known_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json gpus_json(const NodeTopology& node) {
  const std::vector<GpuGroup> groups = gpu_groups(node);
  Json list = Json::array();
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const NodeGpu& gpu = node.gpus[i];
    list.push_back({{"index", gpu.index},
                    {"bus_id", known_or_null(gpu.bus_id)},
                    {"numa", json_of(gpu.numa)},
                    {"nics", nic_names(node, groups[i].nics)},
                    {"nic_share", nic_names(node, groups[i].nic_share)},
                    {"nic_class", name_of(groups[i].nic_class)},
                    {"cpus", groups[i].cpus}});
  }
  return list;
}

Json pairs_json(const NodeTopology& node) {
  Json list = Json::array();
  for (const auto& [gpus, pair] : node.pairs) {
    list.push_back({{"src", gpus.first},
                    {"dst", gpus.second},
                    {"class", name_of(pair.link)},
                    {"raw", known_or_null(pair.raw)}});
  }
  return list;
}

}  // namespace

std::vector<std::string> topology_notes(const NodeTopology& node) {
  std::vector<std::string> notes = node.notes;
  const auto any_gpu = [&](auto test) { return std::ranges::any_of(node.gpus, test); };
  if (!node.knows_direct_links && node.gpus.size() > 1) {
    notes.emplace_back(
        "The source lacks NVLink and xGMI links, so pairs are classed by their PCIe path alone and "
        "may really be direct. nvidia-smi topo -m and amd-smi topology show such links.");
  }
  const auto counts_nvlinks = [](const auto& entry) { return entry.second.nvlinks > 0; };
  const auto unnamed = [](const NodeGpu& gpu) {
    return gpu.nvlink_rate == Bandwidth() && known_part(gpu) == nullptr;
  };
  if (std::ranges::any_of(node.pairs, counts_nvlinks) && any_gpu(unnamed)) {
    notes.emplace_back(
        "The source does not name its GPUs, so an NVLink's rate is assumed; on Blackwell it is "
        "twice that. To settle it, add the output of nvidia-smi -L to that of nvidia-smi topo -m.");
  }
  if (any_gpu([](const NodeGpu& gpu) { return !gpu.numa; })) {
    notes.emplace_back("The source does not place every GPU in one NUMA node.");
  }
  if (any_gpu([](const NodeGpu& gpu) { return gpu.local_cpus.empty(); })) {
    notes.emplace_back("The source does not give every GPU's CPUs.");
  } else if (!node.knows_cores) {
    notes.emplace_back("The source lacks physical cores, so the CPUs are hardware threads.");
  }
  add_nic_notes(node, notes);
  add_port_rate_notes(node, notes);
  return notes;
}

std::vector<std::string> nic_names(const NodeTopology& node, const std::vector<int>& positions) {
  return mapped(positions, [&](int nic) { return node.nics[static_cast<std::size_t>(nic)].name; });
}

std::string to_json_text(const NodeTopology& node, const std::vector<WorstPair>& proposed) {
  Json groups = Json::array(), links = Json::array();
  for (const auto& [gpus, src, dst, link] : proposed) {
    groups.push_back({{"gpus", gpus}, {"worst_class", name_of(link)}, {"src", src}, {"dst", dst}});
  }
  for (const auto& [bus_id, problem] : node.slow_links)
    links.push_back({{"bus_id", bus_id}, {"problem", problem}});
  return probe_json_text({{"version", probe_format_version},
                          {"probe", "topology"},
                          {"source", node.source},
                          {"direct_links_known", node.knows_direct_links},
                          {"gpus", gpus_json(node)},
                          {"pairs", pairs_json(node)},
                          {"groups", groups},
                          {"slow_links", links},
                          {"notes", topology_notes(node)},
                          {"node_yaml", node_block(node)}});
}

}  // namespace fabricsim
