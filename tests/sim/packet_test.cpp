// The packet engine against formulas.

#include <algorithm>
#include <map>
#include <string>

#include "core/errors.hpp"
#include "sim/analysis/congestion.hpp"
#include "sim/packets/dcqcn.hpp"
#include "sim/packets/timing_wheel.hpp"
#include "tests/sim/packet_scene.hpp"
#include "tests/support/catch.hpp"

namespace fabricsim {
namespace {

/// Of one full packet at 400 Gb/s.
Duration packet_time(const TransportSpec& transport) {
  return (transport.mtu + transport.header_size()) / 400_Gbps;
}

/// Five switches in a ring, each with one GPU.
FabricSpec ring_of_switches(const TransportSpec& transport) {
  GraphSpec graph;
  for (int at = 0; at < 5; ++at) {
    const std::string name = "s" + std::to_string(at);
    graph.switches.push_back(name);
    graph.links.push_back({"gpu" + std::to_string(at), name, {800_Gbps}});
    graph.links.push_back({name, "s" + std::to_string((at + 1) % 5)});
  }
  return carrying({&graph_type, graph, 5}, transport);
}

TEST_CASE("packets: a lone message pays its headers, and a packet's time at each switch") {
  const TransportSpec transport = GENERATE(roce_pfc, roce_dcqcn, infiniband, ultra_ethernet);
  Scene scene(leaf_spine(8, 4, 2, transport));
  scene.add({{0, 7, 300 * 4_KiB}});
  const Outcome outcome = scene.run(Engine::packet);
  CHECK(outcome.time == near(4_us + (300 + 3) * packet_time(transport)));
  CHECK(outcome.packets.sent == 300);
  CHECK(outcome.packets.total().max_queue == Bytes());
  CHECK(scene.run().time == near(4_us + 300 * packet_time(transport)));
}

TEST_CASE("packets: a long link keeps its rate under every transport") {
  const TransportSpec transport = GENERATE(roce_pfc, infiniband, ultra_ethernet);
  FabricSpec spec = leaf_spine(8, 4, 1, transport);
  spec.link.latency = 50_us;
  Scene scene(spec);
  scene.add({{0, 7, 10'000 * 4_KiB}});
  CHECK(scene.run(Engine::packet).time == near(200_us + 10'003 * packet_time(transport)));
}

TEST_CASE("packets: an all-to-all on one switch is a series of shifts, not of incasts") {
  Scene scene(carrying(specs::one_switch(64), ultra_ethernet));
  scene.add(alltoall(64 * 4_KiB));
  const Outcome outcome = scene.run(Engine::packet);
  // Each NIC also acknowledges what has arrived.
  CHECK(outcome.time == near(1_us + 64 * packet_time(ultra_ethernet), 0.02));
  CHECK(outcome.packets.total().max_queue <= 8_KiB);
}

TEST_CASE("packets: a window of W takes a round trip for each W") {
  TransportSpec transport = roce_pfc;
  transport.window = {WindowSpec::Kind::fixed, 4_KiB};
  Scene scene(carrying(specs::one_switch(2), transport));
  scene.add({{0, 1, 100 * 4_KiB}});
  const Duration there = 2 * (500_ns + packet_time(transport));
  const Duration back = 2 * (500_ns + 64_B / 400_Gbps);
  CHECK(scene.run(Engine::packet).time == near(100 * there + 99 * back));
}

TEST_CASE("packets: too few credits limit a link to its buffer in each round trip") {
  TransportSpec transport = infiniband;
  transport.buffer = 2 * 4 * 65 * 64_B;  // Two ports, each with four packets of 65 blocks
  Scene scene(carrying(specs::one_switch(2), transport));
  scene.add({{0, 1, 4000 * 4_KiB}});
  CHECK(scene.run(Engine::packet).time == near(1000 * (1_us + packet_time(transport)), 2e-3));
}

TEST_CASE("packets: PFC holds an incast at the dynamic threshold, and keeps the link full") {
  Scene scene(carrying(specs::one_switch(5), roce_pfc));
  scene.add(incast(1, 4, 8_MiB));
  const Outcome outcome = scene.run(Engine::packet);
  CHECK(outcome.time == near(1_us + (4 * 2048 + 1) * packet_time(roce_pfc)));
  // Each of four inputs holds q = (pool - 4 q) / 8.
  const Bytes pool = 32_MiB - 5 * (400_Gbps * (3 * 500_ns) + 4_KiB);
  CHECK(outcome.packets.total().max_queue == near(4 * pool / 12, 0.03));
  CHECK(outcome.packets.total().drops == 0);
}

TEST_CASE("packets: without PFC an incast loses packets, and go-back-N resends more than those") {
  TransportSpec transport = roce_pfc;
  transport.pfc = false;
  transport.buffer = 1_MiB;
  Scene scene(carrying(specs::one_switch(5), transport));
  scene.add(incast(1, 4, 1_MiB));
  const PacketStats stats = scene.run(Engine::packet).packets;
  CHECK(stats.received == 4_MiB);
  CHECK(stats.total().drops > 0);
  CHECK(stats.sent > 4 * 256 + stats.total().drops);
  CHECK(stats.total().pauses == 0);
}

TEST_CASE("packets: a higher priority waits for at most one packet on each link") {
  const TransportSpec transport = GENERATE(roce_pfc, infiniband, ultra_ethernet);
  const auto time_at = [&](std::uint8_t priority) {
    Scene scene(carrying(specs::one_switch(6), transport));
    scene.add(incast(1, 4, 2_MiB));
    Op& small = scene.add({{1, 0, 4_KiB}});
    small.compute = 5_us;
    small.priority = priority;
    return sending_time(scene, scene.run(Engine::packet), 1);
  };
  const Duration alone = 2 * (500_ns + packet_time(transport));
  CHECK(time_at(3) >= alone);
  CHECK(time_at(3) <= alone + 2.2 * packet_time(transport));
  CHECK(time_at(0) > 2 * alone);
}

TEST_CASE("packets: adaptive routing and weighted spraying fill the paths that are left") {
  FabricSpec spec = leaf_spine(8, 4, 2, roce_pfc);
  spec.routing = GENERATE(Routing::adaptive, Routing::spray);
  spec.failures = {{.name = "leaf0/up0", .bandwidth = 0.25}};
  Scene scene(spec);
  scene.add({{0, 4, 4_MiB}, {1, 5, 4_MiB}, {2, 6, 4_MiB}, {3, 7, 4_MiB}});
  const Outcome outcome = scene.run(Engine::packet);
  CHECK(outcome.time == near(4_us + 4096 * packet_time(roce_pfc) / 1.25, 0.07));
  CHECK(outcome.lower_bound == near(outcome.time, 0.07));
}

TEST_CASE("packets: a link that slows down keeps its packets, and one that fails loses them") {
  FabricSpec spec = carrying(specs::one_switch(2), roce_pfc);
  const Duration whole = 1000 * packet_time(roce_pfc);
  const double left = GENERATE(0.5, 0.0);
  spec.failures = {{.name = "node0/nic0", .at = 20_us, .until = 60_us, .bandwidth = left}};
  Scene scene(spec);
  scene.add({{0, 1, 1000 * 4_KiB}});
  const Outcome outcome = scene.run(Engine::packet);
  // What had not arrived when the link went down is sent again.
  CHECK(outcome.time == near(whole + 40_us * (1 - left) + (left > 0 ? 1_us : 2_us), 3e-3));
  CHECK((outcome.packets.sent == 1000) == (left > 0));
}

TEST_CASE("packets: a dead spine costs one reroute delay, whenever a message meets it") {
  const TransportSpec transport = GENERATE(roce_pfc, infiniband);
  const Duration start = GENERATE(0_us, 9000_us);
  const Duration back = GENERATE(9500_us, 1_s);
  FabricSpec spec = leaf_spine(8, 4, 2, transport);
  spec.routing = GENERATE(Routing::spray, Routing::adaptive);
  spec.failures = {{Failure::Part::network_switch, "spine0", 0, 20_us, back}};
  Scene scene(spec);
  scene.model.reroute_delay = 10_ms;
  scene.add({{0, 7, 1000 * 4_KiB}}).compute = start;
  const Outcome outcome = scene.run(Engine::packet);
  // What was lost is sent again at the reroute, or at the repair if that comes first.
  const double resent = outcome.packets.sent - 1000;
  CHECK(resent > 0);
  CHECK(resent <= 1000);
  CHECK(outcome.time ==
        near(std::min(20_us + 10_ms, back) + 4_us + (resent + 3) * packet_time(transport), 1e-4));
}

TEST_CASE("packets: InfiniBand's default buffer keeps a long link full at any MTU") {
  TransportSpec transport = infiniband;
  transport.mtu = GENERATE(256_B, 300_B, 1024_B);
  FabricSpec spec = leaf_spine(8, 4, 1, transport);
  spec.link.latency = 5_us;
  Scene scene(spec);
  scene.add({{0, 7, 10'000 * transport.mtu}});
  const Outcome outcome = scene.run(Engine::packet);
  CHECK(outcome.time == near(20_us + 10'003 * packet_time(transport)));
  CHECK(outcome.packets.total().pauses == 0);
}

TEST_CASE("packets: a setting that an engine ignores is named") {
  const auto ignored = [](const FabricSpec& spec, const Engine& engine) {
    Scene scene(spec);
    scene.model.reroute_delay = 1_ms;
    scene.add(incast(4, 7, 8_MiB));
    std::string text;
    for (const Warning& warning : congestion_warnings(scene.simulation(), scene.run(engine))) {
      if (warning.code == "ignored-setting") text += warning.message;
    }
    return text;
  };
  const auto with = [](const TransportSpec& transport) { return leaf_spine(8, 4, 2, transport); };
  CHECK_THAT(
      ignored(with({.buffer = 8_MiB, .window = {WindowSpec::Kind::fixed, 16_KiB}}), Engine::fast),
      mentions("window") && mentions("buffer"));

  FabricSpec failing = with(roce_pfc);
  failing.failures = {{Failure::Part::network_switch, "spine0", 0, 20_us}};
  CHECK(ignored(failing, Engine::fast).empty());
  CHECK_THAT(ignored(specs::sprayed(failing), Engine::fast), mentions("reroute_delay"));
  failing.failures[0].at = 1_s;
  CHECK(ignored(specs::sprayed(failing), Engine::fast).empty());

  TransportSpec idle = roce_dcqcn;
  CHECK(ignored(with(idle), Engine::packet).empty());
  idle.dcqcn.min_rate = 400_Gbps;
  CHECK_THAT(ignored(with(idle), Engine::packet), mentions("min_rate"));
  idle.ecn = {1_GiB, 2_GiB};
  CHECK_THAT(ignored(with(idle), Engine::packet), mentions("before any queue marked"));
}

TEST_CASE("packets: a cycle of pauses or credits ends the run, and is named") {
  const TransportSpec transport = GENERATE(roce_pfc, infiniband, ultra_ethernet);
  Scene scene(ring_of_switches(transport));
  std::vector<Send> sends;
  const Bytes size = transport.type == TransportType::roce ? 64_MiB : 2_MiB;
  for (Rank from = 0; from < 5; ++from) sends.push_back({from, (from + 2) % 5, size});
  scene.add(sends);
  if (transport.type == TransportType::uec) {
    CHECK(scene.run(Engine::packet).packets.received == 5 * size);
    return;
  }
  CHECK_THROWS_WITH(scene.run(Engine::packet), mentions("deadlock") && mentions("s0 -> s1") &&
                                                   mentions("s1 -> s2") && mentions("s2 -> s3") &&
                                                   mentions("s3 -> s4") && mentions("s4 -> s0"));
}

TEST_CASE("packets: leaves with no path between them end the run") {
  FabricSpec spec = leaf_spine(8, 4, 2, ultra_ethernet);
  spec.failures = {specs::link_down("leaf0/up0"), specs::link_down("leaf1/up1")};
  Scene scene(spec);
  scene.add({{0, 4, 1_MiB}});
  CHECK_THROWS_AS(scene.run(Engine::packet), Unreachable);
}

TEST_CASE("packets: what the engine cannot carry is refused by name") {
  const auto run = [](const FabricSpec& spec, Bytes size = 1_MiB) {
    Scene scene(spec);
    scene.model.tolerance = 0;
    scene.add({{0, 1, size}});
    return scene.run(Engine::packet);
  };
  CHECK_THROWS_WITH(run(specs::one_switch(2)), mentions("needs fabric.transport"));
  CHECK_THROWS_WITH(run(carrying(specs::torus({4}), roce_pfc)), mentions("torus"));
  CHECK_THROWS_WITH(run(carrying(specs::one_switch(2), {.buffer = 64_KiB})), mentions("buffer"));
  CHECK_THROWS_WITH(run(carrying(specs::one_switch(2), roce_pfc), 3e9 * 4_KiB),
                    mentions("3,000,000,000 packets"));
}

TEST_CASE("packets: an actor's op takes the time of the same op listed") {
  Scene scene(carrying(specs::one_switch(4), roce_pfc));
  scene.add(incast(1, 2, 1_MiB));
  scene.add({{3, 0, 1_MiB}}).compute = 10_us;
  const Outcome listed = scene.run(Engine::packet);
  Op late = scene.workload.ops.back();
  late.compute = Duration();
  scene.workload.ops.pop_back();
  const std::vector<Actor> actors = {[&](ActorContext& run) {
    run.sleep_for(10_us);
    run.wait(run.start(late));
  }};
  Simulation simulation = scene.simulation();
  simulation.actors = actors;
  const Outcome acted = simulate(simulation, Engine::packet);
  CHECK(acted.ops.at(1).end == near(listed.ops[1].end));
  CHECK(acted.packets.total().max_queue == listed.packets.total().max_queue);
}

TEST_CASE("packets: DCQCN cuts by half of alpha, and recovers halfway at each increase") {
  using packets::to_ticks;
  const DcqcnSpec spec;
  packets::Dcqcn sender(spec, 400_Gbps);
  sender.notify(0);
  CHECK(sender.rate(to_ticks(3_us)) == 400_Gbps);
  const Bandwidth cut = 400_Gbps * (1 - std::pow(255.0 / 256, 4) / 2);
  CHECK(sender.rate(to_ticks(4_us)) == near(cut));
  CHECK(sender.rate(to_ticks(303_us)) == near(cut));
  CHECK(sender.rate(to_ticks(604_us)) == near(400_Gbps - (400_Gbps - cut) / 4));
}

TEST_CASE("packets: the timing wheel gives events by date, and those of one date in order") {
  Random random(GENERATE(1, 2, 3));
  struct Numbered {
    int number = 0;
    void expect() const {}
  };
  packets::TimingWheel<Numbered> wheel(1'000'000, 1);
  std::multimap<packets::Tick, int> expected;
  packets::Tick now = 0;
  int faults = 0;
  for (int event = 0; event < 5000 || !expected.empty(); ++event) {
    for (int count = event < 5000 ? 1 + event % 2 : 0; count > 0; --count) {
      const packets::Tick date = now + (packets::Tick{random.below(4)} << random.below(24));
      wheel.push(date, {2 * event + count});
      expected.emplace(date, 2 * event + count);
    }
    Numbered taken;
    const auto first = expected.extract(expected.begin());
    faults += wheel.pop(first.key() - 1, now, taken) || !wheel.pop(first.key(), now, taken) ||
              now != first.key() || taken.number != first.mapped();
  }
  CHECK(faults == 0);
  CHECK(wheel.empty());
}

}  // namespace
}  // namespace fabricsim
