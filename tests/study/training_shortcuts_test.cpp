#include "core/lists.hpp"
#include "core/random.hpp"
#include "fabrics/build.hpp"
#include "sim/shortcuts/fast_run.hpp"
#include "sim/shortcuts/workload_folding.hpp"
#include "tests/study/training_support.hpp"
#include "workloads/refinement.hpp"
#include "workloads/training/plan.hpp"

namespace fabricsim::steps {
namespace {

/// One step, planned as if it were large and planned in full.
class TwoPlans {
 public:
  explicit TwoPlans(const Settings& settings) : scenario_(scenario_of(settings)) {}

  [[nodiscard]] Job coarse() const { return plan(1); }
  [[nodiscard]] Job full() const { return plan(1e12); }
  [[nodiscard]] Outcome run(const Job& job) const {
    return run_fast(exactly(job), 1, {.recurring_messages = 1e30});
  }

  [[nodiscard]] bool folds(const Job& job) const {
    return FoldedWorkload::find(exactly(job), always_fold) != nullptr;
  }
  [[nodiscard]] Outcome run_folded(const Job& job) const {
    return run_fast(exactly(job), 1, always_fold);
  }

  void check_refinement() const {
    const Outcome exact = run(full());
    for (const bool folded : {false, true}) {
      const auto run_either = [&](const Job& job) { return folded ? run_folded(job) : run(job); };
      Job job = coarse();
      REQUIRE(job.finer);
      Outcome outcome = run_either(job);
      refine(job, outcome, scenario_.model.tolerance, run_either);
      CHECK(outcome.time == near(exact.time, scenario_.model.tolerance));
      CHECK(sum_of(outcome.links, &LinkTraffic::bytes) ==
            near(sum_of(exact.links, &LinkTraffic::bytes)));
    }
  }

 private:
  static constexpr ExactWorkBudget always_fold{.recurring_messages = 0, .recurrences = 0};

  [[nodiscard]] Simulation exactly(const Job& job) const {
    TimingOptions model = scenario_.model;
    model.tolerance = 0;
    return {*fabric_, job.workload, job.placement, model};
  }

  [[nodiscard]] Job plan(double most_work) const {
    return plan_kind(std::get<TrainingSpec>(scenario_.workload.kind), scenario_.workload.placement,
                     {*fabric_, scenario_.model, scenario_.profile}, most_work)
        .at(0);
  }

