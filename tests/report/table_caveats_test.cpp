#include <sstream>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "report/data/outputs.hpp"
#include "report/text/outputs.hpp"
#include "study/analysis/comparison.hpp"
#include "tests/report/made_runs.hpp"
#include "tests/support/catch.hpp"

namespace fabricsim {
namespace {

std::vector<std::string> lines_with(const std::string& text, const std::string& part) {
  std::vector<std::string> found;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.find(part) != std::string::npos) found.push_back(line);
  }
  return found;
}

/// Three sizes: the first is clean, the second leaves GPUs idle, and the third is also unfitted.
std::vector<Result> warned_runs() {
  std::vector<Result> results;
  for (const int size : {1, 2, 3}) {
    Result result = timed_run("", {numeric_param("workload.size", size)}, 1_ms * size);
    result.subject = Subject{.ranks = 2, .collective = "allreduce", .size = 1_KiB * size};
    if (size > 1) result.warnings = {{"idle-gpus", "3 GPUs\nare idle"}};
    if (size > 2) result.timing = RunTiming{.time = 3_ms, .unfitted = {"host"}};
    results.push_back(result);
  }
  return results;
}

}  // namespace

TEST_CASE("the table gives each warning once, and marks the times that it applies to") {
  const std::string table = run_table({"", "", warned_runs()}, GENERATE(40, 200));
  CHECK_THAT(lines_with(table, "1 ms").at(0), !mentions("["));
  CHECK_THAT(table, mentions("2 ms  [1]  ") && mentions("3 ms  [1][2]"));
  CHECK(lines_with(table, "idle") == std::vector<std::string>{"[1] idle-gpus: 3 GPUs are idle"});
  CHECK(lines_with(table, "[2] unfitted: the profile never").size() == 1);
}

TEST_CASE("a column of the CSV holds the codes of warnings") {
  std::ostringstream csv;
  write_run_csv({"study", "", warned_runs()}, csv);
  const std::vector<std::string> lines = lines_with(csv.str(), ",");
  REQUIRE(lines.size() == 4);
  CHECK(lines[0].ends_with(
      ",unfitted,message,warnings,costs,time_low_s,time_high_s,inter_node,engine"));
  CHECK(lines[1].ends_with(",,,ideal,,,,fast"));
  CHECK(lines[2].ends_with(",idle-gpus,ideal,,,,fast"));
  CHECK(lines[3].ends_with(",idle-gpus unfitted,ideal,,,,fast"));
}

TEST_CASE("the nccl-tests format gives warnings as comments, with their sizes") {
  CHECK(lines_with(nccl_tests_text(warned_runs()), "idle") ==
        std::vector<std::string>{"# Warning idle-gpus at 2 KiB and 3 KiB: 3 GPUs are idle"});
}

TEST_CASE("scale marks the sizes that a warning applies to") {
  const RunTiming step{.time = 2_s, .training = TrainingResult{}};
  const std::vector curves = {
      ScaleCurve{.points = {{8, 1, step}, {16, 2, step, {{"idle-gpus", "4 GPUs are idle"}}}}}};
  const std::string text = scale_text(curves, 100);
  CHECK_THAT(lines_with(text, "2 s").at(0), !mentions("[1]"));
  CHECK_THAT(lines_with(text, "2 s").at(1), mentions("[1]"));
  CHECK_THAT(text, mentions("\n[1] idle-gpus: 4 GPUs are idle\n"));
  const auto points = nlohmann::json::parse(scale_json(curves))["curves"][0]["points"];
  CHECK(!points[0].contains("warnings"));
  CHECK(points[1]["warnings"][0]["code"] == "idle-gpus");
}

TEST_CASE("no run is starred while a rival could still beat it") {
  std::vector<Result> results = {timed_run("a", {}, 1_ms), timed_run("b", {}, 2_ms),
                                 unfinished_run("c", {}, Status::unreachable)};
  CHECK(find_contests(results).fastest == std::vector{true, false, false});
  results[2].status = Status::refused;
  CHECK(find_contests(results).fastest == std::vector{false, false, false});
  CHECK_THAT(run_table({"", "c", results}, 200),
             mentions("no * where a rival could not be simulated") &&
                 mentions("no speed-up or saving where it did not finish"));

  results[2] = timed_run("c", {}, 3_ms);
  results[2].candidates = {{"tree", "", Status::ok, 3_ms}, {"ring", "", Status::refused}};
  CHECK(find_contests(results).fastest == std::vector{false, false, false});
  CHECK_THAT(run_table({"", "", results}, 200),
             mentions("untimed-candidates: ring could not be simulated"));
}

TEST_CASE("a run on fewer ranks is neither starred nor given a speed-up, except in JSON") {
  std::vector<Result> results;
  for (const char* variant : {"base", "slow", "few"}) {
    for (const int seed : {1, 2}) {
      const Duration time = variant[0] == 'b' ? 4_ms : variant[0] == 's' ? 8_ms : 1_ms;
      results.push_back(timed_run(variant, {numeric_param("model.seed", seed)}, time));
      if (variant[0] == 'f')
        results.back().subject = Subject{.ranks = 4, .collective = "allreduce"};
    }
  }
  CHECK(find_contests(results).fastest == std::vector{true, true, false, false, false, false});
  CHECK(contests_of_medians(results, summarize_seeds(results)).fastest ==
        std::vector{true, false, false});
  const std::string table = run_table({"", "base", results}, 200);
  CHECK_THAT(table, mentions("0.500x") && !mentions("4.00x") && mentions("[1] other-work") &&
                        mentions("among runs that do the same work"));

  std::ostringstream json;
  write_run_json({"", "base", results}, json);
  const auto few = nlohmann::json::parse(json.str())["runs"][4];
  CHECK(few["speedup"] == 4.0);
  CHECK(few["warnings"][0]["code"] == "other-work");
}

TEST_CASE("the medians of training steps are rivals only at the same batch") {
  const auto fastest_median = [](double tokens_of_second) {
    std::vector<Result> results;
    for (const bool second : {false, true}) {
      for (const int seed : {1, 2}) {
        const Duration time = 1_s * (seed + (second ? 0 : 5));
        results.push_back(timed_run(second ? "b" : "a", {numeric_param("model.seed", seed)}, time));
        const double tokens = second ? tokens_of_second : 4096;
        results.back().timing = RunTiming{
            .time = time, .training = TrainingResult{.tokens_per_s = tokens / time.seconds()}};
      }
    }
    return contests_of_medians(results, summarize_seeds(results)).fastest;
  };
  CHECK(fastest_median(4096) == std::vector{false, true});
  CHECK(fastest_median(1024) == std::vector{false, false});
}

}  // namespace fabricsim
