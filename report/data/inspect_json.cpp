#include <array>

#include <nlohmann/json.hpp>

#include "report/data/outputs.hpp"

namespace fabricsim {
namespace {

Json traced_link_json(const TracedPath::Link& link) {
  return {{"link", link.name},
          {"tier", link.tier},
          {"fraction", link.fraction},
          {"bytes_per_s", link.rate.bytes_per_s()}};
}

Json traced_flow_json(const TracedPath::Flow& flow) {
  return {{"leg", flow.leg},
          {"share", flow.share},
          {"latency_s", flow.latency.seconds()},
          {"links", mapped(flow.links, traced_link_json)}};
}

Json traced_path_json(const TracedPath& path) {
  return {{"src", path.source},
          {"dst", path.destination},
          {"src_gpu", path.source_gpu},
          {"dst_gpu", path.destination_gpu},
          {"reachable", path.reachable},
          {"hops", path.hops},
          {"flows", mapped(path.flows, traced_flow_json)}};
}

Json slice_json(const Slice& slice) {
  Json json{{"slice_cubes", slice.cubes},
            {"pod_cubes", slice.pod_cubes},
            {"optical_switches", slice.optical_switches}};
  if (slice.availability) {
    json["availability"] = slice.availability->reconfigurable;
    json["fixed_availability"] = slice.availability->fixed;
  }
  return json;
}

Json bill_item_json(const BillItem& item) {
  // In the order of BillItem::Kind.
  constexpr std::array kinds{"switch_ports", "transceivers", "copper", "fibre",
                             "ocs_ports",    "nics",         "gpus",   "energy"};
  return {{"kind", kinds.at(static_cast<std::size_t>(item.kind))},
          {"item", item.name},
          {"count", item.count},
          {"unit_usd", item.unit_usd},
          {"usd", item.usd()}};
}

void add_tier_counts(const Inventory& inventory, Json& json) {
  std::vector<double> oversubscription;
  for (const SwitchTier& tier : inventory.switch_tiers) {
    if (tier.oversubscription) oversubscription.push_back(*tier.oversubscription);
  }
  auto links = Json::object();
  for (const LinkTier& tier : inventory.link_tiers) {
    links[tier.name] = links.value(tier.name, std::uint64_t{0}) + tier.links;
  }
  json["switches"] = inventory.switches();
  json["switches_per_tier"] = mapped(inventory.switch_tiers, &SwitchTier::switches);
  json["oversubscription"] = oversubscription;
  json["links"] = inventory.links();
  json["links_per_tier"] = links;
}

Json cabling_fault_json(const CablingFault& fault) {
  return {{"kind", fault.kind},
          {"part", fault.part},
          {"problem", fault.problem},
          {"cost", fault.cost},
          {"lost_bytes_per_s", fault.lost.bytes_per_s()}};
}

void add_survey(const Survey& survey, Json& json) {
  json["hosts"] = survey.hosts;
  json["switches"] = survey.switches;
  json["cables"] = survey.cables;
  json["hosts_left_out"] = survey.left_out;
  json["faults"] = mapped(survey.faults, cabling_fault_json);
}

Json inspection_json(const Inspection& inspection) {
  const Inventory& inventory = inspection.inventory;
  Json json;
  json["params"] = params_json(inspection.params);
  if (!inspection.variant.empty()) json["variant"] = inspection.variant;
  json["type"] = inventory.type;
  json["gpus"] = inventory.gpus;
  json["nodes"] = inventory.nodes;
  json["spare_nodes"] = inventory.spare_nodes;
  add_tier_counts(inventory, json);
  if (inspection.survey) add_survey(*inspection.survey, json);
  json["transceivers"] = inventory.transceivers;
  json["bisection_bytes_per_s"] = inspection.bisection.bytes_per_s();
  json["diameter"] = inspection.diameter;
  json["injection_bytes_per_s"] = inventory.injection.bytes_per_s();
  if (inventory.scale_up) json["injection_to_scale_up"] = inventory.injection / *inventory.scale_up;
  json["cost_usd"] = inventory.cost_usd;
  json["cost_per_gpu_usd"] = inventory.cost_usd / inventory.gpus;
  json["power_w"] = inventory.power_w;
  json["total_cost_usd"] = inventory.bill.total_cost_usd();
  json["usd_per_gpu_hour"] = 3600 * inventory.bill.usd_per_gpu_second();
  json["bill"] = mapped(inventory.bill.items, bill_item_json);
  json["price_assumptions"] = inventory.bill.assumptions;
  if (inventory.slice) json["ocs"] = slice_json(*inventory.slice);
  json["warnings"] = mapped(inspection.warnings, &Warning::message);
  json["warning_codes"] = mapped(inspection.warnings, &Warning::code);
  if (inspection.path) json["path"] = traced_path_json(*inspection.path);
  return json;
}

}  // namespace

std::string inspections_json(std::span<const Inspection> inspections) {
  return json_text({{"version", 1}, {"fabrics", mapped(inspections, inspection_json)}}) + "\n";
}

}  // namespace fabricsim
