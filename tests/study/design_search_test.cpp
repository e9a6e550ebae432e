#include <cmath>

#include <fmt/core.h>

#include "core/random.hpp"
#include "fabrics/build.hpp"
#include "study/design/search.hpp"
#include "tests/support/catch.hpp"

namespace fabricsim {
namespace {

DesignAnswer searched(const std::string& yaml, DesignOptions options = {}) {
  if (!options.stresses && !options.robust) options.stresses.emplace();
  return search_designs(design_space(Study::parse(yaml)), options);
}

const Design& chosen_design(const DesignAnswer& answer) {
  return answer.space.designs[answer.verdict.choice.value()];
}

/// The goals' definitions, over designs that all have their true figures.
DesignStanding by_definition(std::vector<DesignStanding> all, const DesignGoal& goal) {
  std::erase_if(all, [&](const DesignStanding& each) {
    return each.cost_usd > goal.budget_usd.value_or(each.cost_usd);
  });
  if (goal.cheapest_tokens)
    return std::ranges::min(all, {}, &DesignStanding::usd_per_million_tokens);
  const double least = std::ranges::min(all, {}, &DesignStanding::time_s).time_s;
  std::erase_if(all, [&](const DesignStanding& each) {
    return each.time_s > least * (1 + goal.within + 1e-9);
  });
  return std::ranges::min(all, {}, &DesignStanding::cost_usd);
}

/// The choice, the fastest and the front are right, to within the ties that `tolerance` allows.
void check_against_all(const std::vector<DesignStanding>& truth, const DesignVerdict& verdict,
                       const DesignGoal& goal, double tolerance) {
  const DesignStanding expected = by_definition(truth, goal);
  const DesignStanding& choice = truth[verdict.choice.value()];
  const double tie = 1 + tolerance + 1e-8;
  CHECK(choice.cost_usd <= goal.budget_usd.value_or(choice.cost_usd));
  if (goal.cheapest_tokens) {
    CHECK(choice.usd_per_million_tokens <= expected.usd_per_million_tokens * tie);
  } else if (goal.within >= tolerance) {
    CHECK(choice.cost_usd == near(expected.cost_usd, 1e-6));
  } else {
    CHECK(choice.time_s <= expected.time_s * tie);
  }
  CHECK(std::ranges::all_of(truth, [&](const DesignStanding& design) {
    return truth[verdict.fastest.value()].time_s <= design.time_s * tie &&
           std::ranges::any_of(verdict.front, [&](std::size_t point) {
             return truth[point].cost_usd <= design.cost_usd + 0.01 &&
                    truth[point].time_s <= design.time_s * tie;
           });
  }));
}

std::string random_space(Random& random) {
  const auto one_of = [&](const std::vector<std::string>& texts) {
    return texts[random.below(static_cast<std::uint32_t>(texts.size()))];
  };
  const std::string workload =
      one_of({"{collective: alltoall, algorithm: direct, size: 256MiB}",
              "{collective: allreduce, algorithm: halving-doubling, size: 1GiB, placement: random}",
              "{training: {model: {layers: 4, hidden: 4096}, tp: 2, pp: 2, sequence: 512, "
              "global_batch: 16, gpu_flops: 400TFLOP/s}}"});
  const std::uint32_t rate = 100 + 10 * random.below(10);
  const std::uint32_t seed = random.below(1000);
  return fmt::format(R"(
node: {{gpus: 2, scale_up: {{bandwidth: 450GB/s}}}}
fabric: {{nodes: 16, prices: {{transceiver_usd: {}}}}}
workload: {}
model: {{seed: {}}}
sweep:
  fabric.type: [fat-tree, rail-optimized, rail-only]
  fabric.radix: [8, 12, 16]
  fabric.oversubscription: [1, 2, 3, 5]
  fabric.routing: [ecmp, spray]
  fabric.link.bandwidth: {{from: {}Gbps, to: 799Gbps, factor: 2}}
)",
                     100 + seed, workload, seed, rate);
}

/// Leaves of 16 ports. With 8 of them down two leaves meet under a spine; with 14, at 7:1.
const std::string packed_or_scattered = R"(
fabric: {type: fat-tree, gpus: 28, radix: 16, routing: spray}
workload: {collective: allreduce, algorithm: ring, size: 1GiB}
variants: {full: {}, thin: {fabric.oversubscription: 7}}
)";

}  // namespace

