#include <limits>

#include "sim/analysis/least_time.hpp"
#include "sim/shortcuts/fast_run.hpp"
#include "sim/shortcuts/workload_folding.hpp"
#include "sim/work_limit.hpp"
#include "tests/sim/scene.hpp"
#include "tests/support/catch.hpp"

namespace fabricsim {
namespace {

constexpr ExactWorkBudget always_fold{.recurring_messages = 0, .recurrences = 0};

/// Four groups of two nodes take turns at two collectives, beside a ring for each GPU of a node.
Scene grouped_scene(int seed) {
  Random random(seed, 61);
  FabricSpec spec = specs::cluster(seed % 2 == 0 ? &rail_optimized_type : &fat_tree_type, 8, 2, 8);
  if (seed % 3 > 0) spec.routing = Routing::spray;
  if (seed % 5 == 0)
    spec.failures.emplace_back(specs::link_down("node1/nic0/port0")).bandwidth = 0.3;
  Scene scene(spec);
  if (seed % 7 == 0) scene.shuffle_nodes(random);
  scene.model = {.overhead = random.below(2) * 1_us,
                 .sync = random.below(3) == 0 ? Sync::barrier : Sync::rank,
                 .tolerance = 0,
                 .seed = random.bits()};
  const Request first = allreduce(random.below(2) == 0 ? "ring" : "swing", random_size(random));
  const Request second = alltoall(random_size(random));
  const Request across = allreduce("ring", 8 * random_size(random));
  const Duration compute = random.unit() * 50_us;
  std::vector<std::vector<Op>> chains;
  for (Rank rank = 0; rank < 16; rank += 4) {
    const std::vector<Rank> group = {rank, rank + 1, rank + 2, rank + 3};
    chains.push_back({scene.add(first, group), scene.add(second, group)});
    chains.back().push_back(scene.add_compute(compute, group));
    // One group may lag, which only the ops tell.
    if (seed % 4 == 0 && rank == 8) chains.back().back().compute = 2 * compute;
  }
  for (Rank rank = 0; rank < 2; ++rank)
    chains.push_back({scene.add(across, {rank, rank + 4, rank + 8, rank + 12})});
  std::vector<Op>& ops = scene.workload.ops = {};
  for (const std::vector<Op>& chain : chains) {
    for (std::size_t index = 0; index < 3 * chain.size(); ++index) {
      ops.push_back(chain[index % chain.size()]);
      if (index > 0) ops.back().after = {static_cast<std::uint32_t>(ops.size() - 2)};
    }
  }
  return scene;
}

TEST_CASE("a folded workload keeps the time of every op and the bytes of every link") {
  int folds = 0;
  for (int seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    const Scene scene = grouped_scene(seed);
    const Simulation simulation = scene.simulation();
    if (!FoldedWorkload::find(simulation, always_fold)) continue;
    ++folds;
    const Outcome folded = run_fast(simulation, 1, always_fold);
    const bool sprays = scene.fabric->routing() == Routing::spray;
    const Outcome whole = scene.run(sprays ? Engine::fast : Engine::stock);
    CHECK_FALSE(folded.approximate);
    check_same(folded, whole);
    CHECK(std::ranges::equal(folded.ops, whole.ops, [](const Span& one, const Span& other) {
      return one.start == near(other.start, 1e-4) && one.end == near(other.end, 1e-4);
    }));
  }
  CHECK(folds >= 20);
}

TEST_CASE("ops that are alike but follow each other are not folded into one") {
  Scene scene(specs::one_switch(8));
  const std::vector<Op> kinds = {scene.add(alltoall(4_MiB), {0, 1, 2, 3}),
                                 scene.add(alltoall(4_MiB), {4, 5, 6, 7})};
  scene.workload.ops = {kinds[0], kinds[0], kinds[1], kinds[1]};
  scene.workload.ops[2].after = scene.workload.ops[3].after = {0, 1};
  REQUIRE(FoldedWorkload::find(scene.simulation(), always_fold));
  // In each turn two ops share each NIC, and each sends three quarters of its buffer.
  CHECK(run_fast(scene.simulation(), 1, always_fold).time ==
        near(2 * (1_us + 2 * 3_MiB / 400_Gbps)));
}

TEST_CASE("a run that is given up has proved a time that it would not have beaten") {
  for (int seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    const Scene scene = grouped_scene(seed);
    Simulation simulation = scene.simulation();
    WorkLimit whole(std::numeric_limits<double>::infinity());
    simulation.limit = &whole;
    const Duration time = simulate(simulation).time;
    WorkLimit most(0.8 * whole.spent());
    simulation.limit = &most;
    CHECK_THROWS_AS(simulate(simulation), Refusal);
    CHECK(most.least_time() <= time * (1 + 1e-9));
  }
}

TEST_CASE("a run that is given up counts the contention that it has met") {
  // Two chains compute for 4 ms and then share a link for 2 ms, which each would have for 1 ms.
  Scene scene(specs::one_switch(2));
  for (std::uint32_t op = 0; op < 200; ++op) {
    scene.add({{0, 1, 400_Gbps * 1_ms}}).compute = 4_ms;
    if (op >= 2) scene.workload.ops.back().after = {op - 2};
  }
  Simulation simulation = scene.simulation();
  CHECK(least_time(simulation) == near(100 * 5_ms, 0.01));
  // Enough for the ops, and for half of their flows.
  WorkLimit limit(200 * WorkLimit::op + 100 * (WorkLimit::flow + WorkLimit::rate_update));
  simulation.limit = &limit;
  CHECK_THROWS_AS(simulate(simulation), Refusal);
  CHECK(limit.least_time() == near(50 * 6_ms + 50 * 5_ms, 0.01));
}

TEST_CASE("a link's late bytes bound a run, however many ops came before them") {
  Scene scene(specs::one_switch(2));
  for (int early = 0; early < 50; ++early) scene.add({{0, 1, 1_KiB}});
  for (int late = 0; late < 2; ++late) scene.add({{0, 1, 50_MiB}}).compute = 1_s;
  CHECK(least_time(scene.simulation()) == near(1_s + 100_MiB / 400_Gbps));
}

}  // namespace
}  // namespace fabricsim