  Scenario scenario_;
  std::unique_ptr<Fabric> fabric_ = build_fabric(scenario_.fabric);
};

bool is_approximate(const Job& job) { return std::get<StepPlan>(job.plan).approximate; }

TEST_CASE("a coarsened step keeps its time where links are not contended") {
  const TwoPlans plans({"fabric={type: fat-tree, gpus: 128, radix: 128}", "tp=2", "dp=64",
                        "global_batch=256", "overlap=off"});
  const Job coarse = plans.coarse();
  const Job full = plans.full();
  CHECK(is_approximate(coarse));
  CHECK_FALSE(is_approximate(full));
  CHECK(coarse.workload.ops.size() < full.workload.ops.size() / 3);
  const Duration expected = 16 * toy_work / 128 + 4 * 8 * 4 * 2 * ring_lap(toy_activations, 2) +
                            ring_lap(2_B * toy_parameters / 2, 64) +
                            ring_lap(4_B * toy_parameters / 2, 64);
  CHECK(plans.run(coarse).time == near(expected));
  CHECK(plans.run(full).time == near(expected));
}

TEST_CASE("a coarsened step is refined until it is within the tolerance of the exact one") {
  Random random(18, GENERATE(range(0, 8)));
  const Settings settings = {
      "node={gpus: 2, scale_up: {type: switch, bandwidth: 100GB/s}}",
      "fabric={type: fat-tree, gpus: 64, radix: 16, oversubscription: 3}",
      either(random, "workload.placement=packed", "workload.placement=random"),
      either(random, "failures=[]", "failures=[{link: leaf0/up0, bandwidth: 30%}]"),
      toy_experts,
      "pp=2",
      "dp=32",
      "global_batch=64",
      "gpu_flops=1000TFLOP/s",
      "model.tolerance=2%",
      either(random, "ep=1", "ep=4"),
      either(random, "jitter=0", "jitter=10%"),
      either(random, "expert_skew=0", "expert_skew=0.5"),
      either(random, "overlap=[dp]", "overlap=[dp, ep]"),
      either(random, "model.sync=rank", "model.sync=receipt")};
  CAPTURE(settings);
  TwoPlans(settings).check_refinement();
}

TEST_CASE("a coarse ring's fast hops keep to the pace of its slow ones") {
  // Were they to run ahead, the later stages' rings would meet none of their traffic.
  TwoPlans({"node={preset: dgx-h100}",
            "fabric={type: fat-tree, gpus: 384, radix: 32, oversubscription: 3}",
            "model=llama3-70b", "sequence=null", "pp=4", "dp=96", "global_batch=1536",
            "gpu_flops=400TFLOP/s", "sharding=none", "overlap=off", "model.seed=73"})
      .check_refinement();
}

TEST_CASE("a step whose handovers queue between switches warns that it is unsteady") {
  const auto warns = [](const char* oversubscription) {
    const Result result = run_point(scenario_of(
        {"fabric={type: fat-tree, gpus: 32, radix: 16, routing: spray}", oversubscription, "pp=2",
         "dp=16", "order=[dp, pp]", "global_batch=64", "interleave=4", "gpu_flops=300TFLOP/s"}));
    return std::ranges::count(result.warnings, "unsteady", &Warning::code) > 0;
  };
  CHECK(warns("fabric.oversubscription=15"));
  CHECK_FALSE(warns("fabric.oversubscription=1"));
}

TEST_CASE("layers go as one only where that changes no time") {
  Random random(181, GENERATE(range(0, 12)));
  Settings settings = {"node={preset: dgx-h100}",
                       "fabric={type: rail-optimized, gpus: 32, radix: 8}",
                       "model={layers: 12, hidden: 4096, heads: 32}",
                       "tp=8",
                       "pp=2",
                       "dp=2",
                       "global_batch=8",
                       either(random, "gpu_flops=null", "gpu_flops=400TFLOP/s"),
                       either(random, "model.costs=ideal", "model.costs=library"),
                       either(random, "workload.placement=packed", "workload.placement=random"),
                       either(random, "algorithms={tp: ring}", "algorithms={tp: halving-doubling}"),
                       either(random, "overlap=[dp]", "overlap=[dp, tp]"),
                       either(random, "jitter=0", "jitter=10%")};
  CAPTURE(settings);
  const TwoPlans plans(settings);
  const Job merged = plans.coarse();
  CHECK_FALSE(is_approximate(merged));
  CHECK(merged.workload.ops.size() < plans.full().workload.ops.size() / 3);
  CHECK(plans.run(merged).time == near(plans.run(plans.full()).time, 1e-9));

  // Now the replicas of one node also use the links of the tp groups.
  settings.insert(settings.end(), {"tp=4", "dp=4", "order=[tp, dp, pp]"});
  const TwoPlans sharing(settings);
  CHECK((is_approximate(sharing.coarse()) ||
         sharing.coarse().workload.ops.size() == sharing.full().workload.ops.size()));
}

TEST_CASE("a few pipelines stand for those that are like them, and all their bytes count") {
  Random random(182, GENERATE(range(0, 6)));
  const Settings settings = {
      "node={gpus: 2, scale_up: {type: switch, bandwidth: 200GB/s}}",
      "fabric={type: rail-optimized, gpus: 128, radix: 16, oversubscription: 3}",
      "model={layers: 8, hidden: 2048}",
      "tp=2",
      "cp=2",
      "pp=2",
      "dp=16",
      "global_batch=128",
      either(random, "model.costs=ideal", "model.costs=library"),
      either(random, "fabric.routing=ecmp", "fabric.routing=spray"),
      either(random, "failures=[]", "failures=[{link: node21/nic0, bandwidth: 30%}]"),
      either(random, "interleave=1", "interleave=2")};
  CAPTURE(settings);
  const TwoPlans plans(settings);
  CHECK_FALSE(plans.coarse().workload.omitted.empty());
  plans.check_refinement();
}

TEST_CASE("a step on a regular fabric folds, and keeps its time") {
  Random random(183, GENERATE(range(0, 8)));
  const Settings settings = {
      "node={gpus: 4, scale_up: {type: switch, bandwidth: 200GB/s}}",
      "fabric={type: rail-optimized, gpus: 64, radix: 8, routing: spray}",
      toy_experts,
      "pp=2",
      "dp=16",
      "global_batch=64",
      "ep=8",
      either(random, "tp=2", "cp=2"),
      either(random, "fabric.oversubscription=1", "fabric.oversubscription=3"),
      either(random, "model.costs=ideal", "model.costs=library"),
      either(random, "sharding=zero1", "sharding=zero3"),
      either(random, "interleave=1", "interleave=2")};
  CAPTURE(settings);
  const TwoPlans plans(settings);
  const Job job = plans.full();
  REQUIRE(plans.folds(job));
  CHECK(plans.run_folded(job).time == near(plans.run(job).time, 1e-4));
}

TEST_CASE("groups that run as one op take as long as one of them") {
  // Eight tp groups, and the two rings that reduce each layer's gradients, keep in step.
  const Settings step = {"node={gpus: 2, scale_up: {type: switch, bandwidth: 50GB/s}}",
                         "tp=2",
                         "dp=8",
                         "global_batch=8",
                         "sharding=zero2",
                         "overlap=off"};
  CHECK(run(step).time ==
        near(toy_work / 2 / 16 + 8 * 4 * 2 * ring_lap(toy_activations, 2) +
             ring_lap(2_B * toy_parameters / 2, 8) + 8 * ring_lap(4_B * toy_parameters / 16, 8)));
  CHECK(TwoPlans(step).full().workload.ops.size() < 8 * 4 * 8 / 2);
}

TEST_CASE("an exchange that is split by node takes as long as the whole") {
  const Settings cluster = {
      "node={gpus: 24, scale_up: {type: switch, bandwidth: 200GB/s}}",
      "fabric={type: fat-tree, gpus: 48, radix: 64}",
      GENERATE("model.costs=ideal", "model.costs=library"),
      GENERATE("fabric.link.bandwidth=100Gbps", "fabric.link.bandwidth=3200Gbps")};
  Settings step = cluster;
  step.insert(step.end(),
              {"model={layers: 2, hidden: 1024, expert_hidden: 256, experts: 48, top_k: 4}",
               "dp=48", "ep=48", "global_batch=48", "overlap=off"});
  Settings layer = cluster;
  layer.emplace_back(
      "workload={collective: moe, algorithm: forwarded, moe: {experts: 48, top_k: 4, tokens: 1024, "
      "hidden: 1024, dispatch_bytes: 2, combine_bytes: 2, balanced: true}}");
  const Job job = TwoPlans(step).full();
  const auto of_experts = [](const Op& op) { return op.account == account_of(Parallelism::ep); };
  CHECK(std::ranges::count_if(job.workload.ops, of_experts) == 16);  // Four for each of four runs
  CHECK(load(run(step), "ep").exposed == near(4 * run(layer).time, 1e-6));
}

}  // namespace
}  // namespace fabricsim::steps
