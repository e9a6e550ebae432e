#include <map>
#include <set>

#include <fmt/core.h>

#include "core/format.hpp"
#include "core/table.hpp"
#include "report/text/figures.hpp"
#include "report/text/outputs.hpp"

namespace fabricsim {
namespace {

std::string design_text(const Inventory& inventory) {
  std::string text(inventory.type);
  if (inventory.rails > 1) text += fmt::format(", {} rails", inventory.rails);
  if (inventory.planes) text += ", " + counted(*inventory.planes, "plane");
  if (inventory.pods > 1) text += fmt::format(", {} {}", inventory.pods, inventory.pods_name);
  return text;
}

std::string gpus_text(const Inventory& inventory) {
  std::string text = grouped(inventory.gpus);
  if (inventory.nodes < inventory.gpus) text += " in " + counted(inventory.nodes, "node");
  if (const std::uint32_t trays = inventory.gpus / inventory.nodes / inventory.gpus_per_host;
      trays > 1) {
    text += " of " + counted(trays, "tray");
  }
  if (inventory.spare_nodes > 0) {
    text += ", with ports for " + counted(inventory.spare_nodes, "spare node");
  }
  return text;
}

std::string switches_text(const Inventory& inventory) {
  if (inventory.switch_tiers.size() < 2) return grouped(inventory.switches());
  return grouped(inventory.switches()) + " = " +
         joined(inventory.switch_tiers, " + ",
                [](const SwitchTier& tier) { return grouped(tier.switches) + " " + tier.name; });
}

std::string links_text(const Inventory& inventory) {
  if (inventory.link_tiers.empty()) return "0";
  const std::string tiers = joined(inventory.link_tiers, " + ", [](const LinkTier& tier) {
    return fmt::format("{} {} at {:g}G{}", grouped(tier.links), tier.name, tier.bandwidth / 1_Gbps,
                       tier.length_m ? fmt::format(" over {:g} km", *tier.length_m / 1000) : "");
  });
  return inventory.link_tiers.size() == 1 ? tiers : grouped(inventory.links()) + " = " + tiers;
}

std::string oversubscription_text(const Inventory& inventory, bool with_names,
                                  bool is_uneven = false) {
  return joined(inventory.switch_tiers, ", ", [&](const SwitchTier& tier) {
    if (!tier.oversubscription) return std::string();
    const double ratio = *tier.oversubscription;
    return (ratio < 1 ? fmt::format("1:{:.4g}", 1 / ratio) : fmt::format("{:.4g}:1", ratio)) +
           (with_names ? fmt::format(" at {} {}", is_uneven ? "the worst" : "each",
                                     tier.oversubscribed_part.value_or(tier.name))
                       : "");
  });
}

std::string injection_text(const Inventory& inventory) {
  std::string text = to_text(inventory.injection) + " per GPU";
  if (!inventory.scale_up) return text;
  return text + fmt::format(", {:.3g}% of its scale-up rate of {}",
                            100 * (inventory.injection / *inventory.scale_up),
                            to_text(*inventory.scale_up));
}

std::string availability_text(const Inventory& inventory) {
  if (!inventory.slice || !inventory.slice->availability) return "";
  const SliceAvailability& chance = *inventory.slice->availability;
  return fmt::format("{:.2f}%, against {:.2f}% if fixed", 100 * chance.reconfigurable,
                     100 * chance.fixed);
}

std::string gpu_hour_text(const Bill& bill) {
  return fmt::format("${:.3f}", 3600 * bill.usd_per_gpu_second());
}

std::string bill_text(const Bill& bill) {
  Table table = table_of({{"Item"}}, {"Count", "Each", "Total", "Share"});
  const double total = bill.total_cost_usd();
  for (const BillItem& item : bill.items) {
    table.add_row(
        {item.name, grouped(item.count),
         item.unit_usd < 100 ? fmt::format("${:.2f}", item.unit_usd) : "$" + grouped(item.unit_usd),
         "$" + grouped(item.usd()), total > 0 ? percent_text(item.usd() / total) : ""});
  }
  return table.text();
}

std::string faults_text(const Survey& survey, const std::string& label) {
  constexpr std::size_t most_of_a_kind = 15;
  if (survey.faults.empty()) return "";
  Table table({{"Fault" + label}, {"Where"}, {"What"}, {"Cost"}});
  std::map<std::string_view, std::size_t> counts;
  for (const CablingFault& fault : survey.faults) {
    if (++counts[fault.kind] > most_of_a_kind) continue;
    table.add_row({std::string(fault.kind), fault.part, fault.problem, fault.cost});
  }
  for (const auto& [kind, count] : counts) {
    if (count <= most_of_a_kind) continue;
    table.add_row(
        {std::string(kind), grouped(count - most_of_a_kind) + " more, which --format json lists"});
  }
  return "\n" + table.text();
}

std::string fact_sheet(const Inspection& inspection) {
  const Inventory& inventory = inspection.inventory;
  std::string sheet;
  const auto line = [&](std::string_view title, const std::string& text) {
    if (!text.empty()) sheet += fmt::format("{:<18}{}\n", title, text);
  };
  line("Fabric", design_text(inventory));
  if (const auto& survey = inspection.survey) {
    line("In the file",
         fmt::format("{}, {}, {}", counted(survey->hosts, "host"),
                     counted(survey->switches, "switch"), counted(survey->cables, "cable")));
    line("Hosts left out", listed(survey->left_out, 3));
  }
  line("GPUs", gpus_text(inventory));
  line("Switches", switches_text(inventory));
  line("Links", links_text(inventory));
  line("Transceivers", grouped(inventory.transceivers));
  line("Oversubscription", oversubscription_text(inventory, true, inspection.survey.has_value()));
  line("Bisection", to_text(inspection.bisection) + " in one direction");
  line("Diameter", counted(inspection.diameter, inventory.switches() == 0 ? "link" : "switch"));
  line("Injection", injection_text(inventory));
  line("Cost", fmt::format("${}, or ${} per GPU", grouped(inventory.cost_usd),
                           grouped(inventory.cost_usd / inventory.gpus)));
  line("Power", grouped(inventory.power_w) + " W");
  if (const auto& slice = inventory.slice) {
    line("Cubes", fmt::format("{} of {}, through {} optical circuit switches", slice->cubes,
                              slice->pod_cubes, slice->optical_switches));
  }
  line("Availability", availability_text(inventory));
  line("Whole bill", fmt::format("${}, or {} a GPU-hour", grouped(inventory.bill.total_cost_usd()),
                                 gpu_hour_text(inventory.bill)));
  return sheet + "\n" + bill_text(inventory.bill);
}

std::string design_comparison(std::span<const Inspection> inspections) {
  Table table = table_of({{"Design"}}, {"GPUs", "Switches", "Links", "Transceivers", "Down:up",
                                        "Bisection", "Diameter", "Injection", "Cost", "Per GPU",
                                        "Power", "Whole bill", "Availability"});
  for (const Inspection& inspection : inspections) {
    const Inventory& inventory = inspection.inventory;
    table.add_row({point_label(inspection.variant, inspection.params), grouped(inventory.gpus),
                   joined(inventory.switch_tiers, " + ",
                          [](const SwitchTier& tier) { return grouped(tier.switches); }),
                   grouped(inventory.links()), grouped(inventory.transceivers),
                   oversubscription_text(inventory, false), to_text(inspection.bisection),
                   grouped(inspection.diameter), to_text(inventory.injection),
                   "$" + grouped(inventory.cost_usd),
                   "$" + grouped(inventory.cost_usd / inventory.gpus),
                   grouped(inventory.power_w) + " W", cost_text(inventory.bill.total_cost_usd()),
                   availability_text(inventory)});
  }
  return table.text();
}

std::string traced_path_text(const TracedPath& path) {
  const std::string ends = fmt::format("rank {} (gpu{}) to rank {} (gpu{}): ", path.source,
                                       path.source_gpu, path.destination, path.destination_gpu);
  if (!path.reachable) return ends + "unreachable\n";
  if (path.flows.empty()) return ends + "a message to oneself is free\n";

  Table table({{"Flow"},
               {"Latency", Align::right},
               {"Link"},
               {"Tier"},
               {"Rate", Align::right},
               {"Load", Align::right}});
  const bool in_series = path.flows.back().leg > 0;
  for (std::size_t index = 0; index < path.flows.size(); ++index) {
    const TracedPath::Flow& flow = path.flows[index];
    std::string title =
        fmt::format("{}{}", index, in_series ? fmt::format(", leg {}", flow.leg) : "");
    std::string latency = to_text(flow.latency);
    for (const TracedPath::Link& link : flow.links) {
      table.add_row({std::exchange(title, ""), std::exchange(latency, ""), link.name, link.tier,
                     to_text(link.rate), fmt::format("{:.4g}%", 100 * flow.share * link.fraction)});
    }
  }
  return ends + counted(path.hops, "link") + "\n" + table.text();
}

}  // namespace

std::string inspections_table(std::span<const Inspection> inspections) {
  std::string text =
      inspections.size() == 1 ? fact_sheet(inspections.front()) : design_comparison(inspections);
  text += "\nScale-up switches and links are not counted. Figures are nominal, before failures.\n";
  std::set<std::string> told;
  for (const Inspection& inspection : inspections) {
    const std::string& assumptions = inspection.inventory.bill.assumptions;
    if (told.insert(assumptions).second) text += wrapped(assumptions, 100);
  }
  for (const Inspection& inspection : inspections) {
    std::string label = point_label(inspection.variant, inspection.params);
    if (!label.empty()) label = fmt::format(" ({})", label);
    for (const Warning& warning : inspection.warnings) {
      text += fmt::format("Warning{}: {}\n", label, warning.message);
    }
    if (inspection.survey) text += faults_text(*inspection.survey, label);
    if (inspection.path) {
      text += fmt::format("\nPath{} from {}", label, traced_path_text(*inspection.path));
    }
  }
  return text;
}

}  // namespace fabricsim
