#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "core/files.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace fabricsim {
namespace {

const std::string suspect_cluster = R"(
node: {gpus: 2, scale_up: {type: switch, bandwidth: 100GB/s}}
fabric: {type: fat-tree, nodes: 4, radix: 4, routing: spray, link: {bandwidth: 200Gbps}}
workload: {collective: alltoall, algorithm: auto}
)";
const std::string logged_sizes = "sweep.workload.size=[1KiB, 16KiB, 256KiB, 64MiB, 256MiB, 1GiB]";
const std::string slow_nic = "[{link: node2/nic1, bandwidth: 40%}]";
const std::string slow_nvlink = "[{link: node1/gpu0/scale_up, bandwidth: 1%}]";
const std::string usual_suspects = "variants:\n  healthy: {}\n  nic: {failures: " + slow_nic +
                                   "}\n  nvlink: {failures: " + slow_nvlink + "}\n";

/// The log of the cluster with these settings, as its path.
std::string planted_log(const Scratch& scratch, const std::vector<std::string>& settings) {
  std::vector<std::string> command = {"run",      scratch.write("true.yaml", suspect_cluster),
                                      "--format", "nccl-tests",
                                      "--set",    logged_sizes};
  for (const std::string& setting : settings) command.insert(command.end(), {"--set", setting});
  const Finished run = run_fabricsim(command);
  INFO(run.err);
  REQUIRE(run.status == 0);
  return scratch.write("planted.log", run.out);
}

nlohmann::json diagnosis(const std::string& suspects, const std::vector<std::string>& planted) {
  const Scratch scratch;
  const Finished validated =
      run_fabricsim({"validate", scratch.write("suspects.yaml", suspect_cluster + suspects),
                     planted_log(scratch, planted), "--format", "json"});
  INFO(validated.err);
  REQUIRE(validated.status == 0);
  return nlohmann::json::parse(validated.out);
}

}  // namespace

TEST_CASE("validate names the fault that was planted in a log") {
  const bool nic = GENERATE(true, false);
  const nlohmann::json found = diagnosis(usual_suspects + "  cut: {failures: [{link: leaf0/up}]}\n",
                                         {"failures=" + (nic ? slow_nic : slow_nvlink)});
  const nlohmann::json& ranking = found["ranking"];
  REQUIRE(ranking.size() == 4);
  CHECK(ranking[0]["variant"] == (nic ? "nic" : "nvlink"));
  CHECK(ranking[0]["plausible"] == true);
  CHECK(ranking[1]["plausible"] == false);
  CHECK(ranking[3]["variant"] == "cut");
  CHECK(ranking[3].contains("message"));
  CHECK(found["worst_error"].get<double>() < 0.01);
  CHECK(!found.contains("warnings"));
}

TEST_CASE("validate says when the logs cannot tell faults apart, or show another") {
  // Two nodes never use the slow NIC of a third.
  const nlohmann::json unseen = diagnosis(usual_suspects, {"workload.ranks=4"});
  CHECK(unseen["warnings"][0]["code"] == "indistinct");
  CHECK_THAT(unseen["verdict"].get<std::string>(), mentions("apart: healthy; nic."));
  CHECK(diagnosis(usual_suspects, {"fabric.link.efficiency=1%"})["warnings"][0]["code"] ==
        "unexplained");
}

TEST_CASE("a failure keeps its meaning under a log of fewer nodes") {
  const std::string failures = "failures: [{link: leaf0/up, bandwidth: 10%}]\n";
  const nlohmann::json found =
      diagnosis(failures, {"workload.ranks=4", "failures=[{link: leaf0/up, bandwidth: 10%}]"});
  CHECK(found["worst_error"].get<double>() < 0.01);
  CHECK(!found.contains("ranking"));
}

TEST_CASE("a variant stands by its best seed, and seeds alone are ranked one by one") {
  const std::string seeds = "sweep: {model.seed: [1, 2, 3]}\n";
  const std::vector<std::string> planted = {"fabric.routing=ecmp", "model.seed=2"};
  const nlohmann::json ranking = diagnosis(
      seeds + "variants: {sprayed: {}, hashed: {fabric.routing: ecmp}}", planted)["ranking"];
  REQUIRE(ranking.size() == 2);
  CHECK(ranking[0]["variant"] == "hashed");
  CHECK(ranking[0]["misfit"].get<double>() < 0.001);
  CHECK(ranking[0]["label"] == "hashed");
  CHECK(ranking[0]["seeds"].size() == 3);
  CHECK(ranking[0]["seeds"][0]["misfit"] == ranking[0]["misfit"]);
  CHECK(diagnosis(seeds, planted)["ranking"].size() == 3);
}

