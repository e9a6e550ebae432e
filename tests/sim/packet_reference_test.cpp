// The packet engine against other simulators and a paper. RoCE's figures are from runs of HPCC's
// ns-3 (alibaba-edu/High-Precision-Congestion-Control at 9f4be2a), and Ultra Ethernet's from runs
// of spcl/HTSIM at 8a33f33, each with the settings that are the defaults here.

#include <algorithm>
#include <string>

#include "tests/sim/packet_scene.hpp"
#include "tests/support/catch.hpp"

namespace fabricsim {
namespace {

TEST_CASE("packets: an incast of 8 MiB from eight hosts takes what the references take") {
  const auto run = [](const TransportSpec& transport) {
    Scene scene(leaf_spine(64, 8, 8, transport));
    scene.add(incast(8, 15, 8_MiB));
    return scene.run(Engine::packet);
  };
  const Outcome paused = run(roce_pfc);
  CHECK(paused.time == near(1348_us, 0.02));
  CHECK(paused.packets.total().pauses == near(644.0, 0.25));
  CHECK(run(roce_dcqcn).time == near(2068_us, 0.05));
  const Outcome trimmed = run(ultra_ethernet);
  CHECK(trimmed.time == near(1377_us, 0.02));
  CHECK(trimmed.packets.total().trims == near(1007.0, 0.1));
  CHECK(trimmed.packets.sent == 8 * 2048 + trimmed.packets.total().trims);
}

TEST_CASE("packets: a flow that shares an uplink with an incast takes what the references take") {
  const auto victim = [](const TransportSpec& transport) {
    Scene scene(leaf_spine(32, 4, 1, transport));
    std::vector<Send> sends = incast(4, 31, 8_MiB);
    std::erase_if(sends, [](const Send& send) { return send.from % 4 == 3; });
    scene.add(sends);
    scene.add({{7, 11, 4_MiB}}).compute = 100_us;
    return sending_time(scene, scene.run(Engine::packet), 1);
  };
  TransportSpec windowed = roce_dcqcn;
  windowed.window.kind = WindowSpec::Kind::bdp;
  CHECK(victim(roce_pfc) == near(2484_us, 0.05));
  CHECK(victim(windowed) == near(88'360_ns, 0.05));
  CHECK(victim(ultra_ethernet) == near(98'770_ns, 0.05));
}

/// Zhu et al., SIGCOMM 2015, figure 4: two pods of two racks and two leaves, under two spines.
TEST_CASE("packets: the victim of the DCQCN paper gets near its published rates under PFC") {
  const auto median_rate = [](bool more_senders) {
    FabricSpec spec = carrying(specs::fat_tree(20, 8), {.buffer = 2_MiB});
    spec.as<ClosSpec>().ports = {{.down = 5, .up = 2}, {.down = 2, .up = 2}, {.down = 4}};
    spec.link = {40_Gbps, 1_us};
    std::vector<Bandwidth> rates;
    for (std::uint64_t seed = 1; seed <= 7; ++seed) {
      Scene scene(spec);
      scene.model.seed = seed;
      std::vector<Send> sends;
      for (const Rank from : {0, 1, 2, 3, 10, 11}) {
        if (from < 10 || more_senders) sends.push_back({from, 15, (from < 10 ? 1 : 2) * 4_MiB});
      }
      scene.add(sends);
      scene.add({{4, 5, 1_MiB}}).compute = 1_ms;
      rates.push_back(1_MiB / sending_time(scene, scene.run(Engine::packet), 1));
    }
    std::ranges::sort(rates);
    return rates[rates.size() / 2];
  };
  CHECK(median_rate(false) == near(10_Gbps, 0.25));
  CHECK(median_rate(true) == near(4.5 * 1_Gbps, 0.25));
}

}  // namespace
}  // namespace fabricsim
