
#include <algorithm>

#include "sim/analysis/schedule_walk.hpp"
#include "workloads/training/exchanges.hpp"

namespace fabricsim {
namespace {

constexpr Duration impossible_cut(std::numeric_limits<double>::infinity());

/// By tier, the rate of all its links together.
std::vector<Bandwidth> rates_by_tier(const Fabric& fabric, const Router& router) {
  std::vector<Bandwidth> by_tier(fabric.tier_names().size());
  for (LinkId link = 0; link < fabric.link_count(); ++link) {
    by_tier[fabric.tier_of(link)] += router.rate(link);
  }
  return by_tier;
}

/// Gives up once the cut is past `bound`.
Duration cut_of(const TrainingSpec& spec, const Fabric& fabric, WorkloadBuilder& builder,
                MessageRouter& paths, std::span<const Bandwidth> tier_rates, Duration bound) {
  const StepExchanges step = exchanges_of(spec);
  Duration cut;
  LinkLoads loads(fabric.link_count());
  for (std::size_t index = 0; index < step.all.size() && cut <= bound; ++index) {
    const ExchangePlan plan = plan_exchange(step.all[index], builder);
    for (std::size_t part = 0; part < plan.groups.size(); ++part) {
      route_schedule(paths, builder.bind(*plan.plans[part], plan.groups[part]),
                     [&](const RoutedMessage& routed) { loads.add(routed); });
    }
    for (const LinkId link : loads.links())
      cut += loads.on(link) * step.all[index].uses / tier_rates[fabric.tier_of(link)];
    loads.clear();
  }
  return cut;
}

}  // namespace

std::array<Parallelism, 5> min_cut_order(TrainingSpec spec, const Cluster& cluster,
                                         std::span<const GpuId> placement) {
  constexpr double clearly_less = 1 - 1e-6;
  WorkloadBuilder builder(cluster, placement);
  MessageRouter paths(cluster.fabric, placement, cluster.model);
  const std::vector<Bandwidth> tier_rates = rates_by_tier(cluster.fabric, paths.router());
  const RankGrid grid(spec);
  const auto unused =
      std::stable_partition(spec.order.begin(), spec.order.end(),
                            [&](Parallelism axis) { return grid.extent(axis) > 1; });
  const std::array<Parallelism, 5> given = spec.order;

  std::array<Parallelism, 5> best = given;
  Duration least = impossible_cut;
  do {
    try {
      if (const Duration cut = cut_of(spec, cluster.fabric, builder, paths, tier_rates, least);
          cut < least * clearly_less) {
        least = cut;
        best = spec.order;
      }
    } catch (const KeyError&) {
      // An algorithm cannot run in this order. If that holds for all, the caller's check says why.
    }
    std::next_permutation(spec.order.begin(), unused);
  } while (spec.order != given);
  return best;
}

}  // namespace fabricsim