TEST_CASE("calibrate warns of one slow NIC, whether or not the fit absorbs it") {
  const Scratch scratch;
  const std::string scenario = scratch.write("cluster.yaml", R"(
node: {preset: dgx-h100}
fabric: {type: rail-optimized, nodes: 8}
workload: {collective: allgather, algorithm: auto}
sweep: {workload.size: {from: 1KiB, to: 16GiB, factor: 4}}
)");
  const auto log = [&](const std::string& name, const std::string& setting) {
    const Finished run =
        run_fabricsim({"run", scenario, "--format", "nccl-tests", "--set", setting});
    REQUIRE(run.status == 0);
    return scratch.write(name, run.out);
  };
  const auto fit = [&](std::vector<std::string> logs) {
    logs.insert(logs.begin(), {"calibrate", scenario, "--out", scratch.path("fit.yaml")});
    const Finished fitted = run_fabricsim(logs);
    REQUIRE(fitted.status == 0);
    return fitted.out;
  };
  const std::string faulty = log("faulty.log", "failures=[{link: node5/nic3, bandwidth: 50%}]");
  const std::string two = log("two.log", "fabric.nodes=2");
  const std::string four = log("four.log", "fabric.nodes=4");
  CHECK_THAT(fit({two, four}), !mentions("warning"));
  CHECK_THAT(fit({faulty}), mentions("warning (slow-link): links.network.efficiency"));
  // A ring runs at the pace of its slowest NIC.
  CHECK_THAT(fit({two, four, faulty}),
             mentions("warning (slow-run)") && mentions("allgather on 8 x 8 GPUs took 2.0 times"));
}

TEST_CASE("the example of suspects finds a slow NIC in another place") {
  const Scratch scratch;
  const Finished run = run_fabricsim(
      {"run", "what-is-slow", "--set", "variants=null", "--set", "model.seed=1", "--set",
       "failures=[{link: node2/nic5, bandwidth: 50%}]", "--format", "nccl-tests"});
  CHECK_THAT(run_fabricsim({"validate", "what-is-slow", scratch.write("slow.log", run.out)}).out,
             mentions("slow-nic explains the logs"));
}

TEST_CASE("under a profile, each rival has a range and validate counts the logs that it holds") {
  const Scratch scratch;
  const std::string scenario = scratch.write("cluster.yaml", R"(
node: {preset: dgx-h100}
profile: dgx-h100
fabric: {type: rail-optimized, nodes: 2}
workload: {collective: allgather, algorithm: auto}
sweep: {workload.size: [1KiB, 4GiB]}
)");
  CHECK_THAT(run_fabricsim({"run", scenario, "--set", "sweep.workload.algorithm=[auto, ring]"}).out,
             mentions("range: meant to hold") && !mentions("other-costs") &&
                 !mentions("ring: ring") && mentions("auto: ring (simple)"));
  // A NIC at a tenth of its rate hardly delays 1 KiB, and makes 4 GiB take ten times as long.
  const Finished slow = run_fabricsim({"run", scenario, "--format", "nccl-tests", "--set",
                                       "failures=[{link: node1/nic0, bandwidth: 10%}]"});
  const nlohmann::json compared = nlohmann::json::parse(
      run_fabricsim({"validate", scenario, scratch.write("slow.log", slow.out), "--format", "json"})
          .out)["cases"][0];
  CHECK(compared["coverage"] == 0.5);
  CHECK(compared["p90_error"].get<double>() == Approx(0.9).margin(0.01));
  const nlohmann::json& large = compared["points"][1];
  CHECK(large["range"][0] < large["predicted"]);
  CHECK(large["predicted"] < large["range"][1]);
}

TEST_CASE("--measured says when a log matches no run, and spares its logs") {
  const Scratch scratch;
  const std::string log = planted_log(scratch, {});
  const auto run_with = [&](std::vector<std::string> more) {
    more.insert(more.begin(), {"run", scratch.path("true.yaml"), "--set", "workload.size=1GiB",
                               "--measured", log});
    return run_fabricsim(more);
  };
  const std::string page = scratch.path("page.html");
  CHECK_THAT(run_with({"--report", page}).err, !mentions("not drawn"));
  const std::string other =
      GENERATE("workload.collective=allreduce", "fabric.nodes=2", "workload.size=2GiB");
  CHECK_THAT(run_with({"--report", page, "--set", other}).err,
             mentions("alltoall on 4 x 2 GPUs is not drawn"));
  CHECK_THAT(read_file(page, 10_MiB), mentions("Warning unmatched"));
  CHECK_THAT(run_with({"--report", page, "--set", "node.gpus=1", "--set", "fabric.nodes=8"}).err,
             mentions("not drawn"));
  CHECK(run_with({}).status == 2);
  CHECK(run_with({"--report", log}).status == 2);
}

}  // namespace fabricsim
