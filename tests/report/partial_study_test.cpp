#include <algorithm>
#include <string>
#include <vector>

#include "report/page/findings.hpp"
#include "study/analysis/baseline.hpp"
#include "study/analysis/winners.hpp"
#include "study/run/run_point.hpp"
#include "study/run/runner.hpp"
#include "tests/support/catch.hpp"

namespace fabricsim {
namespace {

constexpr const char* thin_spine_study = R"(
node: {preset: dgx-h100}
fabric: {type: fat-tree, nodes: 16, radix: 32, routing: spray}
workload: {collective: allreduce, algorithm: hierarchical}
sweep:
  fabric.oversubscription: [1, 2, 3, 7]
  workload.size: {from: 1MiB, to: 1GiB, factor: 32}
)";

constexpr const char* seeded_study = R"(
fabric: {type: fat-tree, gpus: 16, radix: 8, routing: ecmp}
workload: {collective: allreduce}
variants: {wide: {}, thin: {fabric.oversubscription: 3}}
baseline: wide
sweep:
  workload.algorithm: [ring, recursive-doubling]
  workload.size: [1KiB, 32KiB, 1MiB, 32MiB]
  model.seed: [1, 2, 3]
)";

constexpr const char* best_study = R"(
fabric: {type: torus, dims: [4, 4]}
workload: {collective: allreduce, algorithm: best}
sweep: {workload.size: {from: 1KiB, to: 1GiB, factor: 8}}
)";

std::vector<Result> all_results(const Study& study) {
  std::vector<Result> results;
  for (std::size_t index = 0; index < study.size(); ++index) {
    results.push_back(run_point(read_scenario(study.point(index).root())));
    label_result(results.back(), study, index);
  }
  return results;
}

std::vector<Result> without_shard(std::vector<Result> results, const Study& study, Shard shard) {
  const std::vector<std::size_t> left_out = shard.points(study);
  std::erase_if(results,
                [&](const Result& result) { return std::ranges::count(left_out, result.index); });
  return results;
}

/// Returns how many winners `part` names.
std::size_t check_winners_agree(const Grid& part, const Grid& whole) {
  const std::vector<Race> races = main_races(part);
  const std::vector<Race> true_races = main_races(whole);
  std::size_t named = 0;
  for (const Race& race : races) {
    if (!race.decided) {
      CHECK(race.winners().empty());
      continue;
    }
    const auto truth = std::ranges::find(true_races, race.given, &Race::given);
    REQUIRE(truth != true_races.end());
    CHECK(labels_of(part, race.winners()) == labels_of(whole, truth->winners()));
    CHECK(race.finished.at(0).time == truth->finished.at(0).time);
    ++named;
  }
  const Winners found = find_winners(part, races);
  const Winners truth = find_winners(whole, true_races);
  for (std::size_t series = 0; series < found.series.size(); ++series) {
    for (const Bytes size : found.series[series].crossovers) {
      CHECK(std::ranges::count(truth.series.at(series).crossovers, size) == 1);
    }
  }
  return named;
}

void check_costs_agree(const Grid& part, const Grid& whole, const std::string& baseline) {
  const FabricChoice choice = choose_fabric(part);
  CHECK(!choice.chosen);
  CHECK(!choice.steadiest);
  CHECK(choice.ruled_out.empty());
  const std::vector<CostFront> true_fronts = cost_fronts(whole, choose_fabric(whole));
  for (const CostFront& costs : cost_fronts(part, choice)) {
    const auto truth = std::ranges::find(true_fronts, costs.race.given,
                                         [](const CostFront& other) { return other.race.given; });
    REQUIRE(truth != true_fronts.end());
    CHECK((costs.front.empty() || costs.front == truth->front));
  }
  for (const VariantRatios& ratios : variant_ratios(part, baseline)) {
    const VariantRatios truth = variant_ratios(whole, baseline).at(0);
    CHECK(ratios.time.least >= truth.time.least);
    CHECK(ratios.time.most <= truth.time.most);
    CHECK(ratios.compared < truth.compared);
  }
}

void check_nothing_sweeping_is_said(const Grid& part) {
  const std::vector<Race> races = main_races(part);
  for (const Sentences& texts : {describe_speed(part, races), describe_limits(part, races)}) {
    for (const std::string& text : texts) {
      for (const char* words : {"throughout", "Every run", "widest", "peaks", "The crossover"}) {
        CHECK_THAT(text, !mentions(words));
      }
    }
  }
}

}  // namespace

TEST_CASE("with any one shard left out, no finding contradicts the complete study") {
  const Study study = Study::parse(GENERATE(thin_spine_study, seeded_study, best_study));
  const std::vector<Result> results = all_results(study);
  const Grid whole(results, &study);
  REQUIRE(whole.all_finished());
  std::size_t winners_named = 0;
  for (const std::size_t count : {std::size_t{2}, std::size_t{4}, std::size_t{8}, study.size()}) {
    for (std::size_t index = 0; index < count; ++index) {
      CAPTURE(study.text(), index, count);
      const std::vector<Result> kept = without_shard(results, study, {index, count});
      if (kept.size() == results.size()) continue;
      const Grid part(kept, &study);
      winners_named += check_winners_agree(part, whole);
      check_costs_agree(part, whole, study.baseline());
      check_nothing_sweeping_is_said(part);
    }
  }
  // One missing point leaves the winners at every other problem.
  CHECK(winners_named >= study.size() * (main_races(whole).size() - 1));
}

TEST_CASE("a run that was refused or failed leaves no finding that its result would contradict") {
  const Study study = Study::parse(seeded_study);
  const std::vector<Result> results = all_results(study);
  const Grid whole(results, &study);
  for (std::size_t index = 0; index < results.size(); ++index) {
    std::vector<Result> hurt = results;
    hurt[index].timing.reset();
    hurt[index].status = index % 2 == 0 ? Status::refused : Status::failed;
    const Grid part(hurt, &study);
    CHECK(check_winners_agree(part, whole) == 3);
    check_costs_agree(part, whole, study.baseline());
    check_nothing_sweeping_is_said(part);
  }
}

TEST_CASE("the tutorial's study recommends a fabric only when it is complete") {
  const Study study = Study::parse(thin_spine_study);
  const std::vector<Result> results = all_results(study);
  const auto advice = [&](const std::vector<Result>& runs) {
    const Grid grid(runs, &study);
    return describe_costs(grid, choose_fabric(grid), "").at(0);
  };
  CHECK_THAT(advice(results), mentions("is oversubscription 3."));
  CHECK_THAT(advice(without_shard(results, study, {6, 8})), mentions("No fabric is recommended"));

  const std::vector<Result> three_shards = without_shard(results, study, {2, 4});
  const Grid grid(three_shards, &study);
  const std::string headline = describe_speed(grid, main_races(grid)).at(0);
  CHECK_THAT(headline, mentions("no winner is known") && !mentions("7 is fastest"));
}

TEST_CASE("a rival that has no result at all still counts") {
  const Study study = Study::parse(thin_spine_study);
  std::vector<Result> results = all_results(study);
  results.erase(results.begin(), results.begin() + 9);
  const Grid grid(results, &study);
  CHECK_THAT(describe_speed(grid, main_races(grid)).at(0), mentions("No winner"));
}

}  // namespace fabricsim
