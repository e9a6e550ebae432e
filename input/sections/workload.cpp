#include <algorithm>

#include "core/text.hpp"
#include "input/sections/workload_kinds.hpp"

namespace fabricsim {
namespace {

WorkloadSpec read_workload(const Section& workload) {
  const WorkloadReader& default_kind = workload_kinds().front();
  std::vector<std::string_view> allowed = default_kind.keys.key_names();
  for (const WorkloadReader& kind : workload_kinds()) {
    if (kind.marker.empty()) continue;
    if (workload[kind.marker]) return kind.read(workload);
    allowed.push_back(kind.marker);  // So that a slip in a marker is named
  }
  workload.allow(allowed);
  return default_kind.read(workload);
}

}  // namespace

Takes<WorkloadSpec> workload_section() {
  Form all = Form::section({});
  for (const WorkloadReader& kind : workload_kinds()) all = all.with(kind.keys.parts);
  return {all, read_workload};
}

void allow_only(const Section& workload, const Form& form, std::string_view marker,
                std::string_view problem) {
  for (const std::string& key : workload.keys()) {
    const bool replaced = workload[key].layer() < workload[marker].layer();
    if (!replaced && std::ranges::count(form.key_names(), key) == 0) workload[key].fail(problem);
  }
}

Takes<double> occupied_share() {
  return takes::share().only_if([](double share) { return share < 1; },
                                "{} leaves no node free; write a share such as 30%");
}

const Keys<PlacementSpec>& node_use_keys() {
  using Order = PlacementSpec::Order;
  static const auto rule = takes::choice<Order>({{"packed", Order::packed},
                                                 {"random", Order::random},
                                                 {"leaf", Order::leaf},
                                                 {"pod", Order::pod},
                                                 {"min-cut", Order::min_cut}});
  static const auto nodes = takes::list(takes::count(0, most_gpus));
  const auto read_order = [](const Section& given, PlacementSpec& spec) {
    // No rule has a digit or a comma, so a slip in one is not taken for a host.
    const bool listed =
        given.is_list() ||
        (names_hosts(given) && (has_digit(given.text()) || contains(given.text(), ',')));
    spec.order = listed ? Order::listed : rule.read(given);
    if (listed && names_hosts(given)) spec.hosts = host_list().read(given);
    if (listed && spec.hosts.empty()) spec.nodes = nodes.read(given);
  };
  static const Keys<PlacementSpec> keys{
      {"gpus_per_node", &PlacementSpec::gpus_per_node, takes::count(1, most_gpus),
       "GPUs used in each node"},
      {"placement",
       Form::either({rule.form, host_list().form.parts[0],
                     Form::list(Form::either({nodes.form.parts[0], host_list().form.parts[0]}))}),
       read_order,
       "Which nodes the job gets: a rule, or in rank order a list of nodes or a Slurm host list"},
  };
  return keys;
}

const Keys<PlacementSpec>& placement_keys() {
  static const Keys<PlacementSpec> keys =
      Keys<PlacementSpec>{
          {"ranks", &PlacementSpec::ranks, takes::count(1, most_gpus), "By default all GPUs"}} +
      node_use_keys();
  return keys;
}

PlacementSpec read_placement(const Section& workload) {
  PlacementSpec spec;
  placement_keys().read_into(spec, workload);
  if (spec.order == PlacementSpec::Order::min_cut && !workload["training"]) {
    workload["placement"].fail(
        "min-cut arranges the dimensions of workload.training; use packed, leaf, pod, random or a "
        "list of "
        "nodes");
  }
  return spec;
}

}  // namespace fabricsim
