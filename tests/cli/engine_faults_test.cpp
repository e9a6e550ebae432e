#include <nlohmann/json.hpp>

#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace fabricsim {
namespace {

nlohmann::json runs_on_engine(const std::string& file, const std::string& engine) {
  const Finished run = run_fabricsim(
      {"run", source_path("tests/faults/" + file), "--engine", engine, "--format", "json"});
  REQUIRE(run.status == 0);
  return nlohmann::json::parse(run.out)["runs"];
}

TEST_CASE("a link that is repaired early leaves a batched run within its tolerance") {
  const nlohmann::json runs = runs_on_engine("repaired-link.yaml", "fast");
  CHECK(runs[0]["method"] == "approximate");
  // The second run's tolerance is 0.01%.
  CHECK(runs[0]["time_s"].get<double>() == near(runs[1]["time_s"].get<double>(), 0.0049));
}

TEST_CASE("the engines agree where ties or rounding could part them") {
  const std::string file = GENERATE("engines-adaptive.yaml", "engines-receipt.yaml");
  const nlohmann::json fast = runs_on_engine(file, "fast");
  const nlohmann::json stock = runs_on_engine(file, "stock");
  for (std::size_t run = 0; run < stock.size(); ++run) {
    CHECK(fast[run]["time_s"].get<double>() == near(stock[run]["time_s"].get<double>(), 1e-4));
    const bool warns = fast[run].dump().find(R"("code":"unsteady")") != std::string::npos;
    CHECK(warns == (file == "engines-receipt.yaml"));
  }
}

TEST_CASE("check refuses what run refuses, and gives the others' costs") {
  const Scratch scratch;
  const std::string file = scratch.write("s.yaml", R"(
fabric: {type: fat-tree, radix: 128}
model: {reduce_rate: 100GB/s}
workload: {collective: allreduce, algorithm: ring, size: 1GiB}
sweep: {fabric.gpus: [1024, 2048, 32768]}
)");
  const Finished check = run_fabricsim({"check", file, "--format", "json"});
  CHECK(check.status == 2);
  const nlohmann::json verdict = nlohmann::json::parse(check.out);
  CHECK(verdict["invalid"] == 0);
  CHECK(verdict["refused"] == 1);
  const Finished run = run_fabricsim({"run", file, "--shard", "2/3"});
  CHECK_THAT(run.err, mentions(verdict["errors"][0]["message"].get<std::string>()));

  // With no step skipped, twice the ranks send four times the messages.
  const nlohmann::json& costs = verdict["costs"];
  REQUIRE(costs.size() == 2);
  CHECK(costs[1]["cpu_s"].get<double>() == near(4 * costs[0]["cpu_s"].get<double>(), 0.2));
  CHECK_THAT(run_fabricsim({"check", file}).out,
             mentions("3 runs, 1 too large") && mentions("of CPU time"));
}

}  // namespace

}  // namespace fabricsim
