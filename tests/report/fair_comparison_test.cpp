#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include "report/data/outputs.hpp"
#include "report/page/findings.hpp"
#include "report/text/outputs.hpp"
#include "study/analysis/comparison.hpp"
#include "study/results/result_json.hpp"
#include "tests/report/made_runs.hpp"
#include "tests/support/catch.hpp"

namespace fabricsim {
namespace {

/// With library costs, and a range from 10% below its time to 30% above.
Result calibrated_run(const std::string& variant, Duration time, Params params = {},
                      double cost_usd = 1) {
  Result run = timed_run(variant, std::move(params), time, cost_usd);
  run.subject.value().costs = CostModel::library;
  run.timing.value().time_range = {time * 0.9, time * 1.3};
  return run;
}

std::string speed_findings(const std::vector<Result>& results, const std::string& baseline = "") {
  const Grid grid(results);
  const std::vector<Race> races = main_races(grid);
  std::string text;
  for (const Sentences& part :
       {describe_speed(grid, races), describe_costs(grid, choose_fabric(grid), baseline),
        describe_caveats(grid, races)}) {
    for (const std::string& sentence : part) text += sentence + "\n";
  }
  return text;
}

nlohmann::json runs_json(const std::vector<Result>& results, const std::string& baseline) {
  std::ostringstream json;
  write_run_json({"", baseline, results}, json);
  return nlohmann::json::parse(json.str())["runs"];
}

}  // namespace

TEST_CASE("two runs with different costs are not compared, and the output says why") {
  const std::vector results = {calibrated_run("nccl", 4_ms, {}, 2), timed_run("swing", {}, 1_ms)};
  const std::string baseline = GENERATE("", "nccl");
  CHECK_THAT(run_table({"", baseline, results}, 200), !mentions("*") && !mentions("4.00x") &&
                                                          mentions("[1] other-costs: only some") &&
                                                          mentions("library") && mentions("ideal"));
  const nlohmann::json swing = runs_json(results, baseline)[1];
  CHECK(swing["costs"] == "ideal");
  CHECK(!swing.contains("speedup"));
  CHECK(swing["warnings"][0]["code"] == "other-costs");
  CHECK_THAT(
      speed_findings(results),
      mentions("No winner can be named, since the rivals are timed with different costs") &&
          mentions("No fabric is recommended, since the runs are timed with different costs") &&
          !mentions("is fastest"));
}

TEST_CASE("of three runs, the two that share their costs have a speed-up, and none wins") {
  const std::vector results = {timed_run("ring", {}, 6_ms), timed_run("swing", {}, 3_ms),
                               calibrated_run("nccl", 4_ms)};
  CHECK(find_contests(results).fastest == std::vector{false, false, false});
  const nlohmann::json runs = runs_json(results, "ring");
  CHECK(runs[1]["speedup"].get<double>() == near(2.0));
  CHECK(!runs[2].contains("speedup"));
  CHECK_THAT(speed_findings(results, "ring"), !mentions("is fastest") &&
                                                  mentions("swing takes 0.50 times as long") &&
                                                  !mentions("nccl takes"));
}

TEST_CASE("a fabric is not judged by its ideal time against another's library time") {
  std::vector<Result> results;
  for (const bool thin : {false, true}) {
    const std::string name = thin ? "thin" : "wide";
    const double cost = thin ? 1 : 2;
    results.push_back(
        timed_run(name, {named_param("workload.algorithm", "tree")}, thin ? 9_ms : 1_ms, cost));
    results.push_back(
        calibrated_run(name, 4_ms, {named_param("workload.algorithm", "auto")}, cost));
  }
  CHECK_THAT(speed_findings(results), mentions("No fabric is recommended, since the runs"));
}

TEST_CASE("a sweep of model.costs has a winner under each") {
  const auto costs = [](const char* name) { return Params{named_param("model.costs", name)}; };
  const std::vector results = {
      timed_run("a", costs("ideal"), 1_ms), calibrated_run("a", 8_ms, costs("library")),
      timed_run("b", costs("ideal"), 2_ms), calibrated_run("b", 4_ms, costs("library"))};
  CHECK(find_contests(results).fastest == std::vector{true, false, false, true});
  CHECK_THAT(run_table({"", "a", results}, 200), !mentions("other-costs") && mentions("2.00x"));
}

TEST_CASE("a winner is within doubt when its range holds a loser's time") {
  // Its range ends at 1.3 x 9 = 11.7 ms. The two ranges overlap up to 13 ms.
  const Duration rival = GENERATE(11600_us, 11800_us);
  const bool doubtful = rival < 11700_us;
  const std::vector results = {calibrated_run("a", 9_ms, {}, 2), calibrated_run("b", rival)};
  const std::string table = run_table({"", "", results}, 200);
  CHECK_THAT(table, mentions(doubtful ? "9 ms *?" : "9 ms * ") && mentions("8.1 to 11.7 ms"));
  CHECK((table.find("*? within doubt") != std::string::npos) == doubtful);
  const std::string findings = speed_findings(results);
  CHECK((findings.find("longer (within doubt).") != std::string::npos) == doubtful);
  CHECK((findings.find("than the fastest (within doubt).") != std::string::npos) == doubtful);
  CHECK((findings.find("winner is within doubt in 1 of 1") != std::string::npos) == doubtful);
}

TEST_CASE("a winner is within doubt when any loser's range holds its time") {
  std::vector results = {calibrated_run("a", 9_ms), calibrated_run("b", 15_ms),
                         calibrated_run("c", 20_ms)};
  const Duration low = GENERATE(8900_us, 9100_us);
  results[2].timing.value().time_range = {low, 30_ms};
  CHECK(find_contests(results).in_doubt == std::vector{low < 9_ms, false, false});
  CHECK(main_races(Grid(results)).at(0).in_doubt() == (low < 9_ms));
}

TEST_CASE("a finding counts the sizes at which its winner is within doubt") {
  std::vector<Result> results;
  for (const bool second : {false, true}) {
    for (const int size : {1, 2, 3}) {
      results.push_back(calibrated_run(second ? "b" : "a", second ? 1100_us * size : 1_ms,
                                       {numeric_param("workload.size", size)}));
    }
  }
  CHECK_THAT(speed_findings(results),
             mentions("a is fastest from 1 to 3 (within doubt at 1 point)."));
}

TEST_CASE("the range and the costs reach the CSV and the store") {
  const std::vector results = {calibrated_run("a", 10_s)};
  std::ostringstream csv;
  write_run_csv({"study", "", results}, csv);
  CHECK(csv.str().ends_with(",library,9.0,13.0,,fast\n"));

  nlohmann::ordered_json stored = result_json(results[0]);
  CHECK(stored["time_range_s"] == nlohmann::ordered_json{9.0, 13.0});
  CHECK(result_json(result_from_json(stored)) == stored);
  // Release 0.1.0 stored no costs, and a protocol only under auto.
  stored.erase("costs");
  CHECK(costs_of(result_from_json(stored)) == CostModel::ideal);
  stored["protocol"] = "ll";
  CHECK(costs_of(result_from_json(stored)) == CostModel::library);
}

TEST_CASE("a range shares its unit only where both ends have the same") {
  CHECK(range_text(TimeRange{38123_ns, 61_us}) == "38.1 to 61 us");
  CHECK(range_text(TimeRange{900_us, 1300_us}) == "900 us to 1.3 ms");
}

}  // namespace fabricsim
