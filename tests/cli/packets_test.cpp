#include <string>

#include <nlohmann/json.hpp>

#include "core/files.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace fabricsim {
namespace {

/// Two flows into one NIC, and a later one from a rank to itself.
std::string write_flows_scenario(const Scratch& scratch) {
  scratch.write("flows.csv", "src,dst,bytes,start_us\n1,0,4194304,0\n2,0,8388608,0\n3,3,9,7\n");
  return scratch.write("s.yaml",
                       "fabric: {type: fat-tree, gpus: 4, transport: infiniband}\n"
                       "workload: {flows: flows.csv}\n");
}

}  // namespace

TEST_CASE("every engine gives each listed flow its start and end") {
  const Scratch scratch;
  const std::string engine = GENERATE("fast", "stock", "packet");
  const Finished done =
      run_fabricsim({"run", write_flows_scenario(scratch), "--engine", engine, "--format", "json"});
  const nlohmann::json run = nlohmann::json::parse(done.out)["runs"][0];
  const auto end_of = [&](int flow) { return Duration(run["flows"][flow]["end_s"].get<double>()); };
  const Duration packet = (4_KiB + 26_B) / 400_Gbps;
  CHECK(end_of(0) == near(1_us + 2048 * packet, 1e-3));
  CHECK(end_of(1) == near(1_us + 3072 * packet, 1e-3));
  CHECK(end_of(2) == near(7_us));
  CHECK(run["flows"][2]["start_s"] == run["flows"][2]["end_s"]);
  CHECK(run.contains("packets") == (engine == "packet"));
}

TEST_CASE("a packet run's counts reach the table, the CSV, the trace and the store") {
  const Scratch scratch;
  const auto run = [&](const std::string& format) {
    return run_fabricsim({"run", write_flows_scenario(scratch), "--engine", "packet", "--format",
                          format, "--out", scratch.path("out"), "--trace", scratch.path("t.json")});
  };
  const std::string first = run("json").out;
  CHECK(nlohmann::json::parse(first)["runs"][0]["packets"]["sent"] == 3072);
  CHECK(run("json").out == first);
  CHECK_THAT(run("table").out, mentions("3,072 data packets") && mentions("deepest queue"));
  CHECK_THAT(run("csv").out, mentions("packets_sent") && mentions(",3072,"));
  CHECK_THAT(read_file(scratch.path("t.json"), 1_MiB),
             mentions("host deepest queue") && mentions("host paused"));
}

TEST_CASE("a flow to a rank that the job lacks is refused with its line") {
  const Scratch scratch;
  const Finished done =
      run_fabricsim({"run", write_flows_scenario(scratch), "--set", "fabric.gpus=3"});
  CHECK(done.status == 2);
  CHECK_THAT(done.err, mentions("flows.csv:4: there is no rank 3"));
}

}  // namespace fabricsim
