#include <algorithm>

#include <fmt/core.h>

#include "core/format.hpp"
#include "core/host_list.hpp"
#include "core/text.hpp"
#include "fabrics/imported/cluster.hpp"
#include "fabrics/node/layout.hpp"
#include "input/formats/clusters.hpp"
#include "input/sections/fabric/families.hpp"
#include "input/sections/sections.hpp"

namespace fabricsim {
namespace {

SchedulingTree read_slurm_file(const Section& fabric, const InputFile& file,
                               const std::string& text) {
  const Section topology = fabric["topology"];
  if (auto tree = parse_slurm_conf(text, file.name)) {
    topology.forbid("only a topology.yaml holds several; remove it");
    return *std::move(tree);
  }
  if (!contains(text, "topology:", "\"topology\"")) {
    fabric["from"].fail(file.name +
                        " has no switch or block; give the output of `ibnetdiscover` or of "
                        "`scontrol show topology`, or Slurm's topology.conf or topology.yaml");
  }
  return read_slurm_yaml(parse_section(text, file.name), topology.text(""));
}

/// Asks at once for all that the tree lacks.
TreeCabling read_tree_cabling(const Section& fabric, const SchedulingTree& tree,
                              const FabricSpec& spec) {
  TreeCabling cabling{spec.link.bandwidth,
                      spec.node.nic_count() * spec.node.host_gpus() / spec.node.gpus};
  const bool has_uplinks = tree.switches.size() > 1;
  std::vector<std::string_view> lacking;
  std::vector<std::string> examples;
  const auto need = [&](bool is_missing, std::string_view what, std::string example) {
    if (!is_missing) return;
    lacking.push_back(what);
    examples.push_back(std::move(example));
  };
  need(!fabric["link"]["bandwidth"], "rates", "link: {bandwidth: 400Gbps}");
  need(!fabric["rails"] && cabling.nics > 1, "rails", fmt::format("rails: {}", cabling.nics));
  need(!fabric["oversubscription"] && has_uplinks, "oversubscription", "oversubscription: 1");
  if (!lacking.empty()) {
    fabric["from"].fail(
        fmt::format("Slurm's topology gives no {}; add your cluster's to fabric, as in {}",
                    list_names(lacking), joined(examples, ", ")));
  }
  if (spec.node.nic_link)
    cabling.port_rate = std::min(cabling.port_rate, spec.node.nic_link->bandwidth);
  cabling.rails = fabric["rails"].count(1, most_ports, 1);
  if (fabric["oversubscription"])
    cabling.oversubscription = oversubscription_ratios().read(fabric["oversubscription"]);
  fabric["adapters"].forbid("Slurm's topology names no adapters; remove it");
  fabric["repaired"].forbid("Slurm's topology lists no cables to repair; remove it");
  return cabling;
}

ClusterMap read_cluster_map(const Section& fabric, const FabricSpec& spec) {
  const std::shared_ptr<const InputFile> file = fabric["from"].file(largest_cluster_file);
  const std::string text = cluster_text(file->text, file->name);
  const auto rate = fabric["link"]["bandwidth"] ? std::optional(spec.link.bandwidth) : std::nullopt;
  if (auto map = parse_ibnetdiscover(text, file->name, rate)) {
    for (const char* key : {"rails", "oversubscription", "topology"}) {
      if (fabric[key].layer() < fabric["from"].layer()) continue;
      fabric[key].forbid("it is for Slurm's files, and ibnetdiscover gives the cabling; remove it");
    }
    return *std::move(map);
  }
  SchedulingTree tree = read_slurm_file(fabric, *file, text);
  const TreeCabling cabling = read_tree_cabling(fabric, tree, spec);
  return within_field("fabric", [&] { return cable_tree(std::move(tree), cabling); });
}

/// The cables' rates stand, whatever the scenario says of its links and NICs.
void adopt_rates(const Section& root, FabricSpec& spec) {
  auto& imported = spec.as<ImportedSpec>();
  const Bandwidth usual = imported.cluster->usual_port_rate;
  const auto adopt = [&](const Section& stated, std::string_view key, Bandwidth& rate) {
    if (stated && rate != usual) {
      imported.warnings.push_back(
          {"ignored-setting",
           fmt::format("{} is {:g}G, but the hosts' cables run at {:g}G, which stands", key,
                       rate / 1_Gbps, usual / 1_Gbps)});
    }
    rate = usual;
  };
  adopt(root["fabric"]["link"]["bandwidth"], "fabric.link.bandwidth", spec.link.bandwidth);
  if (spec.node.nic_link) {
    adopt(root["node"]["nics"]["bandwidth"], "node.nics.bandwidth", spec.node.nic_link->bandwidth);
  }
}

}  // namespace

Takes<std::string> host_list() {
  const Takes<std::string> one = takes::text({"gpu[001-016,020]"});
  return {Form::either({one.form, Form::list(one.form)}), [one](const Section& given) {
            return given.is_list() ? joined(given.items(), ",", one.read) : one.read(given);
          }};
}

bool names_hosts(const Section& given) {
  if (given.is_list()) return std::ranges::any_of(given.items(), names_hosts);
  if (!given.is_scalar()) return false;
  // A count may be written 1e3, and a host 10.0.0.1.
  const std::string text = lower_case(given.text());
  return contains(text, '[') || text.starts_with('e') || std::ranges::count(text, '.') > 2 ||
         std::ranges::any_of(text, [](char c) { return is_letter(c) && c != 'e'; });
}

const FabricReader& imported_reader() {
  const auto read_hosts = [](const Section& given, ImportedSpec& spec) {
    const std::string list = host_list().read(given);
    try {
      spec.hosts = expand_host_list(list);
    } catch (const InputError& error) {
      given.fail(error.what());
    }
    if (spec.hosts.empty()) given.fail("the list is empty; name at least one host");
  };
  static const FabricReader reader{
      &imported_type, ImportedSpec(),
      hashing_keys() +
          design_keys<ImportedSpec>({
              {"from", takes::text({"ibnetdiscover.txt", "topology.conf"}).form,
               "A graph's file: the output of ibnetdiscover, or a topology of Slurm's"},
              {"hosts", host_list().form, read_hosts,
               "The file's hosts that are nodes, in order; by default all with enough adapters"},
              {"adapters", &ImportedSpec::adapters, takes::list(takes::text({"mlx5_0"})),
               "The adapters that are a host's NICs, in the order of its GPUs"},
              {"repaired", &ImportedSpec::repaired, takes::flag().neutral_at(false),
               "Mend the file's missing, slow and miswired cables"},
              {"pxn", &ImportedSpec::pxn, takes::flag().neutral_at(false),
               "Cross rails inside the sending node"},
              {"topology", takes::text().form,
               "Which of a topology.yaml; by default the cluster's"},
              {"rails", takes::count(1, most_ports).form, "Of a host in Slurm's topology"},
              {"oversubscription", oversubscription_ratios().form,
               "Rate down over rate up at the leaves"},
          })};
  return reader;
}

void import_fabric(const Section& root, FabricSpec& spec) {
  within_field("node", [&] { check_node(spec.node); });
  const std::uint32_t trays = spec.node.gpus / spec.node.host_gpus();
  if (spec.node.nic_count() % trays != 0) {
    throw KeyError("node.nics.count", fmt::format("{} trays cannot share {} NICs evenly", trays,
                                                  spec.node.nic_count()));
  }
  ClusterMap map = read_cluster_map(root["fabric"], spec);
  auto& imported = spec.as<ImportedSpec>();
  imported.cluster = std::make_shared<ImportedCluster>(
      within_field("fabric", [&] { return join_nodes(std::move(map), imported, spec.node); }));
  spec.nodes = static_cast<std::uint32_t>(imported.cluster->map.hosts.size() / trays);
  adopt_rates(root, spec);
  if (root["node"]) return;
  imported.warnings.push_back({"assumed-node",
                               "the file describes no GPUs and there is no node section, so each "
                               "host counts as one GPU with one NIC"});
}

}  // namespace fabricsim
