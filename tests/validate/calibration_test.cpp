#include "validate/calibration.hpp"

#include "hwprobe/results.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"
#include "tests/validate/synthetic.hpp"

namespace fabricsim {
namespace {

constexpr double recovered = 0.05;

Profile planted_profile() {
  Profile planted = synthetic::testbed().profile();
  planted.costs.links = {{1_us, 0.8}, {3_us, 0.7}};
  planted.costs.protocols[0].launch = 10_us;
  planted.costs.alltoall_efficiency.network = 0.6;
  return planted;
}

std::vector<Measurement> planted_logs(const Profile& planted) {
  Testbed truth = synthetic::testbed();
  std::vector<Measurement> tables;
  for (const Collective collective :
       {Collective::allreduce, Collective::allgather, Collective::alltoall}) {
    for (const auto& [hosts, gpus] : {std::pair(1U, 4U), {2U, 1U}, {2U, 4U}}) {
      const Measurement shape{.collective = collective, .hosts = hosts, .gpus_per_host = gpus};
      tables.push_back(synthetic::table(
          shape, [&](Bytes size) { return truth.predict(shape, size, planted).time; },
          tables.size()));
    }
  }
  return tables;
}

TEST_CASE("costs planted in noisy logs with outliers are recovered, saved and carried to scale") {
  const Profile planted = planted_profile();
  std::vector<Measurement> tables = planted_logs(planted);
  for (Measurement& table : tables) {
    table.samples[3].time = 20 * table.samples[3].time;
    table.samples[28].time = 3 * table.samples[28].time;
  }
  Testbed nominal = synthetic::testbed();
  const Calibration calibration = calibrate(nominal, tables);
  const std::string text = profile_text(
      calibration, std::array{compare(nominal, tables[0], calibration.profile, false)});
  const Scratch scratch;
  Testbed fitted = synthetic::testbed({"profile=" + scratch.write("site.yaml", text)});

  const Costs& costs = fitted.profile().costs;
  CHECK(costs.links.scale_up.efficiency == near(0.8, recovered));
  CHECK(costs.links.network.efficiency == near(0.7, recovered));
  CHECK(costs.links.scale_up.latency == near(1_us, recovered));
  CHECK(costs.links.network.latency == near(3_us, recovered));
  CHECK(costs.of(Protocol::ll).launch == near(10_us, recovered));
  CHECK(costs.alltoall_efficiency.network == near(0.6, recovered));
  CHECK(fitted.profile().library == planted.library);
  CHECK(calibration.warnings.empty());

  // No log has a sendrecv.
  CHECK(costs.sendrecv_efficiency.network == 1);
  CHECK_THAT(text.substr(text.find("undetermined:")),
             mentions("algorithms.sendrecv.efficiency.network: 1"));

  const Measurement large{.collective = Collective::allreduce, .hosts = 128, .gpus_per_host = 4};
  for (const Bytes size : {8_B, 8_GiB}) {
    CHECK(fitted.predict(large, size, fitted.profile()).time ==
          near(nominal.predict(large, size, planted).time, recovered));
  }
}

TEST_CASE("logs of the scenario's own ring give back its links") {
  const Measurement shape{.collective = Collective::allreduce, .hosts = 8, .gpus_per_host = 1};
  const auto ring = [](Bytes size) { return 2 * 7 * (2 * 2_us + size / 8 / (0.75 * 400_Gbps)); };
  Testbed nominal = synthetic::testbed({"workload.algorithm=ring"});
  const Calibration calibration = calibrate(nominal, {synthetic::table(shape, ring)});
  CHECK_FALSE(calibration.library_fitted);
  CHECK(calibration.profile.costs.links.network.latency == near(2_us, recovered));
  CHECK(calibration.profile.costs.links.network.efficiency == near(0.75, recovered));
  CHECK(calibration.profile.measured_tiers == std::vector<std::string>{"host"});
}

TEST_CASE("a named algorithm that would take minutes to fit is passed over with a warning") {
  const Measurement large{.collective = Collective::allreduce,
                          .hosts = 64,
                          .gpus_per_host = 4,
                          .samples = {{8_GiB, 100_ms}}};
  Testbed nominal = synthetic::testbed({"workload.algorithm=tree"});
  const Calibration calibration = calibrate(nominal, {large});
  CHECK(calibration.library_fitted);
  CHECK_THAT(calibration.warnings.at(0).message, mentions("too large to fit tree"));
}

TEST_CASE("links planted in the probes' output are recovered") {
  Random random(1);
  const auto timing = [&](Duration time) {
    const Duration median = synthetic::noisy(time, random);
    return ProbeTiming{median, median, median, 5, 10};
  };
  MeasuredTransfer copy{.transfer = {.peers = {1}},
                        .link = LinkClass::direct,
                        .peer_access = true,
                        .verified = true,
                        .held = true};
  NetSeries series{.nics = {"nic0"}};
  for (Bytes size = 8_B; size <= 1_GiB; size = 2 * size) {
    copy.samples.push_back({size, timing(2 * 4_us + size / (0.8 * 450_GBps))});
    const Duration drain = size / (0.9 * 400_Gbps);
    series.samples.push_back({size, timing(2 * 7_us + drain),
                              timing((2 * 14_us + drain + 63 * std::max(1_us, drain)) / 64)});
  }
  const PeerResult peer{.runtime = "hip", .gpus = {{"a"}, {"b"}}, .transfers = {copy}};
  const NetResult net{.provider = "efa", .memory = "hip", .window = 64, .series = {series}};
  std::vector<Measurement> tables = read_measurements(to_json_text(net), "net.json", {}).tables;
  tables.push_back(read_measurements(to_json_text(peer), "peer.json", {}).tables.at(0));

  Testbed nominal = synthetic::testbed();
  const auto [scale_up, network] = calibrate(nominal, tables).profile.costs.links;
  CHECK(scale_up.latency == near(4_us, recovered));
  CHECK(scale_up.efficiency == near(0.8, recovered));
  CHECK(network.latency == near(7_us, recovered));
  CHECK(network.efficiency == near(0.9, recovered));
  CHECK(network.per_message == near(1_us, recovered));
}

TEST_CASE(
    "with both kinds of benchmark, the link takes the better figure and the library the rest") {
  const Measurement pair{.timed = Timed::message, .hosts = 2};
  const Measurement gather{.collective = Collective::allgather, .hosts = 2};
  Testbed nominal = synthetic::testbed();
  const Profile planted = planted_profile();
  const Costs costs =
      calibrate(
          nominal,
          {synthetic::table(pair, [](Bytes size) { return 2_us + size / (0.95 * 400_Gbps); }),
           synthetic::table(
               gather, [&](Bytes size) { return nominal.predict(gather, size, planted).time; })})
          .profile.costs;
  CHECK(costs.links.network.efficiency == near(0.95, recovered));
  CHECK(costs.links.network.latency == near(1_us, recovered));
  CHECK(costs.of(Protocol::simple).hop.network.efficiency == near(0.7 / 0.95, recovered));
}

TEST_CASE("only a measurement that no algorithm could reach casts doubt on the scenario") {
  Testbed nominal = synthetic::testbed();
  const auto allreduce_at = [](std::uint32_t hosts, Bandwidth algbw) {
    return Measurement{.file = "fast.log",
                       .collective = Collective::allreduce,
                       .hosts = hosts,
                       .gpus_per_host = 4,
                       .samples = {{8_GiB, 8_GiB / algbw}}};
  };
  // Between two nodes a tree sends the buffer once each way over four NICs of 50 GB/s, so busbw
  // can be well over their total.
  CHECK(find_impossible(nominal, allreduce_at(2, 190_GBps)).empty());
  // One channel's rate is the library's limit, and not the links'.
  const Measurement sendrecv{.hosts = 16, .samples = {{1_GiB, 1_GiB / 45_GBps}}};
  CHECK(find_impossible(nominal, sendrecv).empty());
  const Calibration calibration = calibrate(nominal, {allreduce_at(8, 190_GBps)});
  CHECK_THAT(find_impossible(nominal, allreduce_at(8, 190_GBps)).at(0).message,
             mentions("fast.log") && mentions("scenario may be wrong"));
  CHECK(calibration.profile.costs.links.network.efficiency <= 1);
}

TEST_CASE("a log's nodes and GPUs replace the scenario's") {
  const Measurement log{
      .file = "big.log", .collective = Collective::allgather, .hosts = 16, .gpus_per_host = 2};
  Testbed two_nodes = synthetic::testbed();
  const Communicator& group = two_nodes.group(log).communicator();
  CHECK(group.nodes == 16);
  CHECK(group.ranks == 32);
  CHECK(group.nics == 2);

  Testbed dragonfly = synthetic::testbed(
      {"fabric={type: dragonfly, nodes: 12, routers_per_group: 3, nodes_per_router: 2}"});
  CHECK(dragonfly.group(log).communicator().nodes == 16);

  Testbed rack = synthetic::testbed({"node.gpus=72"});
  CHECK(rack.group(log).communicator().nodes == 1);
  CHECK_THROWS_WITH(two_nodes.check({.file = "big.log", .hosts = 2, .gpus_per_host = 8}),
                    mentions("big.log") && mentions("node.gpus is 4"));
}

}  // namespace
}  // namespace fabricsim