TEST_CASE("running only the contenders gives the answer of running every design") {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    std::vector<DesignStanding> truth(60);
    std::vector<DesignStanding> known;
    for (DesignStanding& design : truth) {
      const double cost = 1 + random.below(30);
      const double time = 1 + random.unit() / cost;
      design = {DesignStanding::State::timed, cost, time, time * (100 + cost)};
      const double share = random.below(2) == 0 ? 1 : 1 - 0.05 * random.unit();
      known.push_back(
          {DesignStanding::State::bounded, cost, time * share, time * share * (100 + cost)});
    }
    DesignGoal goal{.within = seed % 3 == 0 ? 0 : 0.01 + 0.1 * random.unit(),
                    .cheapest_tokens = seed % 5 == 0};
    if (seed % 2 == 0) goal.budget_usd = truth[0].cost_usd;
    while (true) {
      const auto open = contenders(known, DesignStanding::State::bounded, goal, 0.005);
      if (open.empty()) break;
      const std::size_t next = open[random.below(static_cast<std::uint32_t>(open.size()))];
      known[next] = truth[next];
    }
    check_against_all(truth, decide(known, goal, 0.005), goal, 0.005);
  }
}

TEST_CASE("on random spaces the search gives the exhaustive answer from a quarter of the runs") {
  const std::uint64_t seed = GENERATE(1, 2, 3, 4);
  Random random(seed);
  const std::string yaml = random_space(random);
  CAPTURE(seed, yaml);
  const Study study = Study::parse(yaml);
  std::vector<DesignStanding> truth;
  for (const Result& run : run_study(study, {}).results) {
    REQUIRE(run.status == Status::ok);
    truth.push_back({DesignStanding::State::timed, run.subject.value().cost_usd,
                     run.timing.value().time.seconds(),
                     run.timing.value().usd_per_million_tokens.value_or(0)});
  }
  DesignGoal goal{.within = 0.02 + 0.3 * random.unit()};
  if (seed % 2 == 0) goal = {.within = 0, .budget_usd = truth[random.below(216)].cost_usd + 0.01};
  if (truth[0].usd_per_million_tokens > 0 && seed % 2 == 1) goal.cheapest_tokens = true;

  const DesignAnswer answer = searched(yaml, {.goal = goal});
  REQUIRE(answer.space.designs.size() == 216);
  check_against_all(truth, answer.verdict, goal, 0.005);
  CHECK(answer.simulated <= 216 / 4);
}

TEST_CASE("the search finds that a dense model needs no spine, and keeps tp in the node") {
  const DesignAnswer answer = searched(R"(
node: {preset: dgx-h100}
fabric: {gpus: 128, radix: 16, link: {bandwidth: 400Gbps}}
workload:
  training: {model: llama3-70b, global_batch: 128, layout: best, cp: 1, interleave: 1,
             sharding: zero1}
)");
  const Inventory& inventory = chosen_design(answer).fabric.inventory;
  CHECK(inventory.type == "rail-only");
  CHECK(inventory.switch_tiers.size() == 1);
  const DesignRun& run = answer.runs.at(answer.verdict.choice.value())[0];
  const Scenario saved =
      read_scenario(Study::parse(saved_scenario(answer, "s.yaml")).point(0).root());
  const auto& step = std::get<TrainingSpec>(saved.workload.kind);
  CHECK(step.tp() <= 8);
  CHECK((step.tp() == 1 || step.order[0] == Parallelism::tp));
  CHECK(run_point(saved).timing.value().time == near(run.result.timing.value().time, 0.005));
  CHECK(answer.layout_searches > 0);
}

TEST_CASE("the built-in space keeps the keys that are given, and has no design twice") {
  const DesignSpace space = design_space(Study::parse(R"(
node: {preset: dgx-h100, nics: {bandwidth: 200Gbps}}
fabric: {nodes: 64, oversubscription: 3, routing: ecmp}
workload: {collective: allreduce, size: 1MiB}
)"));
  CHECK(space.designs.size() > 10);
  for (const Design& design : space.designs) {
    const Section root = design.points[0].root();
    CHECK(root["fabric"]["oversubscription"].text() == "3");
    CHECK(design.routing == Routing::ecmp);
    CHECK(design.fabric.inventory.injection == near(200_Gbps));
    CHECK(design.fabric.inventory.type != "dragonfly");
  }

  // With one GPU in a node, the types with rails are all a fat-tree.
  const DesignSpace railless = design_space(
      Study::parse("fabric: {gpus: 64}\nworkload: {collective: allreduce, size: 1MiB}"));
  CHECK(std::ranges::none_of(railless.designs, [](const Design& design) {
    return design.fabric.inventory.type.starts_with("rail");
  }));
}

TEST_CASE("the building's power and the reach of links rule designs out") {
  const std::string yaml = R"(
fabric: {type: fat-tree, gpus: 16, radix: 8, building: {link_length: 150m}}
workload: {collective: allreduce, size: 1MiB}
variants:
  short-optics: {fabric.prices.medium: multi-mode}
  long-optics: {}
)";
  const DesignAnswer answer = searched(yaml);
  CHECK(chosen_design(answer).fabric.variant == "long-optics");
  CHECK(answer.space.candidates() == 2);
  CHECK_THROWS_WITH(design_space(Study::parse(yaml, "s.yaml", {"fabric.building.power=19kW"})),
                    mentions("no design fits the building; the first: 16 GPUs at 1.2 kW"));
}

