#include "tests/sim/scene.hpp"
#include "tests/support/catch.hpp"

namespace fabricsim {
namespace {

/// Runs exactly, and checks the result against the stock engine, which takes no shortcut.
FlowCounter run_against_stock(Scene& scene) {
  scene.model.tolerance = 0;
  const Outcome stock = scene.run(Engine::stock);
  FlowCounter counter;
  scene.observer = &counter;
  const Outcome fast = scene.run_hastily();
  scene.observer = nullptr;
  check_same(fast, stock);
  for (std::size_t op = 0; op < scene.workload.op_names.size(); ++op) {
    CHECK(fast.ops[op].end == near(stock.ops[op].end, 1e-4));
  }
  return counter;
}

/// Hides all that a schedule knows of itself but its steps.
struct StepByStep final : Schedule {
  explicit StepByStep(std::shared_ptr<const Schedule> shown) : whole(std::move(shown)) {}

  std::uint32_t rank_count() const override { return whole->rank_count(); }
  std::uint32_t lane_count() const override { return whole->lane_count(); }
  std::vector<Stage> stages() const override { return whole->stages(); }
  void sends(std::uint32_t lane, std::uint32_t step, Rank sender,
             std::vector<Message>& messages) const override {
    whole->sends(lane, step, sender, messages);
  }

  std::shared_ptr<const Schedule> whole;
};

}  // namespace

TEST_CASE("a pipeline takes as long by its recurring messages as step by step") {
  Scene scene(specs::cluster(&fat_tree_type, 6, 4, 8));
  const auto [collective, algorithm] =
      GENERATE(std::pair(Collective::allreduce, "tree"), std::pair(Collective::reduce, "tree"),
               std::pair(Collective::broadcast, "ring"));
  if (GENERATE(false, true)) scene.model.reduce_rate = 100_Gbps;
  scene.add(Request{.collective = collective,
                    .algorithm = algorithm,
                    .size = 8_MiB,
                    .chunks = GENERATE(1U, 5U, 40U)});
  const Outcome recurring = scene.run();
  std::shared_ptr<const Schedule>& schedule = scene.workload.patterns[0].schedule;
  std::vector<RecurringMessage> messages;
  REQUIRE(schedule->recurring_sends(0, 0, messages));
  schedule = std::make_shared<StepByStep>(schedule);
  check_same(recurring, scene.run());
}

TEST_CASE("a ring's repeated steps are skipped exactly, hash collisions included") {
  Scene scene(specs::cluster(&fat_tree_type, 8, 4, 8));
  scene.model.sync = GENERATE(Sync::rank, Sync::barrier);
  scene.model.seed = GENERATE(1, 2, 3);
  scene.add(allreduce("ring", 64_MiB));
  const FlowCounter counter = run_against_stock(scene);
  CHECK(counter.skips == 1);
  CHECK(counter.flows <= 2 * 32 * 4);
}

TEST_CASE("each phase of a bucket on a rectangular torus is skipped") {
  Scene scene(specs::torus({4, 7}));
  scene.add(allreduce("ring", 8_MiB));
  CHECK(run_against_stock(scene).skips == 4);
}

TEST_CASE("rings in several groups are skipped together") {
  Scene scene(specs::fat_tree(16, 8));
  scene.model.sync = GENERATE(Sync::rank, Sync::barrier);
  for (Rank first = 0; first < 4; ++first) {
    scene.add(allreduce("ring", 8_MiB), {first, first + 4, first + 8, first + 12});
  }
  CHECK(run_against_stock(scene).skips == 1);
}

TEST_CASE("no step is skipped past traffic that starts later") {
  Scene scene(specs::one_switch(16));
  scene.model.sync = GENERATE(Sync::rank, Sync::barrier);
  scene.workload.op_names = {"ring", "late"};
  scene.add(allreduce("ring", 64_MiB));
  scene.add({{0, 5, 16_MiB}}).compute = 1_ms;
  run_against_stock(scene);
}

TEST_CASE("a ring whose ranks drift is not taken from its first step") {
  FabricSpec spec = specs::cluster(&rail_optimized_type, 4, 4, 8);
  spec.node.scale_up_link.bandwidth = 80_GBps;  // So that unlike flows share the slowest link
  Scene scene(spec);
  scene.add(allreduce("ring", 4_MiB));
  CHECK(run_against_stock(scene).flows == 0);  // Folded, with no step as a sample
}

TEST_CASE("a uniform all-to-all folds where the fabric is symmetric") {
  const auto cluster = [](const FabricType* type, std::uint32_t nodes) {
    return specs::sprayed(specs::cluster(type, nodes, 2, 8));
  };
  Scene scene(GENERATE_COPY(specs::one_switch(12), specs::torus({4, 5}),
                            cluster(&rail_optimized_type, 12), cluster(&fat_tree_type, 7),
                            cluster(&rail_only_type, 12)));
  scene.add(alltoall(GENERATE(1_KiB, 64_MiB)));
  const FlowCounter counter = run_against_stock(scene);
  CHECK(counter.skips == 1);
  CHECK(counter.flows == 0);
}

TEST_CASE("a repeated collective is replayed, and caught up when another op intrudes") {
  const int seed = GENERATE(range(0, 20));
  CAPTURE(seed);
  Random random(seed, 1);
  Scene scene(specs::cluster(&rail_optimized_type, 4, 2, 8));
  scene.model.sync = static_cast<Sync>(random.below(3));
  const std::vector<Op> kinds = {scene.add(allreduce("ring", 4_MiB), {0, 1, 2, 3}),
                                 scene.add(allreduce("swing", 3_MiB), {4, 5, 6, 7}),
                                 scene.add(alltoall(5_MiB), {1, 3, 5, 7})};
  scene.workload.ops.clear();
  constexpr std::uint32_t rounds = 12;
  for (const Op& kind : kinds) {
    for (std::uint32_t round = 0; round < rounds; ++round) {
      Op op = kind;
      op.compute = random.unit() * 1_ms;
      if (round > 0) op.after = {static_cast<std::uint32_t>(scene.workload.ops.size() - 1)};
      scene.workload.ops.push_back(op);
      scene.workload.op_names.emplace_back("op");
    }
  }
  CHECK(run_against_stock(scene).skips > static_cast<int>(rounds));
}

TEST_CASE("collectives that share only links with room for both are replayed") {
  const double oversubscription = GENERATE(1.0, 7.0);
  FabricSpec spec = specs::sprayed(specs::fat_tree(32, 8));
  spec.as<ClosSpec>().oversubscription = {oversubscription};
  Scene scene(spec);
  const std::vector<Op> kinds = {scene.add(alltoall(4_MiB), {0, 8}),
                                 scene.add(alltoall(3_MiB), {1, 9})};
  scene.workload.ops.clear();
  constexpr int rounds = 12;
  for (const Op& kind : kinds) {
    for (int round = 0; round < rounds; ++round) {
      Op op = kind;
      if (round > 0) op.after = {static_cast<std::uint32_t>(scene.workload.ops.size() - 1)};
      scene.workload.ops.push_back(op);
    }
  }
  // On one thin uplink, the quicker chain never runs alone.
  const int skips = run_against_stock(scene).skips;
  CHECK((oversubscription == 1 ? skips == 2 * (rounds - 1) : skips < rounds));
}

}  // namespace fabricsim
