#include <sstream>

#include "report/data/outputs.hpp"
#include "report/text/outputs.hpp"
#include "study/analysis/baseline.hpp"
#include "study/analysis/comparison.hpp"
#include "tests/report/made_runs.hpp"
#include "tests/support/catch.hpp"

namespace fabricsim {
namespace {

Result finished_run(const std::string& variant, const Param& param, Duration time,
                    double cost_usd = 100) {
  return {.variant = variant,
          .params = {param},
          .subject = Subject{.ranks = 2,
                             .collective = "allreduce",
                             .algorithm = "ring",
                             .cost_usd = cost_usd,
                             .power_w = cost_usd},
          .timing = RunTiming{.time = time, .hottest_links = {{"host", "node0/nic0", 1_B, 0.98}}}};
}

/// Variant b is the faster at size 1 and the slower at size 2.
std::vector<Result> crossing_runs() {
  const Param small = numeric_param("workload.size", 1);
  const Param large = numeric_param("workload.size", 2);
  return {finished_run("a", small, 4_us), finished_run("a", large, 5_us),
          finished_run("b", small, 2_us, 75), finished_run("b", large, 10_us, 75)};
}

}  // namespace

TEST_CASE("runs are compared with the baseline, and with their rivals, at the same size") {
  const std::vector<Result> results = crossing_runs();
  const auto compared = against_baseline(results, "a");
  CHECK(compared[2].speedup.value_or(0) == near(2.0));
  CHECK(compared[3].speedup.value_or(0) == near(0.5));
  CHECK(compared[3].cost_saving.value_or(0) == near(0.25));
  CHECK(find_contests(results).fastest == std::vector{false, true, true, false});
}

TEST_CASE("a sweep of seeds gives the median and the tail") {
  std::vector<Result> results;
  for (int seed = 40; seed > 0; --seed) {
    results.push_back(finished_run("", numeric_param("model.seed", seed), 1_s * seed));
  }
  results.push_back({.params = {numeric_param("model.seed", 0)}, .status = Status::unreachable});
  const SeedSummary summary = summarize_seeds(results).at(0);
  CHECK(summary.median == 1_s * 20.5);
  CHECK(summary.p95 == 38_s);
  CHECK(summary.most == 40_s);
  CHECK(summary.unfinished == 1);
  CHECK(find_contests(results).fastest == std::vector(41, false));
  CHECK_THAT(run_table({"", "", results}, 100), mentions("40 of 41"));
}

TEST_CASE("the table marks the fastest, the approximate and the unfinished, and fits its width") {
  std::vector<Result> results = crossing_runs();
  results[0].timing = RunTiming{.time = 4_us, .approximate = true, .limited_by = Limit::latency};
  results[3].timing.reset();
  results[3].status = Status::unreachable;
  results[3].message = "rank 0 cannot reach rank 1";
  const std::size_t width = GENERATE(70, 120);
  const std::string table = run_table({"Study", "a", results}, width);
  for (const char* part : {"2 us *", "~4 us  ", "latency", "host 98%", "2.00x", "25%",
                           "unreachable [1]", "[1] rank 0 cannot", "variant at each size"}) {
    CHECK_THAT(table, mentions(part));
  }
  std::istringstream lines(table);
  for (std::string line; std::getline(lines, line);) CHECK(line.size() <= width);
}

TEST_CASE("users' text stays text in CSV") {
  const std::vector results = {
      finished_run("@sum(\"a\",b)", {"model.sync", "-x", "\"-x\""}, 1_s, 100),
      finished_run("dear", {"model.sync", "-x", "\"-x\""}, 1_s, 150)};
  std::ostringstream csv;
  write_run_csv({"=1+1", results[0].variant, results}, csv);
  CHECK_THAT(csv.str(), mentions("scenario,variant,model.sync,status,"));
  CHECK_THAT(csv.str(), mentions("\n'=1+1,\"'@sum(\"\"a\"\",b)\",'-x,ok,"));
  CHECK_THAT(csv.str(), mentions(",-0.5,"));
}

TEST_CASE("the time left follows the pace of the runs that were not reused") {
  CHECK(progress_line({.total = 100, .reused = 40, .finished = 49, .under_way = 1}, 10_s) ==
        "[##########----------]  50%  49 of 100 runs, 50 s left");
  CHECK(progress_line({.total = 1}, 1_s) == "[--------------------]   0%  0 of 1 run");
}

TEST_CASE("a long study gives notice once its pace is known, and a short one never") {
  const Progress tenth{.total = 1, .under_way = 0.1};
  CHECK_THAT(long_run_notice(tenth, 20_s).value(), mentions("about 3 min more"));
  CHECK_FALSE(long_run_notice(tenth, 5_s));
  CHECK_FALSE(long_run_notice({.total = 1}, 60_s));
  CHECK_FALSE(long_run_notice({.total = 10, .finished = 9}, 60_s));
}

}  // namespace fabricsim