TEST_CASE("workloads count by their weights, whatever their sizes") {
  // Halving the rate doubles the large message's time and leaves the small one's all but alone.
  const auto with_weight = [](const std::string& weight) {
    return searched(R"(
fabric: {type: fat-tree, gpus: 2, link: {latency: 1us}}
workloads:
  - {name: large, workload: {collective: allreduce, algorithm: ring, size: 1GB}}
  - {name: small, workload: {collective: allreduce, algorithm: ring, size: 8}, weight: )" +
                    weight + "}\nsweep: {fabric.link.bandwidth: [200Gbps, 400Gbps]}");
  };
  // Two steps of half the buffer over two links.
  const auto ring_s = [](double bytes, double rate) { return 2 * (2e-6 + bytes / 2 / rate); };
  const DesignAnswer even = with_weight("1");
  CHECK(even.verdict.choice == 1U);
  CHECK(even.standings[1].time_s == near(std::sqrt(ring_s(1e9, 50e9) * ring_s(8, 50e9)), 1e-6));
  // 2^(1/50) is 1.014, which is within 3%.
  CHECK(with_weight("49").verdict.choice == 0U);
}

TEST_CASE("swept sizes are workloads, and variants must do the same work") {
  const std::string two_rates = R"(
fabric: {type: fat-tree, gpus: 4}
workload: {collective: allreduce, size: 1GiB}
)";
  const DesignAnswer answer = searched(
      two_rates + "sweep: {workload.size: [1MiB, 1GiB], fabric.link.bandwidth: [100G, 400G]}");
  CHECK(answer.space.designs.size() == 2);
  CHECK(answer.space.workloads.size() == 2);
  CHECK_THROWS_WITH(
      searched(two_rates + "variants: {a: {}, b: {workload.size: 1MiB, fabric.radix: 4}}"),
      mentions("do different work"));
}

TEST_CASE("a thin fabric that wins when packed fails when scattered, and --robust drops it") {
  const std::vector stresses{Stress::scattered};
  const DesignAnswer packed = searched(packed_or_scattered, {.stresses = stresses});
  CHECK(chosen_design(packed).fabric.variant == "thin");
  // About half of the 14 senders under a leaf now leave it, over two uplinks.
  REQUIRE(packed.stress_tests.size() == 1);
  CHECK(packed.stress_tests[0].slowdown > 1);
  CHECK(packed.stress_tests[0].slowdown < 6.01);

  const DesignAnswer robust = searched(packed_or_scattered, {.stresses = stresses, .robust = true});
  CHECK(chosen_design(robust).fabric.variant == "full");
  CHECK(robust.standings[1].fragile);
}

TEST_CASE("under stress the richest fabric runs the choice's software, whichever is listed first") {
  const std::string algorithms = GENERATE("ring, hierarchical", "hierarchical, ring");
  const DesignAnswer answer = searched(R"(
node: {preset: dgx-h100}
fabric: {type: rail-optimized, gpus: 256, radix: 16, routing: spray}
workload: {collective: allreduce, size: 16MiB}
sweep: {fabric.oversubscription: [1, 7], workload.algorithm: [)" +
                                           algorithms + "]}",
                                       {.stresses = std::vector{Stress::scattered}});
  const Params& richest = answer.space.designs[answer.finalists.back()].fabric.params;
  CHECK(joined(richest, " ", &Param::text) == "1 hierarchical");
  CHECK_FALSE(answer.stress_tests.at(0).holds(answer.stress_margin));
}

TEST_CASE("a GPU that is priced as another is noted, even if its design is never run") {
  const std::string yaml = R"(
fabric: {type: fat-tree, gpus: 8}
workload: {training: {model: llama3-8b, tp: 8, global_batch: 8}}
sweep: {node.preset: [dgx-h100, dgx-a100]}
)";
  CHECK(design_space(Study::parse(yaml)).gpu_prices.size() == 1);
  CHECK(design_space(Study::parse(yaml, "s", {"fabric.prices.gpu_usd=9000"})).gpu_prices.empty());
}

TEST_CASE("with links down a fabric loses at least one, and may be cut off") {
  // Each leaf of the thin fabric has one uplink.
  const DesignAnswer answer = searched(R"(
fabric: {type: fat-tree, gpus: 14, radix: 8, routing: spray}
workload: {collective: allreduce, algorithm: ring, size: 1GiB}
variants: {full: {}, thin: {fabric.oversubscription: 7}}
)",
                                       {.stresses = std::vector{Stress::links_down}});
  CHECK(chosen_design(answer).fabric.variant == "thin");
  CHECK(std::isinf(answer.stress_tests.at(0).slowdown));
}

