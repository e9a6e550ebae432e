#include <filesystem>
#include <map>

#include <nlohmann/json.hpp>

#include "core/files.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace fabricsim {
namespace {

constexpr std::string_view traced_ring = R"(
fabric: {type: fat-tree, gpus: 8, link: {bandwidth: 50GB/s, latency: 500ns}}
workload: {collective: allreduce, algorithm: ring, size: 8MB}
)";

nlohmann::json trace_of(const Scratch& scratch, std::vector<std::string> arguments = {}) {
  const std::string path = scratch.path("trace.json");
  arguments.insert(arguments.begin(),
                   {"run", scratch.write("ring.yaml", traced_ring), "--trace", path});
  const Finished run = run_fabricsim(arguments);
  INFO(run.err);
  REQUIRE(run.status == 0);
  return nlohmann::json::parse(read_file(path, 32_MiB));
}

/// The area under a tier's counter.
Bytes bytes_counted(const nlohmann::json& trace, const std::string& tier) {
  Bytes total;
  Duration since;
  Bandwidth rate;
  for (const nlohmann::json& event : trace["traceEvents"]) {
    if (event["ph"] != "C" || event["name"] != tier + " load") continue;
    const Duration date = 1_us * event["ts"].get<double>();
    total += rate * (date - since);
    since = date;
    rate = 1_GBps * event["args"]["GB/s"].get<double>();
  }
  return total;
}

}  // namespace

TEST_CASE("a replay shows its streams, and is stored until its trace changes") {
  const Scratch scratch;
  std::string profile = read_file(source_path("scenarios/data/ddp-step.json"), 1_MiB);
  const std::string path = scratch.write("rank0.json", profile);
  const std::vector<std::string> arguments = {"--set", "workload={trace: " + path + "}", "--out",
                                              scratch.path("out")};
  const auto end_of = [&](const std::string& kernel) {
    std::map<int, double> ends;  // By process: as predicted, then as recorded
    const nlohmann::json trace = trace_of(scratch, arguments);
    for (const nlohmann::json& event : trace["traceEvents"]) {
      if (event["name"] == kernel)
        ends[event["pid"]] = event["ts"].get<double>() + event["dur"].get<double>();
    }
    REQUIRE(ends.size() == 2);
    return std::pair(ends.begin()->second, ends.rbegin()->second);
  };
  // An all-reduce takes 14 steps of 1 us and 62.5 MB at 50 GB/s, so each queues behind the last.
  const auto [predicted, recorded] = end_of("optimizer");
  CHECK(predicted == near(45'510 + 4 * 14 * 1251.0 + 6000, 1e-4));
  CHECK(recorded == near(100'010.0));

  const auto stored_runs = [&] {
    return std::distance(std::filesystem::directory_iterator(scratch.path("out/runs")), {});
  };
  end_of("optimizer");
  CHECK(stored_runs() == 1);
  scratch.write("rank0.json", profile.replace(profile.find("forward"), 7, "onwards"));
  end_of("onwards");
  CHECK(stored_runs() == 2);
  CHECK_THAT(run_fabricsim({"run", scratch.path("ring.yaml"), "--set",
                            "workload={trace: " + scratch.path("rank0") + "}", "--trace", path})
                 .err,
             mentions("--trace"));
  CHECK(read_file(path, 1_MiB) == profile);
  std::filesystem::remove(path);
  CHECK(run_fabricsim({"report", scratch.path("out"), "--out", scratch.path("page.html")}).status ==
        0);
}

TEST_CASE("a ring's trace shows each rank's messages and each tier's load") {
  const Scratch scratch;
  const nlohmann::json trace = trace_of(scratch, {"--engine", GENERATE("fast", "stock")});
  std::map<int, int> sends;
  for (const nlohmann::json& event : trace["traceEvents"]) {
    if (event.value("cat", "") != "message") continue;
    // Each of the 14 steps waits 1 us and sends 1 MB at 50 GB/s.
    const int source = event["args"]["src"];
    CHECK(event["ts"].get<double>() == near(21.0 * sends[source]++));
    CHECK(event["dur"].get<double>() == near(21.0));
    CHECK(event["args"]["dst"] == (source + 1) % 8);
  }
  for (int rank = 0; rank < 8; ++rank) CHECK(sends[rank] == 14);
  CHECK(bytes_counted(trace, "host") == near(8 * 14 * 2 * Bytes(1e6), 1e-5));
}

TEST_CASE("slices on one thread never overlap, which Perfetto requires") {
  const Scratch scratch;
  const nlohmann::json trace =
      trace_of(scratch, {"--set", "workload={collective: alltoall, size: 1MiB}"});
  std::map<int, std::int64_t> free_from_ns;
  for (const nlohmann::json& event : trace["traceEvents"]) {
    if (event["ph"] != "X") continue;
    const std::int64_t start = std::llround(1000 * event["ts"].get<double>());
    CHECK(start >= free_from_ns[event["tid"]]);
    free_from_ns[event["tid"]] = start + std::llround(1000 * event["dur"].get<double>());
  }
  CHECK(free_from_ns.size() == 1 + 8 * 7);
}

TEST_CASE("the trace of 33 million messages is small, and still counts all their bytes") {
  const Scratch scratch;
  const nlohmann::json trace =
      trace_of(scratch, {"--set", "fabric.gpus=4096", "--set", "fabric.routing=spray"});
  CHECK(bytes_counted(trace, "host") == near(2 * 4095 * 2 * Bytes(8e6), 1e-4));
}

TEST_CASE("a stored result does not stand in for its trace") {
  const Scratch scratch;
  const nlohmann::json first = trace_of(scratch, {"--out", scratch.path("results")});
  std::filesystem::remove(scratch.path("trace.json"));
  CHECK(trace_of(scratch, {"--out", scratch.path("results")}) == first);
}

TEST_CASE("--trace and --report refuse what they cannot do before anything runs") {
  const Scratch scratch;
  const std::string ring = scratch.write("ring.yaml", traced_ring);
  const std::string sweep =
      scratch.write("sweep.yaml", std::string(traced_ring) + "sweep: {workload.size: [1MB, 2MB]}");
  const auto refusal = [](const std::vector<std::string>& arguments) {
    const Finished run = run_fabricsim(arguments);
    CHECK(run.status == 2);
    CHECK(run.out.empty());
    return run.err;
  };
  CHECK_THAT(refusal({"run", sweep, "--trace", scratch.path("t.json")}),
             mentions("--set 'workload.size=1MB'"));
  CHECK_THAT(refusal({"run", ring, "--report", scratch.path("absent/page.html")}),
             mentions("does not exist"));
  CHECK_THAT(refusal({"run", ring, "--report", ring}), mentions("is one of the inputs"));
  CHECK_THAT(refusal({"report", ring, "--out", scratch.path("page.html")}),
             mentions("is neither a folder"));
  CHECK(read_file(ring, 1_MiB) == traced_ring);
}

}  // namespace fabricsim
