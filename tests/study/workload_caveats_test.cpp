#include <algorithm>
#include <string>

#include "fabrics/build.hpp"
#include "tests/study/workload_runs.hpp"
#include "tests/support/program.hpp"

namespace fabricsim::workload_runs {
namespace {

/// Empty if there is none.
std::string message_of(const Warnings& warnings, const std::string& code) {
  const auto found = std::ranges::find(warnings, code, &Warning::code);
  return found == warnings.end() ? "" : found->message;
}

/// Plans without running.
std::string idle_warning(const std::string& yaml, const Settings& settings = {}) {
  const Scenario scenario =
      read_scenario(Study::parse(yaml, "test.yaml", settings).point(0).root());
  return message_of(
      plan_jobs(scenario.workload, *build_fabric(scenario.fabric), scenario.model).at(0).warnings,
      "idle-gpus");
}

TEST_CASE("a ring of 8 bytes is limited by latency, not by an idle link") {
  const std::string yaml = R"(
profile: dgx-h100
node: {preset: dgx-h100}
fabric: {type: rail-optimized, nodes: 32, routing: spray}
workload: {collective: allreduce, algorithm: ring, size: 8}
)";
  const std::string setting =
      GENERATE("model.sync=rank", "model.sync=receipt", "workload.channels=1", "fabric.nodes=13",
               "workload.algorithm=tree", "workload.algorithm=swing");
  CAPTURE(setting);
  CHECK(timing_of(yaml, {setting}).limited_by == Limit::latency);
}

TEST_CASE("one slow path in a long ring is found, wherever it lies") {
  // Only the two messages between the nodes have any latency, and no sample of 13 has either.
  const RunTiming timing = timing_of(R"(
node: {gpus: 72, nics: {count: 1}, scale_up: {type: switch, bandwidth: 900GB/s, latency: 0}}
fabric: {type: fat-tree, nodes: 2, link: {latency: 5us}}
workload: {collective: allreduce, size: 1KiB}
)");
  CHECK(timing.time == near(2 * 143 * 10_us, 0.01));
  CHECK(timing.limited_by == Limit::latency);
}

TEST_CASE("an idle link is not blamed where compute and latency share the time") {
  // 14 us of latency, 12 of compute and 4.6 of draining.
  const std::string ring =
      one_switch + "workload: {ops: [{collective: allreduce, size: 128KiB, compute: 12us}]}";
  CHECK(timing_of(ring).limited_by == Limit::latency);
  CHECK(timing_of(one_switch + "workload: {collective: allreduce, size: 64MiB}",
                  {"model.reduce_rate=1GB/s"})
            .limited_by == Limit::compute);
}

TEST_CASE("a training layout that cannot fill the fabric names the GPUs left idle") {
  // 5 replicas of 24 GPUs would fit, but only 4 divide the batch.
  const std::string yaml = R"(
node: {preset: dgx-h100}
fabric: {type: rail-optimized, nodes: 16, radix: 32}
workload: {training: {model: gpt3-175b, tp: 8, pp: 3, global_batch: 64, gpu_flops: 500TFLOP/s}}
)";
  CHECK_THAT(idle_warning(yaml), mentions("32 of 128 GPUs (gpu96 to gpu127)") && mentions("dp 4"));
  CHECK_THAT(idle_warning(yaml, {"workload.placement=[9, 1, 2, 3, 7]"}),
             mentions("16 of 40 GPUs (gpu24 to gpu31, gpu56 to gpu63)"));
  CHECK(idle_warning(yaml, {"workload.training.pp=4"}).empty());
  CHECK(idle_warning(yaml, {"workload.training.dp=4"}).empty());
}

TEST_CASE("fewer experts than GPUs names those that hold none") {
  // 256 experts spread evenly over 320 GPUs skip every fifth.
  const std::string yaml = R"(
node: {preset: h800}
fabric: {type: rail-optimized, gpus: 320, routing: spray}
workload:
  collective: moe
  algorithm: direct
  moe: {experts: 256, top_k: 8, tokens: 128, hidden: 7168, dispatch_bytes: 1.03125, balanced: true}
)";
  CHECK_THAT(idle_warning(yaml),
             mentions("64 of 320 GPUs (gpu4, gpu9, ") && mentions("and 56 more"));
  CHECK(idle_warning(yaml, {"workload.groups={size: 64}"}).empty());
  const Result result = result_of(one_switch +
                                  "workload: {collective: moe, groups: {size: 4}, moe: {experts: "
                                  "2, top_k: 1, tokens: 8, hidden: 64}}");
  CHECK_THAT(message_of(result.warnings, "idle-gpus"), mentions("(gpu1, gpu3, gpu5, gpu7)"));
}

TEST_CASE("a collective that gives members nothing to send names them") {
  CHECK_THAT(idle_warning(one_switch + "workload: {collective: sendrecv, size: 1MiB, shift: 8}"),
             mentions("8 of 8 GPUs (gpu0 to gpu7)"));
  CHECK_THAT(idle_warning(swing_torus, {"workload.members=0-8", "workload.groups={axis: 1}"}),
             mentions("1 of 9 GPUs (gpu8)"));
  const Scratch scratch;
  const std::string matrix = scratch.write("m.csv", "0,5,0,0\n0,0,0,0\n0,0,7,0\n5,0,0,0\n");
  CHECK_THAT(idle_warning(one_switch + "workload: {collective: alltoall, members: 4-7}",
                          {"workload.matrix=" + matrix}),
             mentions("1 of 4 GPUs (gpu6)"));
  CHECK(idle_warning(one_switch + "workload: {collective: allreduce, size: 1, members: 4-7}")
            .empty());
}

}  // namespace
}  // namespace fabricsim::workload_runs
