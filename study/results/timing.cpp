#include "study/results/timing.hpp"

namespace fabricsim {
namespace {

double utilization_of(LinkId link, const Outcome& outcome) {
  return outcome.time > Duration() ? outcome.link_busy[link] / outcome.time : 0;
}

std::vector<TierLoad> tier_loads(const Fabric& fabric, const Outcome& outcome) {
  std::vector<TierLoad> tiers;
  for (const std::string& name : fabric.tier_names()) tiers.push_back({name});
  for (LinkId link = 0; link < outcome.link_bytes.size(); ++link) {
    if (outcome.link_bytes[link] == Bytes()) continue;
    TierLoad& tier = tiers[fabric.tier_of(link)];
    tier.bytes += outcome.link_bytes[link];
    ++tier.links_used;
    tier.mean_utilization += utilization_of(link, outcome);
    tier.peak_utilization = std::max(tier.peak_utilization, utilization_of(link, outcome));
  }
  for (TierLoad& tier : tiers) {
    // Rounding in the sum could put the mean of equal loads above their peak.
    tier.mean_utilization =
        std::min(tier.mean_utilization / std::max(tier.links_used, 1U), tier.peak_utilization);
  }
  return tiers;
}

std::vector<LinkLoad> hottest_links(const Fabric& fabric, const Outcome& outcome) {
  constexpr std::size_t listed = 5;
  if (!outcome.bottleneck) return {};
  std::vector<LinkId> hottest = {*outcome.bottleneck};
  const auto busier = [&](LinkId a, LinkId b) {
    return outcome.link_busy[a] > outcome.link_busy[b];
  };
  for (LinkId link = 0; link < outcome.link_bytes.size(); ++link) {
    if (link == hottest[0] || outcome.link_bytes[link] == Bytes()) continue;
    if (hottest.size() == listed && !busier(link, hottest.back())) continue;
    hottest.insert(std::upper_bound(hottest.begin() + 1, hottest.end(), link, busier), link);
    if (hottest.size() > listed) hottest.pop_back();
  }
  return mapped(hottest, [&](LinkId link) {
    return LinkLoad{fabric.tier_names()[fabric.tier_of(link)], fabric.link_name(link),
                    outcome.link_bytes[link], utilization_of(link, outcome)};
  });
}

}  // namespace

RunTiming timing_of(const Job& job, const Simulation& simulation, const Outcome& outcome) {
  const auto rate = [&](Bytes size) {
    return outcome.time > Duration() ? size / outcome.time : Bandwidth();
  };
  RunTiming timing{.time = outcome.time,
                   .approximate = outcome.approximate,
                   .algbw = rate(job.size),
                   .busbw = rate(job.bus_size),
                   .lower_bound = outcome.lower_bound,
                   .hottest_links = hottest_links(simulation.fabric, outcome),
                   .tiers = tier_loads(simulation.fabric, outcome)};
  timing.packets = outcome.packets;
  timing.time_range = time_range_of(job, outcome);
  std::visit([&](const auto& plan) { add_summary(timing, plan, simulation, outcome); }, job.plan);
  return timing;
}

}  // namespace fabricsim
