#include "workloads/nccl/survey.hpp"

#include <algorithm>

#include "workloads/profile.hpp"

namespace fabricsim {
namespace {

/// Rounding makes equal loads differ by less than this share.
constexpr double load_rounding = 1e-9;

bool covers(const LinkWork& larger, const LinkWork& smaller) {
  return larger.tier == smaller.tier &&
         larger.busy.scale_up * (1 + load_rounding) >= smaller.busy.scale_up &&
         larger.busy.network * (1 + load_rounding) >= smaller.busy.network;
}

void keep_if_busiest(std::vector<LinkWork>& loads, const LinkWork& load) {
  if (std::ranges::any_of(loads, [&](const LinkWork& kept) { return covers(kept, load); })) return;
  std::erase_if(loads, [&](const LinkWork& kept) { return covers(load, kept); });
  loads.push_back(load);
}

}  // namespace

Surveyor::Surveyor(const Fabric& surveyed, const ByPath<LinkCosts>& built_with,
                   std::span<const GpuId> placement, const TimingOptions& model)
    : fabric(surveyed),
      links(built_with),
      paths(fabric, placement, model),
      loads{LinkLoads(fabric.link_count()), LinkLoads(fabric.link_count())},
      step_loads(fabric.link_count()) {}

FittedTier Surveyor::tier_of(LinkId link) const {
  const std::string& name = fabric.tier_names()[fabric.tier_of(link)];
  if (name == fitted_tiers.scale_up) return FittedTier::scale_up;
  return name == fitted_tiers.network ? FittedTier::host : FittedTier::other;
}

LoadSurvey survey_loads(Surveyor& surveyor, const BoundOp& streamed) {
  MessageRouter& paths = surveyor.paths;
  ByPath<LinkLoads>& loads = surveyor.loads;
  loads.scale_up.clear();
  loads.network.clear();
  route_schedule(paths, streamed, [&](const RoutedMessage& routed) {
    loads[!paths.within_node(streamed, routed.message)].add(routed);
    paths.count_flows(routed.route.links, +1);
  });
  paths.forget_flows();
  return survey_of_loads(surveyor);
}

LoadSurvey survey_of_loads(Surveyor& surveyor) {
  const Fabric& fabric = surveyor.fabric;
  const ByPath<LinkLoads>& loads = surveyor.loads;
  LoadSurvey survey;
  std::vector<bool> used(fabric.tier_names().size());
  for (const bool remote : {false, true}) {
    for (const LinkId link : loads[remote].links()) {
      const Bandwidth rate = surveyor.paths.router().rate(link);
      keep_if_busiest(survey.loads,
                      {surveyor.tier_of(link),
                       {loads.scale_up.on(link) / rate, loads.network.on(link) / rate}});
      used[fabric.tier_of(link)] = true;
    }
  }
  for (std::size_t tier = 0; tier < used.size(); ++tier) {
    if (used[tier]) survey.tiers.push_back(fabric.tier_names()[tier]);
  }
  return survey;
}

}  // namespace fabricsim
