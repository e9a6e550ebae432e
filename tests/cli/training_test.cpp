#include <fstream>
#include <map>

#include <nlohmann/json.hpp>

#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace fabricsim {
namespace {

constexpr const char* small_training_job = R"(
node: {preset: dgx-h100}
fabric: {type: rail-optimized, gpus: 128}
workload:
  training: {model: {layers: 4, hidden: 4096}, tp: 8, pp: 2, dp: 2, sequence: 2048,
             global_batch: 8, gpu_flops: 400TFLOP/s}
reliability: {node_mtbf: 400h, job_length: 168h, checkpoint: 1min, restart: 5min}
)";

}  // namespace

TEST_CASE("calibrate --step fits the GPU to a step, and keeps the scenario's profile") {
  const Scratch scratch;
  const std::string file = scratch.write("job.yaml", small_training_job);
  const std::string profile = scratch.path("site.yaml");
  const auto with = [&](std::vector<std::string> words, const std::string& named) {
    words.insert(words.end(),
                 {file, "--set", "workload.training.gpu_flops=null", "--set", "profile=" + named});
    return run_fabricsim(words);
  };
  const auto run_with = [&](const std::string& named) {
    return nlohmann::json::parse(with({"run", "--format=json"}, named).out)["runs"][0];
  };
  const double step = GENERATE(0.9, 1.5) * run_with("dgx-h100")["time_s"].get<double>();
  REQUIRE(with({"calibrate", "--out", profile, "--step", std::to_string(step) + "s"}, "dgx-h100")
              .status == 0);
  const nlohmann::json fitted = run_with(profile);
  CHECK(fitted["time_s"].get<double>() == near(step, 0.001));
  CHECK(fitted["costs"] == "library");
  CHECK_THAT(run_with("dgx-h100").dump(), mentions("unfitted-compute"));
  CHECK_THAT(fitted.dump(), !mentions("unfitted-compute"));

  CHECK_THAT(with({"calibrate", "--out", profile, "--step", "1us"}, profile).err,
             mentions("less than the scenario allows"));
  CHECK_THAT(run_fabricsim({"calibrate", file, "--out", profile, "--step", "1s"}).err,
             mentions("without gpu_flops"));
  CHECK(run_with(profile) == fitted);

  // An H100's multiplies are planned at 0.71 of its peak, so none can be twice as fast.
  const std::string half =
      std::to_string(run_with("dgx-h100")["training"]["compute_s"].get<double>() / 2);
  CHECK(with({"calibrate", "--out", profile, "--step", half + "s"}, "dgx-h100").status == 2);
  REQUIRE(with({"calibrate", "--out", profile, "--step", "1s"}, "dgx-h100").status == 0);
  CHECK_THAT(run_with(profile).dump(), mentions("implausible-fit"));
}

TEST_CASE("run reports a training step, and the same from its stored result") {
  const Scratch scratch;
  const std::string file = scratch.write("job.yaml", small_training_job);
  const std::vector<std::string> command = {"run", file, "--format=json", "--out",
                                            scratch.path("out")};
  const Finished first = run_fabricsim(command);
  REQUIRE(first.status == 0);
  const nlohmann::json run = nlohmann::json::parse(first.out)["runs"][0];
  CHECK(run["ranks"] == 32);
  CHECK(run["training"]["compute_s"].get<double>() ==
        near(6 * (12.0 * 4 * 4096 * 4096) * 8 * 2048 / 32 / 400e12));
  CHECK(run["training"]["bytes_per_gpu"]["pp"].get<double>() == near(4 * 2.0 * 2048 * 4096 / 8));
  CHECK(run["training"]["exposed_s"]["tp"] > 0);
  CHECK(run["reliability"]["expected_interruptions"].get<double>() == near(4 * 168.0 / 400));
  CHECK(run_fabricsim(command).out == first.out);

  const std::string table = run_fabricsim({"run", file}).out;
  CHECK_THAT(table, mentions("pipeline bubble"));
  CHECK_THAT(table, mentions("fail independently"));
}

TEST_CASE("the trace of a step has each stage's passes, its memory and the MFU") {
  const Scratch scratch;
  const Finished done = run_fabricsim({"run", scratch.write("job.yaml", small_training_job),
                                       "--format=json", "--trace", scratch.path("trace.json")});
  const nlohmann::json step = nlohmann::json::parse(done.out)["runs"][0]["training"];
  const nlohmann::json trace = nlohmann::json::parse(std::ifstream(scratch.path("trace.json")));
  CHECK(trace["otherData"]["mfu"] == step["mfu"]);
  CHECK(trace["otherData"]["memory_bytes"] == step["memory_bytes"]);
  CHECK_THAT(trace.dump(), mentions("stage 1, peak"));
  std::map<int, double> busy_us;
  for (const nlohmann::json& event : trace["traceEvents"]) {
    if (event.value("cat", "") == "pass") busy_us[event["tid"]] += event["dur"].get<double>();
  }
  // Each stage's compute, and 4 microbatches x 2 layers x 4 all-reduces of 14 steps in its node.
  const double least_us =
      1e6 * (step["compute_s"].get<double>() + 32 * 14 * (1e-6 + 2.0 * 2048 * 4096 / 8 / 450e9));
  REQUIRE(busy_us.size() == 2);
  for (const auto& [thread, busy] : busy_us) CHECK(busy == near(least_us, 0.02));
}

TEST_CASE("scale prints a curve for each point of a sweep") {
  const Scratch scratch;
  const std::string file = scratch.write(
      "job.yaml", std::string(small_training_job) + "sweep: {workload.training.pp: [1, 2]}\n");
  const Finished done = run_fabricsim({"scale", file, "--target", "95%", "--format", "json"});
  REQUIRE(done.status == 0);
  const nlohmann::json curves = nlohmann::json::parse(done.out)["curves"];
  REQUIRE(curves.size() == 2);
  // The bubble alone takes efficiency from 1 to (1 + 1/8) / (1 + 1/4).
  CHECK(curves[1]["knee_gpus"] == 16);
  CHECK(curves[1]["constraint"] == "failures");
  CHECK(curves[1]["points"].back()["gpus"] == 128);
  CHECK_THAT(run_fabricsim({"scale", file}).out, mentions("Failures come first"));
}

TEST_CASE("scale refuses a bad target, and a workload that is not a training step") {
  const Finished target = run_fabricsim({"scale", "gpt3-scaling", "--target", "70"});
  CHECK(target.status == 2);
  CHECK_THAT(target.err, mentions("such as 80%"));
  const Finished collective = run_fabricsim({"scale", "moe-rail-only"});
  CHECK(collective.status == 2);
  CHECK_THAT(collective.err, mentions("scale needs workload.training"));
}

}  // namespace fabricsim
