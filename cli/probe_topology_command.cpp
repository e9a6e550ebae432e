#include <memory>

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/probe_arguments.hpp"
#include "core/files.hpp"
#include "core/names.hpp"
#include "hwprobe/topology/index_list.hpp"
#include "hwprobe/topology/readers.hpp"
#include "hwprobe/topology/summary.hpp"

namespace fabricsim {
namespace {

struct TopologyFlags {
  std::string from;
  std::vector<std::string> groups;
  ProbeOutput output;
};

std::string gpu_group_table(const NodeTopology& node) {
  Table table({{"GPU", Align::right},
               {"bus"},
               {"NUMA", Align::right},
               {"CPUs"},
               {"NICs"},
               {"path to NICs"},
               {"own share"}});
  const auto names = [&](const std::vector<int>& nics) {
    return printable(fmt::format("{}", fmt::join(nic_names(node, nics), " ")));
  };
  const std::vector<GpuGroup> groups = gpu_groups(node);
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const NodeGpu& gpu = node.gpus[i];
    const GpuGroup& group = groups[i];
    table.add_row({std::to_string(gpu.index), printable(gpu.bus_id),
                   gpu.numa ? std::to_string(*gpu.numa) : "", index_list_text(group.cpus),
                   names(group.nics),
                   std::string(group.nics.empty() ? "" : name_of(group.nic_class)),
                   group.nic_share == group.nics ? "" : names(group.nic_share)});
  }
  return table.text();
}

std::string pair_cell(const GpuPair& pair) {
  if (pair.link != LinkClass::unknown) return std::string(name_of(pair.link));
  return fmt::format("unknown ({:.20})", pair.raw.empty() ? "missing" : printable(pair.raw));
}

std::string pair_class_table(const NodeTopology& node) {
  std::vector<Column> columns{{"from/to", Align::right}};
  for (const NodeGpu& gpu : node.gpus) columns.push_back({std::to_string(gpu.index)});
  Table table(columns);
  for (const NodeGpu& src : node.gpus) {
    std::vector<std::string> cells{std::to_string(src.index)};
    for (const NodeGpu& dst : node.gpus) {
      cells.push_back(src.index == dst.index ? "-" : pair_cell(node.pair(src.index, dst.index)));
    }
    table.add_row(cells);
  }
  return table.text();
}

std::string topology_text(const NodeTopology& node, const std::vector<WorstPair>& proposed) {
  std::string text = fmt::format("GPUs: {}   RDMA NICs: {}   source: {}\n\n{}\n", node.gpus.size(),
                                 node.nics.size(), node.source, gpu_group_table(node));
  if (node.gpus.size() > 1) text += pair_class_table(node) + "\n";
  for (const WorstPair& worst : proposed) {
    text += fmt::format("Worst class among GPUs {}: {}, as from {} to {}.\n",
                        index_list_text(worst.among), pair_cell(node.pair(worst.src, worst.dst)),
                        worst.src, worst.dst);
  }
  for (const SlowLink& link : node.slow_links) {
    text += labelled_lines("FLAG",
                           {fmt::format("slow PCIe link at {}: {}.", link.bus_id, link.problem)});
  }
  return text + labelled_lines("Note", topology_notes(node)) + "\n" + node_block(node);
}

ExitStatus probe_topology(const TopologyFlags& flags) {
  flags.output.check();
  refuse_to_overwrite("--out", flags.output.file, {flags.from});
  const NodeTopology node =
      flags.from.empty() ? discover_topology()
                         : read_topology(read_file(flags.from, largest_probe_input), flags.from);
  if (node.gpus.empty()) {
    throw MissingHardware(
        "hwloc finds no GPU on this machine; --from FILE reads another's capture");
  }
  std::vector<WorstPair> proposed;
  for (const std::string& group : flags.groups) {
    proposed.push_back(flag_value("--group", group, [&](const std::string& text) {
      return worst_pair(node, parse_index_list(text));
    }));
  }
  if (proposed.empty() && node.gpus.size() > 1)
    proposed.push_back(worst_pair(node, gpu_indices(node)));
  flags.output.emit(topology_text(node, proposed), to_json_text(node, proposed));
  return ExitStatus::success;
}

}  // namespace

void add_probe_topology_command(Command& probe) {
  Command command = probe.subcommand("topology", "Group GPUs with their NICs and cores");
  const auto flags = std::make_shared<TopologyFlags>();
  command.option("--from", flags->from,
                 "Read hwloc XML, NCCL topology XML, nvidia-smi topo -m, amd-smi topology or "
                 "rocm-smi --showtopo");
  command.option("--group", flags->groups, "Give the worst class among these GPUs, such as 0-3,6");
  flags->output.declare(command);
  command.action([flags] { return probe_topology(*flags); });
}

}  // namespace fabricsim
