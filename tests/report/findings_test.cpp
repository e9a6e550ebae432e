#include "report/page/findings.hpp"

#include "core/format.hpp"
#include "study/analysis/winners.hpp"
#include "tests/report/made_runs.hpp"
#include "tests/support/catch.hpp"

namespace fabricsim {
namespace {

Param size_param(Bytes size) {
  return {"workload.size", to_text(size), to_text(size), size.count()};
}

struct Findings {
  Sentences speed;
  Sentences cost;
  Sentences bottleneck;
  Sentences caveats;
};

Findings findings_among(const std::vector<Result>& results, const std::string& baseline = "") {
  const Grid grid(results);
  const std::vector<Race> races = main_races(grid);
  return {describe_speed(grid, races), describe_costs(grid, choose_fabric(grid), baseline),
          describe_limits(grid, races), describe_caveats(grid, races)};
}

Sentences winners_among(const std::vector<Result>& results) {
  return findings_among(results).speed;
}

}  // namespace

TEST_CASE("the crossover of two algorithms is where their lines meet") {
  // 10 us + n / (1 KiB/us) = 160 us + n / (2 KiB/us) at n = 300 KiB.
  std::vector<Result> results;
  for (const bool tree : {true, false}) {
    for (const Bytes size : {1_KiB, 32_KiB, 1_MiB, 32_MiB}) {
      const Duration time = tree ? 10_us + 1_us * (size / 1_KiB) : 160_us + 1_us * (size / 2_KiB);
      results.push_back(timed_run(tree ? "tree" : "ring", {size_param(size)}, time));
    }
  }
  CHECK(winners_among(results).front() ==
        "tree is fastest from 1 KiB to 32 KiB; ring is fastest from 1 MiB to 32 MiB. "
        "The crossover is near 300 KiB.");
}

TEST_CASE("times within half a percent tie") {
  CHECK(winners_among({timed_run("a", {}, 1000_us), timed_run("b", {}, 1004_us),
                       timed_run("c", {}, 1250_us)}) ==
        Sentences{"a and b tie, at 1 ms; c takes 25% longer."});
}

TEST_CASE("a lucky seed does not make a winner") {
  std::vector<Result> results;
  for (const int seed : {1, 2, 3}) {
    results.push_back(
        timed_run("lucky", {numeric_param("model.seed", seed)}, seed == 1 ? 1_ms : 5_ms));
  }
  for (const int seed : {1, 2, 3}) {
    results.push_back(timed_run("steady", {numeric_param("model.seed", seed)}, 4_ms));
  }
  CHECK(winners_among(results) == Sentences{"steady is fastest, at 4 ms; lucky takes 25% longer."});
}

TEST_CASE("under best, the algorithms that a run tried are the rivals") {
  Result result = timed_run("", {}, 1_ms);
  result.candidates = {{"ring", "", Status::ok, 3_ms},
                       {"swing", "", Status::ok, 1_ms},
                       {"tree", "", Status::unreachable, 0_ms}};
  CHECK(winners_among({result}) ==
        Sentences{"swing is fastest, at 1 ms; ring takes 3.0 times as long."});
  result.candidates[2].status = Status::refused;
  CHECK_THAT(winners_among({result}).front(), mentions("No winner"));
}

TEST_CASE("less work is not called faster") {
  std::vector<Result> results = {timed_run("gather", {}, 1_ms), timed_run("reduce", {}, 2_ms)};
  results[0].subject = Subject{.collective = "allgather"};
  const Findings findings = findings_among(results);
  CHECK_THAT(findings.speed.front(), !mentions("fastest"));
  CHECK_THAT(findings.caveats.front(), mentions("not ranked"));
}

TEST_CASE("a training step with a smaller batch is not called faster") {
  const auto step = [](const std::string& variant, Duration time, double tokens) {
    Result result = timed_run(variant, {}, time);
    result.timing = RunTiming{.time = time,
                              .training = TrainingResult{.tokens_per_s = tokens / time.seconds(),
                                                         .dimensions = {{"dp"}}}};
    return result;
  };
  CHECK_THAT(findings_among({step("a", 1_s, 4096), step("b", 3_s, 4096)}).speed.front(),
             mentions("a is fastest"));
  CHECK_THAT(findings_among({step("a", 1_s, 1024), step("b", 3_s, 4096)}).speed.front(),
             !mentions("fastest"));
}

TEST_CASE("the cheapest fabric must keep up at every size") {
  struct Design {
    int oversubscription;
    double cost_usd;
    double slowdown_when_large;
  };
  std::vector<Result> results;
  for (const Design design : {Design{1, 100, 1}, Design{2, 80, 1.04}, Design{4, 60, 1.5}}) {
    const Param thinning = numeric_param("fabric.oversubscription", design.oversubscription);
    results.push_back(timed_run("", {thinning, size_param(1_KiB)}, 1_us, design.cost_usd));
    results.push_back(timed_run("", {thinning, size_param(1_GiB)}, 1_s * design.slowdown_when_large,
                                design.cost_usd));
  }
  const Sentences cost = findings_among(results).cost;
  REQUIRE(cost.size() == 2);
  CHECK_THAT(cost[0], mentions("is oversubscription 2. It costs 20% less than oversubscription 1 "
                               "and takes up to 4.0% longer"));
  CHECK_THAT(cost[1], mentions("oversubscription 4, costs 25% less than oversubscription 2 and "
                               "takes up to 50% longer"));
}

TEST_CASE("a fabric that cannot finish is neither fastest nor cheapest") {
  const Result cut_off{.variant = "cut", .status = Status::unreachable, .message = "no path"};
  const Findings findings =
      findings_among({cut_off, timed_run("thin", {}, 2_ms, 5), timed_run("wide", {}, 1_ms, 9)});
  CHECK_THAT(findings.speed.front(), mentions("wide is fastest"));
  CHECK_THAT(findings.cost.front(), mentions("is wide."));
  CHECK(findings.cost.back() == "Ruled out for not finishing everywhere: cut.");
}

TEST_CASE("a rival that was too large, or failed, may be the fastest, and an invalid one cannot") {
  std::vector<Result> results = {timed_run("thin", {}, 2_ms, 5), timed_run("wide", {}, 1_ms, 9),
                                 unfinished_run("huge", {}, Status::refused)};
  for (const Status status : {Status::failed, Status::refused}) {
    results[2].status = status;
    const Findings findings = findings_among(results);
    CHECK_THAT(findings.speed.front(), mentions("No winner"));
    CHECK_THAT(findings.cost.at(0), mentions("No fabric is recommended"));
    CHECK(findings.bottleneck == Sentences{"Every finished run is limited by latency."});
  }
  results[2].invalid = true;
  CHECK_THAT(findings_among(results).speed.front(), mentions("wide is fastest"));
  CHECK_THAT(findings_among(results).cost.front(), mentions("is wide."));
}

TEST_CASE("a design does not win on the seeds that it survives") {
  const Param first = numeric_param("model.seed", 1);
  const Param second = numeric_param("model.seed", 2);
  CHECK(winners_among({timed_run("frail", {first}, 1_ms),
                       unfinished_run("frail", {second}, Status::unreachable),
                       timed_run("sound", {first}, 2_ms), timed_run("sound", {second}, 2_ms)}) ==
        Sentences{"sound is fastest, at 2 ms."});
}

TEST_CASE("a crossover is found through a tie, on either side of it") {
  // 1,000 us + n / (1 KiB/us) against that + (meeting - n) / (100 KiB/us).
  const int meeting = GENERATE(1000, 1024, 1100);
  std::vector<Result> results;
  for (const bool early : {true, false}) {
    for (const int kib : {64, 1024, 1120, 8192}) {
      const Duration time = 1_us * (1000 + kib + (early ? 0 : (meeting - kib) / 100.0));
      results.push_back(timed_run(early ? "early" : "late", {size_param(1_KiB * kib)}, time));
    }
  }
  const Grid grid(results);
  const std::vector<Race> races = main_races(grid);
  const Series series = find_winners(grid, races).series.at(0);
  CHECK(series.reigns.at(1).winners.size() == 2);
  REQUIRE(series.crossovers.size() == 1);
  CHECK(series.crossovers[0] == near(1_KiB * meeting));
}

TEST_CASE("a fabric must keep up under every condition, with its best software under each") {
  const auto cheapest = [](const std::string& key) {
    std::vector<Result> results;
    for (const int thinning : {1, 4}) {
      for (const char* level : {"easy", "hard"}) {
        const bool slow = thinning == 4 && level == std::string("hard");
        results.push_back(timed_run(
            "", {numeric_param("fabric.oversubscription", thinning), named_param(key, level)},
            slow ? 4_ms : 1_ms, 100.0 / thinning));
      }
    }
    return findings_among(results).cost.at(0);
  };
  for (const char* key : {"workload.gpus_per_node", "workload.placement", "workload.shift",
                          "workload.members", "workload.training.jitter", "failures"}) {
    CAPTURE(key);
    CHECK_THAT(cheapest(key), mentions("is oversubscription 1."));
  }
  for (const char* key : {"workload.algorithm", "workload.training.order"}) {
    CHECK_THAT(cheapest(key), mentions("is oversubscription 4."));
  }
}

TEST_CASE("a swept key that changes the ranks sets the problem") {
  std::vector<Result> results = {timed_run("", {numeric_param("node.gpus", 4)}, 1_ms, 5),
                                 timed_run("", {numeric_param("node.gpus", 8)}, 2_ms, 9)};
  CHECK_THAT(findings_among(results).speed.front(), mentions("4 GPUs per node is fastest"));
  results[0].subject = Subject{.ranks = 4, .collective = "allreduce", .cost_usd = 5};
  CHECK_THAT(findings_among(results).speed.front(), !mentions("fastest"));
  CHECK(findings_among(results).cost.empty());
}

TEST_CASE("ratios to the baseline say how much of the study they cover") {
  const Param small = size_param(1_KiB);
  const Param large = size_param(1_GiB);
  CHECK(
      findings_among({timed_run("a", {small}, 1_ms), timed_run("a", {large}, 1_s),
                      timed_run("b", {small}, 2_ms), unfinished_run("b", {large}, Status::failed)},
                     "a")
          .cost.back() ==
      "Against a, b takes 2.00 times as long, at the 1 of 2 points where both have a time.");
}

TEST_CASE("the bottleneck is told by cause and by size") {
  std::vector<Result> results;
  for (const Bytes size : {1_KiB, 1_MiB, 1_GiB})
    results.push_back(timed_run("", {size_param(size)}, 1_ms));
  results.back().timing = RunTiming{.time = 1_s, .hottest_links = {{"leaf_spine", "leaf0/up0"}}};
  CHECK(findings_among(results).bottleneck ==
        Sentences{"2 of 3 runs are limited by latency (1 KiB to 1 MiB).",
                  "1 of 3 runs is limited by the leaf_spine links (1 GiB)."});
}

}  // namespace fabricsim
