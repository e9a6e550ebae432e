#include "workloads/training/exchange_fusion.hpp"

#include <map>

#include "core/lists.hpp"

namespace fabricsim {

void fuse_groups(StepExchange& exchange, ExchangePlan& plan, const TrainingSpec& spec,
                 WorkloadBuilder& builder) {
  // Elsewhere other traffic meets some of the groups, and would have all of them simulated.
  const bool left_alone = exchange.is_per_layer() ? plan.within_nodes
                                                  : exchange.dimension == Parallelism::dp &&
                                                        spec.reduces_each_microbatch();
  if (!left_alone) return;
  const RankGrid grid(spec);
  std::map<std::uint32_t, std::vector<std::size_t>> by_stage_group;
  for (std::size_t part = 0; part < plan.groups.size(); ++part)
    by_stage_group[grid.stage_group_of(exchange.groups[part].front())].push_back(part);
  if (by_stage_group.size() == plan.groups.size()) return;

  RankGroups groups;
  ExchangePlan fused{.within_nodes = plan.within_nodes};
  for (const auto& [stage_group, parts] : by_stage_group) {
    const Layout layout = builder.layout(plan.groups[parts[0]]);
    std::vector<JobRank>& ranks = groups.emplace_back();
    for (const std::size_t part : parts) {
      if (builder.layout(plan.groups[part]) != layout) return;
      ranks.insert(ranks.end(), exchange.groups[part].begin(), exchange.groups[part].end());
    }
    const auto made =
        builder.side_by_side(mapped(parts, [&](std::size_t part) { return plan.plans[part]; }));
    if (!made) return;
    fused.plans.push_back(fused.own_plans.emplace_back(made).get());
  }
  for (const std::vector<JobRank>& ranks : groups) fused.groups.push_back(builder.group(ranks));
  exchange.groups = std::move(groups);
  plan = std::move(fused);
}

}  // namespace fabricsim
