#include "input/sections/workload_kinds.hpp"

namespace fabricsim {

const Keys<PlacementSpec>& node_use_keys() {
  using Order = PlacementSpec::Order;
  static const auto rule = takes::choice<Order>(
      {{"packed", Order::packed}, {"random", Order::random}, {"min-cut", Order::min_cut}});
  static const auto nodes = takes::list(takes::count(0, most_gpus));
  const auto read_order = [](const Section& given, PlacementSpec& spec) {
    spec.order = given.is_list() ? Order::listed : rule.read(given);
    if (given.is_list()) spec.nodes = nodes.read(given);
  };
  static const Keys<PlacementSpec> keys{
      {"gpus_per_node", &PlacementSpec::gpus_per_node, takes::count(1, most_gpus),
       "GPUs used in each node"},
      {"placement", Form::either({rule.form, nodes.form}), read_order,
       "Which nodes the job gets: a rule, or a list in rank order"},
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
        "min-cut arranges the dimensions of workload.training; use packed, random or a list of "
        "nodes");
  }
  return spec;
}

}  // namespace fabricsim
