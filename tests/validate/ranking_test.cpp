#include "validate/ranking.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/catch.hpp"
#include "tests/validate/synthetic.hpp"
#include "validate/plausibility.hpp"

namespace fabricsim {
namespace {

/// Thirty measurements of one second with 3% of noise, of which the last `slow` are predicted to
/// take `factor` times as long.
Hypothesis predicting(const std::string& name, int slow, double factor, std::uint64_t seed = 1) {
  Random random(seed);
  Case compared{.name = "allreduce"};
  for (int point = 0; point < 30; ++point) {
    compared.points.push_back({.expected = synthetic::noisy(1_s, random).seconds(),
                               .predicted = point < 30 - slow ? 1 : factor});
  }
  return {name, {}, {compared}};
}

std::vector<std::string> plausible_in(const Ranking& ranking) {
  std::vector<std::string> labels;
  for (const Hypothesis& each : ranking.hypotheses) {
    if (each.plausible) labels.push_back(each.variant);
  }
  return labels;
}

Warnings warnings_after_fitting(const std::vector<std::pair<std::string, double>>& values,
                                bool scale_up = true) {
  Costs costs;
  ParameterKeys fitted;
  for (const auto& [key, value] : values) {
    const std::vector<Parameter> all = parameters_of(costs);
    const auto found = std::ranges::find(all, key, &Parameter::key);
    REQUIRE(found != all.end());
    found->set(value);
    fitted.insert(key);
  }
  return implausible_costs(costs, fitted, scale_up);
}

}  // namespace

TEST_CASE("the 90th percentile is by nearest rank, and coverage counts points that have a range") {
  Case compared;
  for (int percent = 1; percent <= 20; ++percent) {
    CasePoint point{.expected = 1, .predicted = 1 + percent / 100.0};
    if (percent <= 8) point.range = {Duration(point.predicted / 1.025), 2_s};
    compared.points.push_back(point);
  }
  CHECK(compared.errors().p90 == near(0.18));
  CHECK(compared.errors().coverage == 0.25);
  compared.points.erase(compared.points.begin(), compared.points.begin() + 8);
  CHECK(!compared.errors().coverage);
}

TEST_CASE("a fault that shows at a few sizes decides the ranking, and a slight one does not") {
  const std::uint64_t seed = GENERATE(range(1, 21));
  const Ranking clear =
      rank_hypotheses({predicting("wrong", 4, 0.5, seed), predicting("right", 0, 1, seed)});
  CHECK(plausible_in(clear) == std::vector<std::string>{"right"});
  CHECK(clear.warnings.empty());

  const Ranking close =
      rank_hypotheses({predicting("near", 15, 1.02, seed), predicting("right", 0, 1, seed),
                       predicting("wrong", 4, 0.5, seed)});
  CHECK(plausible_in(close).size() == 2);
  CHECK(close.hypotheses.back().variant == "wrong");
  CHECK(close.warnings.at(0).code == "indistinct");
}

TEST_CASE("one wild sample neither decides the ranking nor leaves the logs unexplained") {
  std::vector hypotheses = {predicting("wrong", 4, 2), predicting("right", 0, 1)};
  for (Hypothesis& each : hypotheses) each.cases[0].points.back().expected = 1000;
  CHECK(plausible_in(rank_hypotheses(hypotheses)) == std::vector<std::string>{"right"});
}

TEST_CASE("the best hypothesis is not plausible if it misses over a tenth of the sizes") {
  const Ranking ranking = rank_hypotheses({predicting("a", 8, 0.5), predicting("b", 4, 0.5)});
  CHECK(plausible_in(ranking).empty());
  CHECK(ranking.warnings.at(0).code == "unexplained");
  CHECK_THAT(ranking.verdict, mentions("The nearest, b,") && mentions("4 of 30 sizes"));
}

TEST_CASE("among many good points, three misses count only at a table's largest sizes") {
  const bool largest = GENERATE(true, false);
  Hypothesis best = predicting("best", 3, GENERATE(0.5, 2.0));
  Bytes size = largest ? 16_B : 8_GiB;
  for (CasePoint& point : best.cases[0].points) {
    point.size = size;
    size = size * (largest ? 2 : 0.5);
  }
  best.cases.push_back(predicting("best", 0, 1).cases[0]);
  const Ranking ranking = rank_hypotheses({best});
  CHECK(ranking.hypotheses[0].plausible == !largest);
  if (largest) CHECK_THAT(ranking.verdict, mentions("at the largest sizes of allreduce"));
}

TEST_CASE("equal errors have a misfit of their own size") {
  const Case compared{
      .points = {{.expected = 1, .predicted = 1.2}, {.expected = 5, .predicted = 6}}};
  CHECK(rank_hypotheses({{"a", {}, {compared}}}).hypotheses[0].misfit == near(0.2));
}

TEST_CASE("a fit is implausible by the product of its fitted efficiencies") {
  const std::string link = "links.network.efficiency";
  const std::string simple = "protocols.simple.network.efficiency";
  const std::string tree = "algorithms.tree.efficiency.network";
  CHECK(warnings_after_fitting({{link, 0.73}, {tree, 0.9}}).empty());
  const Warnings slow = warnings_after_fitting({{link, 0.7}, {simple, 0.68}, {tree, 0.9}});
  REQUIRE(slow.size() == 1);
  CHECK(slow[0].code == "slow-link");
  CHECK_THAT(slow[0].message,
             mentions("47.6%") && mentions("One slow NIC") && mentions("validate"));
  CHECK(warnings_after_fitting({{link, 0.95}, {tree, 0.46}}).at(0).code == "implausible-fit");
  CHECK(warnings_after_fitting({{"protocols.simple.scale_up.efficiency", 0.05}}, false).empty());
}

TEST_CASE("a run is slow by the median of its three largest sizes") {
  Case fitted;
  for (Bytes size = 1_KiB; size <= 16_GiB; size = size * 2) {
    fitted.points.push_back({.size = size, .expected = 1, .predicted = 1});
  }
  const double time = GENERATE(0.5, 1.3, 1.4);
  fitted.points.back().expected = 100;
  CHECK(unexplained_by_fit(fitted).empty());
  fitted.points.end()[-3].expected = time;
  const Warnings warnings = unexplained_by_fit(fitted);
  REQUIRE(warnings.size() == (time > 1.35 ? 1 : 0));
  if (time > 1.35) CHECK_THAT(warnings[0].message, mentions("took 1.4 times as long"));
}

TEST_CASE("a fit is implausible by its latencies and launches") {
  CHECK(warnings_after_fitting({{"links.network.latency", 29e-6}, {"protocols.ll.launch", 34e-6}})
            .empty());
  const std::string key = GENERATE("links.scale_up.latency", "links.network.latency",
                                   "protocols.simple.network.latency", "protocols.ll.launch",
                                   "algorithms.sendrecv.latency", "algorithms.ring.per_post",
                                   "algorithms.alltoall.per_peer.network");
  CHECK_THAT(warnings_after_fitting({{key, 1e-3}}).at(0).message, mentions(key + " is 1 ms"));
}

}  // namespace fabricsim
