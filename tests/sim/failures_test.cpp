#include "core/errors.hpp"
#include "tests/sim/scene.hpp"
#include "tests/support/catch.hpp"

namespace fabricsim {

TEST_CASE("a message in flight meets a failure") {
  const Engine engine = GENERATE(Engine::fast, Engine::stock);
  CAPTURE(engine);
  const Duration undisturbed = 2 * 500_ns + 1_GiB / 400_Gbps;
  FabricSpec spec = specs::one_switch(4);
  Failure& failure = spec.failures.emplace_back(specs::link_down("node1/nic0/port0"));
  failure.at = 1_ms;
  const auto run = [&] {
    Scene scene(spec);
    scene.model.reroute_delay = 50_ms;
    scene.add({{0, 1, 1_GiB}});
    return scene.run(engine);
  };

  SECTION("half the rate for 4 ms costs 2 ms") {
    failure.bandwidth = 0.5;
    failure.until = 5_ms;
    CHECK(run().time == near(undisturbed + 2_ms, 1e-6));
  }
  SECTION("it waits for a repair, and crosses the path again") {
    failure.until = 5_ms;
    const Outcome outcome = run();
    CHECK(outcome.time == near(undisturbed + 4_ms + 2 * 500_ns, 1e-6));
    CHECK(outcome.traffic_on(outcome.bottleneck.value()).bytes == near(1_GiB));
  }
  SECTION("with no repair the job is cut off") {
    CHECK_THROWS_AS(run(), Unreachable);
    CHECK_THROWS_WITH(run(), mentions("rank 0 (gpu0 in node0) cannot reach rank 1"));
  }
  SECTION("a failure after the end changes nothing") {
    failure.at = 1_s;
    CHECK(run().time == near(undisturbed, 1e-6));
  }
}

TEST_CASE("a message takes another path after the stated delay") {
  const Engine engine = GENERATE(Engine::fast, Engine::stock);
  FabricSpec spec = specs::torus({4});
  spec.failures.emplace_back(specs::link_down("gpu0/+x")).at = 1_ms;
  Scene scene(spec);
  scene.model.reroute_delay = 2_ms;
  scene.add({{0, 1, 1_GiB}});
  CHECK(scene.run(engine).time == near(500_ns + 2_ms + 3 * 500_ns + 1_GiB / 400_Gbps, 1e-6));
}

TEST_CASE("the engines agree under failures with ECMP") {
  const int seed = GENERATE(range(0, 24));
  CAPTURE(seed);
  Random random(seed, 3);
  FabricSpec spec = specs::cluster(&rail_optimized_type, 8, 2, 8);
  const Request request = random_request(random, 16);
  Scene healthy(spec);
  healthy.add(request);
  const Duration span = healthy.run().time;

  Failure& down = spec.failures.emplace_back(specs::link_down("leaf1/up2"));
  down.at = random.unit() * span;
  Failure& slow = spec.failures.emplace_back(specs::switch_down("spine0"));
  slow.at = random.unit() * span / 2;
  slow.until = slow.at + random.unit() * span;
  slow.bandwidth = 0.25;
  Scene scene(spec);
  scene.add(request);
  scene.model = {.sync = seed % 2 == 0 ? Sync::rank : Sync::barrier,
                 .tolerance = 0,
                 .reroute_delay = random.unit() * span / 4};
  check_same(scene.run(), scene.run(Engine::stock));
}

}  // namespace fabricsim
