#include "study/design/stress.hpp"

#include <cmath>
#include <limits>
#include <map>

#include <fmt/core.h>

#include "input/value.hpp"

namespace fabricsim {
namespace {

constexpr double share_down = 0.01;
/// About five seconds of the packet engine for each run, at 4 KiB a packet and 0.1 us a hop.
constexpr Bytes most_packet_traffic = 200_GiB;

/// A host's only link is spared, since no fabric would survive that.
Point with_links_down(const Point& point, const Inventory& inventory) {
  std::map<std::string, std::uint64_t> links;
  for (const LinkTier& tier : inventory.link_tiers) {
    if (tier.name != "host" && tier.links > 0) links[tier.name] += tier.links;
  }
  if (links.empty()) return point;
  Value failures = *(point.root()["failures"] ? point.value()->find("failures")  //
                                              : setting_value("[]"));
  for (const auto& [tier, count] : links) {
    const double share = std::max(share_down, 1 / static_cast<double>(count));
    failures.items.push_back(setting_value(fmt::format("{{tier: {}, share: {}}}", tier, share)));
  }
  return point.with({{"failures"}, freeze(std::move(failures))});
}

Point scattered(const Point& point) {
  KeyValues settings;
  for (std::size_t job = 0; job < point.root()["jobs"].items().size(); ++job) {
    settings.emplace_back(fmt::format("jobs.{}.workload.placement", job), "random");
  }
  if (settings.empty()) settings.emplace_back("workload.placement", "random");
  return point.with(settings);
}

/// Only training steps are worth the check, since other runs are quick.
bool ignores_seed(const Scenario& scenario, Routing routing) {
  const auto* const step = std::get_if<TrainingSpec>(&scenario.workload.kind);
  const PlacementSpec& placement = scenario.workload.placement;
  return scenario.jobs.empty() && step != nullptr && step->jitter == 0 && step->expert_skew == 0 &&
         routing == Routing::spray && scenario.fabric.failures.empty() &&
         placement.order == PlacementSpec::Order::packed && placement.reserved.occupied == 0;
}

Point under_stress(const Point& point, const Design& design, const StressTest& test) {
  switch (test.stress) {
    case Stress::seeds: {
      const Scenario scenario = read_scenario(point.root());
      if (ignores_seed(scenario, design.routing)) return point;
      const std::uint64_t seed = scenario.model.seed + test.seed_step;
      return point.with(KeyValues{{"model.seed", std::to_string(seed)}});
    }
    case Stress::scattered:
      return scattered(point);
    case Stress::links_down:
      return with_links_down(point, design.fabric.inventory);
    case Stress::packets:
      break;
  }
  if (point.root()["fabric"]["transport"]) return point;
  const bool sprayed = design.routing == Routing::spray;
  return point.with(KeyValues{{"fabric.transport", sprayed ? "uec" : "roce"}});
}

}  // namespace

StressTester::StressTester(const DesignSpace& space, const Scoreboard& board, Evaluator& evaluator,
                           const std::optional<std::vector<Stress>>& stresses, double most_work)
    : space_(space),
      board_(board),
      evaluator_(evaluator),
      planned_{{Stress::seeds, 1},
               {Stress::seeds, 2},
               {Stress::scattered},
               {Stress::links_down},
               {Stress::packets}},
      packets_at_any_cost_(stresses.has_value()),
      most_work_(most_work) {
  std::erase_if(planned_, [&](const StressTest& test) {
    return stresses && std::ranges::count(*stresses, test.stress) == 0;
  });
}

std::vector<StressTest> StressTester::test(const std::vector<std::size_t>& finalists) {
  std::vector<StressTest> tests = planned_;
  std::vector<Point> batch;  // So that all run side by side; run() then finds them known
  for (const StressTest& test : tests) {
    if (test.stress == Stress::packets) continue;
    for (const std::size_t design : finalists) {
      std::ranges::move(stressed(design, test), std::back_inserter(batch));
    }
  }
  static_cast<void>(evaluator_.run(batch, most_work_));
  for (StressTest& test : tests) run(test, finalists);
  return tests;
}

bool StressTester::holds(const std::vector<std::size_t>& finalists, double margin) {
  if (finalists.size() < 2) return true;
  for (const StressTest& rivals : test({finalists.begin() + 1, finalists.end()})) {
    if (rivals.stress == Stress::packets || !rivals.skipped.empty()) continue;
    const double least_s =
        weighted_mean(space_.workloads,
                      mapped(evaluator_.bound(stressed(finalists[0], rivals)),
                             [](const auto& bound) { return bound ? bound->time.seconds() : 0; }));
    const double best_s = std::ranges::min(rivals.times_s).value_or(least_s);
    if (least_s > best_s * (1 + margin + space_.tolerance)) return false;
  }
  return std::ranges::all_of(test(finalists), [&](const auto& each) { return each.holds(margin); });
}

std::vector<Point> StressTester::stressed(std::size_t design, const StressTest& test) const {
  std::vector<Point> points;
  for (const Point& point : space_.designs[design].points) {
    const KeyValues layout = board_.best(design, points.size()).value_or(DesignRun()).layout;
    points.push_back(under_stress(point.with(layout), space_.designs[design], test));
  }
  return points;
}

bool StressTester::has_many_packets(std::size_t design) const {
  for (std::size_t workload = 0; workload < space_.workloads.size(); ++workload) {
    const std::optional<DesignRun> best = board_.best(design, workload);
    if (!best || !best->result.timing) continue;
    const Bytes traffic = sum_of(best->result.timing->tiers, [](const TierLoad& load) {
      return is_network_tier(load.tier) ? load.bytes : Bytes();
    });
    if (traffic > most_packet_traffic) return true;
  }
  return false;
}

void StressTester::run(StressTest& test, const std::vector<std::size_t>& finalists) {
  constexpr double cut_off = std::numeric_limits<double>::infinity();
  const bool by_packets = test.stress == Stress::packets;
  test.times_s.resize(finalists.size());
  if (by_packets && !packets_at_any_cost_ &&
      std::ranges::any_of(finalists, [this](std::size_t each) { return has_many_packets(each); })) {
    test.skipped = "too many packets; naming it in --stress runs it all the same";
    return;
  }
  for (std::size_t place = 0; place < finalists.size(); ++place) {
    const std::vector<Point> points = stressed(finalists[place], test);
    std::vector<double> times;
    for (const auto& [result, least_time] : evaluator_.run(
             points, most_work_, by_packets ? std::optional(Engine::packet) : std::nullopt)) {
      if (result && is_settled(result->status)) {
        times.push_back(result->timing ? result->timing->time.seconds() : cut_off);
      } else if (least_time) {
        const PointBound bound = evaluator_.bound({points[times.size()]})[0].value_or(PointBound());
        times.push_back(bound.raised_to(*least_time).time.seconds());
        if (test.bounded.empty() || test.bounded.back() != place) test.bounded.push_back(place);
      } else {
        test.skipped = result ? result->message : "the search was stopped";
        break;
      }
    }
    if (times.size() < space_.workloads.size()) continue;
    test.times_s[place] = weighted_mean(space_.workloads, times);
  }
  const double best_s = std::ranges::min(test.times_s).value_or(0);
  if (!test.skipped.empty() || best_s == 0) return;
  const double own_s = test.times_s[0].value_or(0);
  test.slowdown = std::isinf(own_s) ? cut_off : own_s / best_s - 1;
}

}  // namespace fabricsim
