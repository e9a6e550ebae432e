#include "tests/study/training_support.hpp"

namespace fabricsim::steps {

TEST_CASE("experts get top_k copies of each token, and their weights are summed over dp / ep") {
  const RunTiming timing = run({toy_experts, "dp=8", "ep=4", "workload.algorithm=direct"});
  CHECK(timing.training->compute == near(3 * toy_work / 8));
  // 2 microbatches, 8 layers, forward and backward, dispatch and combine, top 2, 3 of 4 remote.
  CHECK(load(timing, "ep").bytes_per_gpu == near(2 * 8 * 2 * 2 * 2 * toy_activations * 3 / 4));
  CHECK(load(timing, "dp").bytes_per_gpu == near(6_B * (1e8 * 7 / 8 + 8e8 / 4 * 1 / 2)));
}

TEST_CASE("folded experts lie whole on the tensor-parallel ranks, and need no sum") {
  const Settings folded = {toy_experts, "tp=2", "dp=4", "ep=8", "workload.algorithm=direct"};
  const Result result = run_point(scenario_of(folded));
  const RunTiming& timing = result.timing.value();
  CHECK(result.warnings.at(0).code == "folded-experts");
  CHECK(timing.training->compute == near(3 * toy_work / 8));
  // 4 microbatches and 8 layers, each way; a rank has half of the tokens.
  CHECK(load(timing, "ep").bytes_per_gpu == near(4 * 8 * 2 * 2 * 2 * toy_activations / 2 * 7 / 8));
  CHECK(load(timing, "tp").bytes_per_gpu == near(4 * 8 * 2 * toy_activations));
  // No other GPU has the same expert.
  CHECK(load(timing, "dp").bytes_per_gpu == near(6_B * 1e8 / 2 * 3 / 4));

  const auto weights = [](const std::string& fold) {
    return run({"model={layers: 8, hidden: 1024, experts: 8, top_k: 2, expert_hidden: 4096}",
                "tp=2", "dp=4", "ep=4", "fold_experts=" + fold})
        .training->memory.value()
        .weights;
  };
  const Bytes experts = 2_B * 8 * 8 * 2 * 1024 * 4096;
  CHECK(weights("true") - weights("false") == near(experts / 4 - experts / 8));
  CHECK_THROWS_WITH(run({toy_experts, "tp=4", "dp=2", "ep=2", "fold_experts=true"}),
                    mentions("tp (4) does not divide ep (2)"));
}

TEST_CASE("under skew all wait for the GPU with the most popular expert") {
  // With one expert for each token, the first of four has 1 / (1 + 1/2 + 1/3 + 1/4) of them.
  const double times_the_mean = 4 * 12.0 / 25;
  const std::string model =
      "model={layers: 8, hidden: 1024, parameters: 5e8, active_parameters: 2e8, experts: 4, top_k: "
      "1}";
  const RunTiming timing =
      run({model, "dp=4", "ep=4", "expert_skew=1", "workload.algorithm=direct"});
  CHECK(timing.training->compute == near((1 + times_the_mean) * toy_work / 4, 0.005));
  // It returns the tokens of three others, and sends those of its own that go elsewhere.
  const double share = times_the_mean / 4;
  CHECK(load(timing, "ep").bytes_per_gpu ==
        near(4 * 8 * 2 * toy_activations * (3 * share + 1 - share), 0.05));
}

TEST_CASE("expert traffic hides only in passes that have a partner going the other way") {
  const auto exposed = [](const std::string& overlap, const std::string& flops) {
    return load(run({toy_experts, "dp=4", "ep=4", "workload.algorithm=direct", "overlap=" + overlap,
                     "gpu_flops=" + flops}),
                "ep")
        .exposed;
  };
  // Of four microbatches' eight passes, the first and the last are alone.
  const Duration all = exposed("false", "1TFLOP/s");
  CHECK(exposed("[ep]", "1TFLOP/s") == near(all / 4, 1e-6));
  // A pair's compute hides its traffic even where its forward pass alone could not: here the step's
  // compute equals its traffic.
  const double flops = 6 * 3e8 * 4 * 1024 / all.seconds();
  CHECK(exposed("[ep]", std::to_string(flops)) == near(all / 4, 1e-6));
  CHECK_THROWS_WITH(run({toy_experts, "dp=4", "ep=4", "overlap=[ep]", "schedule=gpipe"}),
                    mentions("gpipe has none"));
}

}  // namespace fabricsim::steps
