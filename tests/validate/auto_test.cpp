#include "study/run/run_point.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"
#include "tests/validate/synthetic.hpp"

namespace fabricsim {
namespace {

Result run_auto(std::vector<std::string> settings) {
  settings.insert(settings.begin(),
                  "workload={collective: allreduce, algorithm: auto, size: 16GiB}");
  const Study study = Study::parse(synthetic::nominal_cluster, "test.yaml", settings);
  return run_point(read_scenario(study.point(0).root()));
}

Duration auto_time(const std::vector<std::string>& settings) {
  return run_auto(settings).timing.value().time;
}

std::string auto_choice(const std::vector<std::string>& settings) {
  const Subject subject = run_auto(settings).subject.value();
  return subject.algorithm + " " + subject.protocol;
}

TEST_CASE("auto takes a tree for latency and a ring for bandwidth") {
  CHECK(auto_choice({"fabric.nodes=16", "workload.size=8"}) == "tree ll");
  CHECK(auto_choice({"fabric.nodes=16"}) == "ring simple");
  CHECK(auto_choice({"workload.collective=alltoall"}) == "pxn simple");
  CHECK(auto_choice({"workload.collective=alltoall", "node.nics.count=2", "workload.size=1KiB"}) ==
        "direct simple");
}

TEST_CASE("a large ring runs at the rate of the NICs in use") {
  const Bytes sent = 2 * 63 * 16_GiB / 64;
  CHECK(auto_time({"fabric.nodes=16"}) == near(sent / (4 * 400_Gbps), 0.01));
  CHECK(auto_time({"fabric.nodes=32", "workload.gpus_per_node=2"}) ==
        near(sent / (2 * 400_Gbps), 0.01));
  CHECK(auto_time({"fabric.nodes=16", "failures=[{link: node3/nic1/port0, bandwidth: 50%}]"}) ==
        near(sent / (2 * 400_Gbps), 0.01));
}

TEST_CASE("a small tree pays its launch and each hop up and down") {
  // Two links of 500 ns, and 1.7 us for LL, on each of three levels.
  CHECK(auto_time({"fabric.nodes=8", "workload.gpus_per_node=1", "workload.size=8"}) ==
        near(6600_ns + 2 * 3 * 2700_ns, 0.01));
}

TEST_CASE("between two nodes a tree sends the buffer once each way") {
  CHECK(auto_choice({}) == "tree simple");
  CHECK(auto_time({}) == near(16_GiB / (0.92 * 4 * 400_Gbps), 0.01));
}

TEST_CASE("NVLS is used only where the profile shows it") {
  const Scratch scratch;
  const std::string profile = "profile=" + scratch.write("p.yaml", "library: {nvls: true}");
  CHECK(auto_choice({"fabric.nodes=1", "node.gpus=8"}) == "ring simple");
  CHECK(auto_choice({"fabric.nodes=1", "node.gpus=8", profile}) == "nvls simple");
  // A GPU sends seven eighths of the buffer to be reduced, and one to be multicast.
  CHECK(auto_time({"fabric.nodes=1", "node.gpus=8", profile}) ==
        near(16_GiB / (0.74 * 450_GBps), 0.01));
}

TEST_CASE("the closed form that fits use is within 5% of the simulation") {
  const Scratch scratch;
  const std::string profile = "profile=" + scratch.write("p.yaml", R"(
links: {scale_up: {efficiency: 0.8}, network: {latency: 4us, efficiency: 0.7}}
algorithms: {alltoall: {efficiency: {network: 0.5}}}
library: {nvls: true})");
  const std::string hardware =
      GENERATE("node.scale_up.type=switch", "node.scale_up.type=mesh", "node.nics.count=2",
               "fabric={type: fat-tree, nodes: 6, radix: 16}");
  const std::uint32_t gpus = GENERATE(1U, 4U);
  // A fit varies the links without surveying them again.
  Testbed nominal = synthetic::testbed({hardware});
  Testbed fitted = synthetic::testbed({hardware, profile});
  for (std::size_t index = 0; index < benchmarked_collectives.size(); ++index) {
    for (const Bytes size : {1_KiB, 256_KiB, 4_MiB, 64_MiB, 1_GiB}) {
      const Measurement log{
          .collective = static_cast<Collective>(index), .hosts = 6, .gpus_per_host = gpus};
      CAPTURE(hardware, gpus, log.subject(), size);
      NcclGroup& group = nominal.group(log);
      const std::array choice{group.choose(fitted.profile(), size)};
      CHECK(group.fastest(choice, fitted.profile().costs, size).second ==
            near(fitted.predict(log, size, fitted.profile()).time, 0.05));
    }
  }
}

TEST_CASE("validate predicts what run does") {
  Testbed testbed = synthetic::testbed();
  const Measurement log{.collective = Collective::allreduce, .hosts = 6, .gpus_per_host = 4};
  CHECK(testbed.predict(log, 4_MiB, testbed.profile()).time ==
        auto_time({"fabric.nodes=6", "workload.size=4MiB"}));
}

TEST_CASE("auto refuses what NCCL does not do") {
  CHECK_THROWS_WITH(run_auto({"node=null", "fabric={type: torus, dims: [4, 4]}"}),
                    mentions("torus"));
}

TEST_CASE("a profile's links apply to every algorithm, unless the scenario overrides them") {
  const Scratch scratch;
  const std::string profile =
      "profile=" + scratch.write("p.yaml", "links: {network: {latency: 5us, efficiency: 50%}}");
  const std::string scenario = R"(
fabric: {type: fat-tree, nodes: 2, link: {bandwidth: 400Gbps, latency: 1us}}
workload: {collective: sendrecv, size: 1MiB})";
  const auto time = [&](const std::vector<std::string>& settings) {
    const Study study = Study::parse(scenario, "test.yaml", settings);
    return run_point(read_scenario(study.point(0).root())).timing.value().time;
  };
  CHECK(time({profile}) == near(10_us + 1_MiB / 200_Gbps));
  CHECK(time({profile, "fabric.link.bandwidth=800Gbps"}) == near(10_us + 1_MiB / 400_Gbps));
  CHECK(time({profile, "fabric.link.efficiency=25%"}) == near(10_us + 1_MiB / 100_Gbps));
  CHECK(time({profile, "fabric.link.latency=2us"}) == near(4_us + 1_MiB / 200_Gbps));
}

TEST_CASE("a prediction lists the tiers that it used and the profile never measured") {
  const Scratch scratch;
  const std::string profile =
      "profile=" + scratch.write("p.yaml", "measured_tiers: [scale_up, host]");
  CHECK(run_auto({profile}).timing.value().unfitted.empty());
  CHECK(run_auto({profile, "fabric.nodes=128"}).timing.value().unfitted ==
        std::vector<std::string>{"leaf_spine"});
}

TEST_CASE("a faulty profile is refused with its line") {
  const Scratch scratch;
  const auto run_with = [&](std::string_view text) {
    return run_auto({"profile=" + scratch.write("p.yaml", text)});
  };
  CHECK_THROWS_WITH(run_with("links:\n  network:\n    efficency: 1"),
                    mentions("p.yaml:3") && mentions("efficiency"));
  CHECK_THROWS_WITH(run_with("links: {network: {efficiency: 0}}"), mentions("above zero"));
  CHECK_THROWS_WITH(run_with("version: 2"), mentions("version 1"));
}

}  // namespace
}  // namespace fabricsim