TEST_CASE("a design that does not finish is reported only if it could have won") {
  const auto failing_at = [](std::uint32_t radix) {
    DesignOptions options;
    options.running.run = [radix](const Scenario& scenario, const RunOptions& run_options) {
      return take_inventory(scenario.fabric).switch_tiers[0].ports == radix
                 ? Result{.status = Status::failed, .message = "out of luck"}
                 : run_point(scenario, run_options);
    };
    return searched(R"(
fabric: {type: fat-tree, gpus: 4}
workload: {collective: allreduce, size: 1GiB}
sweep: {fabric.radix: [4, 8, 16]}
)",
                    options);
  };
  const DesignAnswer cheapest_lost = failing_at(4);
  CHECK(cheapest_lost.verdict.choice == 1U);
  CHECK(cheapest_lost.unfinished.message == "out of luck");
  CHECK(failing_at(16).unfinished.points == 0);
}

TEST_CASE("a large space leaves the far end of its front at its bounds, unless exhaustive") {
  // A quarter of the rate takes four times as long.
  const std::string yaml = R"(
fabric: {type: fat-tree, gpus: 16384}
workload: {collective: allreduce, algorithm: ring, size: 1GiB, ranks: 2}
sweep: {fabric.link.bandwidth: [100Gbps, 400Gbps]}
)";
  const DesignAnswer quick = searched(yaml);
  CHECK(quick.verdict.choice == 1U);
  CHECK(quick.simulated == 1);
  CHECK(searched(yaml, {.exhaustive = true}).verdict.front.size() == 2);
}

/// Packed, the job stays under one leaf of either fabric.
constexpr const char* large_and_thin = R"(
fabric: {type: fat-tree, gpus: 15872, tiers: 2, routing: spray}
workload:
  training: {model: {layers: 4, hidden: 4096}, tp: 2, pp: 2, dp: 7, sequence: 512,
             global_batch: 28, gpu_flops: 400TFLOP/s}
variants:
  full: {fabric.radix: 256}
  thin: {fabric.radix: 512, fabric.oversubscription: 31}
)";

TEST_CASE("a large space runs again what it gave up, and says so if that is given up too") {
  const DesignAnswer retried = searched(large_and_thin, {.limits = {.first_try = 1}});
  CHECK(chosen_design(retried).fabric.variant == "thin");
  CHECK(retried.too_long.empty());

  const DesignAnswer lost = searched(large_and_thin, {.limits = {.first_try = 1, .last_try = 2}});
  CHECK(chosen_design(lost).fabric.variant == "full");
  CHECK(lost.too_long == std::vector<std::size_t>{1});
}

TEST_CASE("a stress test that is given up goes by bounds, and an unused seed is not run again") {
  const auto tests_within = [](double most_work) {
    return search_designs(design_space(Study::parse(large_and_thin)),
                          {.limits = {.stress_test = most_work}})
        .stress_tests;
  };
  const std::vector<StressTest> run = tests_within(no_work_limit);
  const std::vector<StressTest> bounded = tests_within(1);
  REQUIRE(run.at(2).stress == Stress::scattered);
  CHECK(run[2].bounded.empty());
  CHECK(bounded[2].bounded.size() == 2);
  CHECK(bounded[2].times_s[0].value() <= run[2].times_s[0].value());
  CHECK(bounded[2].times_s[0].value() > run[2].times_s[0].value() / 2);

  const Point reseeded = Study::parse(large_and_thin).point(1).with(KeyValues{{"model.seed", "2"}});
  CHECK(run_point(read_scenario(reseeded.root())).timing.value().time.seconds() ==
        near(run[0].times_s[0].value()));
}

TEST_CASE("a choice that turns on the price of transceivers says so") {
  // Four ports at $694 each. The optical design adds 8 transceivers at $199, and the copper one
  // four more ports: $1,592 against $2,776, but $4,776 at three times the price.
  const DesignAnswer answer = searched(R"(
fabric: {type: fat-tree, gpus: 4}
workload: {collective: allreduce, size: 1GiB}
variants:
  optical: {fabric.radix: 4}
  copper: {fabric.radix: 8, fabric.prices.host_medium: copper}
)");
  CHECK(chosen_design(answer).fabric.variant == "optical");
  REQUIRE(answer.price_swings.size() == 1);
  CHECK(answer.price_swings[0].factor == 3);
  CHECK(answer.price_swings[0].choice == 1U);
}

}  // namespace fabricsim
