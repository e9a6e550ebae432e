#include <algorithm>

#include "tests/study/workload_runs.hpp"

namespace fabricsim::workload_runs {
namespace {

TEST_CASE("64 ranks on one switch take the closed-form times on both engines") {
  const Engine engine = GENERATE(Engine::fast, Engine::stock);
  const auto time_for = [&](const std::string& workload) {
    return time_of(one_switch, {"fabric.nodes=64", "workload=" + workload}, engine);
  };
  CHECK(time_for("{collective: allreduce, algorithm: ring, size: 1GiB}") ==
        near(126 * hop(1_GiB / 64), 1e-4));
  CHECK(time_for("{collective: alltoall, algorithm: direct, size: 1GiB}") ==
        near(hop(63 * 1_GiB / 64), 1e-4));
}

TEST_CASE("each collective on 8 ranks takes its closed-form time") {
  const auto [workload, expected] = GENERATE(table<std::string, Duration>({
      {"collective: reducescatter", 7 * hop(1_MiB)},
      {"collective: allgather", 7 * hop(1_MiB)},
      {"collective: allgather, algorithm: recursive-doubling",
       hop(1_MiB) + hop(2_MiB) + hop(4_MiB)},
      {"collective: allreduce, algorithm: recursive-doubling", 3 * hop(8_MiB)},
      {"collective: allreduce, algorithm: swing, channels: 4",
       2 * (hop(1_MiB) + hop(2_MiB) + hop(4_MiB))},
      {"collective: alltoall, algorithm: pairwise", 7 * hop(1_MiB)},
      {"collective: alltoall, algorithm: bruck", 3 * hop(4_MiB)},
      {"collective: broadcast, chunks: 16, root: 3", (16 + 6) * hop(512_KiB)},
      {"collective: reduce, chunks: 16", (16 + 6) * hop(512_KiB)},
      {"collective: broadcast, algorithm: halving-doubling", 3 * hop(8_MiB)},
      {"collective: sendrecv, shift: 3", hop(8_MiB)},
  }));
  CAPTURE(workload);
  CHECK(time_of(one_switch + "workload: {size: 8MiB, " + workload + "}") == near(expected));
}

TEST_CASE("halving-doubling on 6 ranks takes its seven steps") {
  const Duration halvings = hop(4_MiB) + hop(2_MiB);
  CHECK(time_of(one_switch +
                    "workload: {collective: allreduce, algorithm: halving-doubling, size: 8MiB}",
                {"workload.ranks=6", "model.sync=barrier"}) ==
        near(2 * hop(4_MiB) + 2 * halvings + hop(8_MiB)));
}

TEST_CASE("a ring is right for zero bytes, fewer bytes than ranks, one rank and 10 ms links") {
  const std::string ring = one_switch + "workload: {collective: allreduce, size: 8MiB}";
  CHECK(time_of(ring, {"workload.size=0"}) == near(14 * hop(0_B)));
  CHECK(time_of(ring, {"workload.size=3B"}) == near(14 * hop(3_B / 8)));
  CHECK(time_of(ring, {"workload.ranks=1"}) == 0_s);
  CHECK(time_of(ring, {"fabric.link.latency=10ms"}) == near(14 * (20_ms + 1_MiB / 400_Gbps)));
}

TEST_CASE("a tree on 24 ranks pays for its depth when small and twice the buffer when large") {
  const std::string tree = one_switch + "workload: {collective: allreduce, algorithm: tree}";
  const std::string sync = GENERATE("model.sync=rank", "model.sync=barrier", "model.sync=receipt");
  CAPTURE(sync);
  // The deepest path of the tree on 24 is 0, 16, 8, 4, 2, 1.
  CHECK(time_of(tree, {"fabric.nodes=24", "workload.size=0", sync}) == near(2 * 5 * hop(0_B)));
  const Duration large = time_of(tree, {"fabric.nodes=24", "workload.size=1GiB", sync});
  CHECK(large >= 2 * 1_GiB / 400_Gbps);
  CHECK(large <= 1.15 * 2 * 1_GiB / 400_Gbps);
}

TEST_CASE("a chain that forwards on receipt pays each latency once") {
  const Duration time =
      time_of(one_switch + "workload: {collective: broadcast, size: 8MiB, chunks: 16}",
              {"model.sync=receipt"});
  CHECK(time == near(7 * hop(512_KiB) + 15 * (512_KiB / 400_Gbps)));
}

TEST_CASE("a reduction rate slows only the steps that add") {
  const Duration time = time_of(one_switch + "workload: {collective: allreduce, size: 8MiB}",
                                {"model.reduce_rate=100GB/s"});
  CHECK(time == near(14 * hop(1_MiB) + 7 * (1_MiB / 100_GBps)));
}

TEST_CASE("a sprayed ring on 16 nodes fills the NICs of every switched fabric") {
  const std::string type = GENERATE("fat-tree", "rail-optimized", "rail-only", "dual-plane");
  const RunTiming timing = timing_of(h100_nodes + "workload: {collective: allreduce, size: 1GiB}",
                                     {"fabric.nodes=16", "fabric.type=" + type});
  CHECK(timing.busbw >= 330_GBps);
  CHECK(timing.busbw <= 400_GBps);
}

TEST_CASE("a ring uses every link of a mesh") {
  const int nodes = GENERATE(1, 2);
  const RunTiming timing = timing_of(
      h100_nodes + "workload: {collective: allreduce, size: 64GiB}",
      {"node.scale_up={type: mesh, bandwidth: 48GB/s}", "fabric.nodes=" + std::to_string(nodes)});
  CHECK(timing.busbw == near(7 * 48_GBps, 0.01));
}

TEST_CASE("a dead port costs a dual-plane ring half its bandwidth, or 1/16 if rebalanced") {
  const std::string ring = h100_nodes + "workload: {collective: allreduce, size: 64GiB}";
  Settings settings = {"fabric.type=dual-plane"};
  const Duration healthy = time_of(ring, settings);
  settings.emplace_back("failures=[{link: node0/nic3/port0}]");
  CHECK(healthy / time_of(ring, settings) == near(0.5, 0.005));
  settings.emplace_back("workload.rebalance=true");
  CHECK(healthy / time_of(ring, settings) == near(15.0 / 16, 0.005));
}

TEST_CASE("a hierarchical all-reduce takes its three phases in turn") {
  const RunTiming timing = timing_of(
      h100_nodes + "workload: {collective: allreduce, algorithm: hierarchical, size: 64MiB}");
  REQUIRE(timing.phases.size() == 3);
  CHECK(timing.phases[0].time == near(1_us + 56_MiB / 450_GBps));
  CHECK(timing.phases[1].time == near(14 * hop(1_MiB)));
  CHECK(timing.phases[2].time == near(timing.phases[0].time));
}

TEST_CASE("inside a node, nvls sends the buffer once where a ring sends 7/4 of it") {
  const std::string node = h100_nodes + "workload: {collective: allreduce, size: 8GiB, ranks: 8}";
  CHECK(time_of(node, {"workload.algorithm=nvls"}) == near(8_GiB / 450_GBps, 0.03));
  CHECK(time_of(node, {"workload.algorithm=ring"}) == near(1.75 * 8_GiB / 450_GBps, 0.01));
}

TEST_CASE("a two-phase all-to-all on rail-only pays the ratio of NIC to scale-up rate") {
  // DGX A100 and DGX H100. With x = y = 8 the factor y(x-1) / (x(y-1)) is 1.
  const auto [nic, scale_up, detour] = GENERATE(table<std::string, std::string, double>(
      {{"200Gbps", "300GB/s", 0.0833}, {"400Gbps", "450GB/s", 0.1111}}));
  const std::string alltoall = h100_nodes + "workload: {collective: alltoall, size: 64GiB}";
  Settings settings = {"fabric.link.bandwidth=" + nic, "node.scale_up.bandwidth=" + scale_up};
  const Duration any_to_any = time_of(alltoall, settings);
  settings.insert(settings.end(), {"fabric.type=rail-only", "workload.algorithm=two-phase"});
  CHECK(time_of(alltoall, settings) / any_to_any - 1 == near(detour, 1e-3));
}

TEST_CASE("a forwarded DeepSeek-V3 layer takes a little more than its NICs' mean load") {
  // 3.46 remote nodes × 4,096 tokens × 7,000 × 3 bytes at 40 GB/s is 7.44 ms.
  const std::string layer = h100_nodes + R"(
workload:
  collective: moe
  algorithm: forwarded
  moe: {experts: 256, top_k: 8, tokens: 4096, hidden: 7000, node_limit: 4, dispatch_bytes: 1, combine_bytes: 2}
)";
  Settings settings = {"fabric.link.bandwidth=40GB/s", "node.scale_up.bandwidth=160GB/s"};
  const Duration sampled = time_of(layer, settings);
  CHECK(sampled >= 7400_us);
  CHECK(sampled <= 8400_us);
  settings.emplace_back("workload.moe.balanced=true");
  CHECK(time_of(layer, settings) == near(7440_us, 0.005));
  settings.emplace_back("model.relay=serial");
  CHECK(time_of(layer, settings) > 1.3 * 7440_us);
}

TEST_CASE("skew shows as imbalance between ranks") {
  const std::string layer = one_switch + R"(
workload: {collective: moe, moe: {experts: 8, top_k: 1, tokens: 20000, hidden: 64, combine_bytes: 0}}
)";
  // Rank 0 has 1 / H(8) of the popularity; the mean over ranks is 1/8.
  const double harmonic_8 = 761.0 / 280;
  CHECK(timing_of(layer, {"workload.moe.skew=1"}).imbalance.value().received ==
        near(8 / harmonic_8, 0.02));
  CHECK(timing_of(layer).imbalance.value().received == near(1.0, 0.03));
}

TEST_CASE("best reports the fastest of the algorithms that apply") {
  const Result result =
      result_of(one_switch + "workload: {collective: alltoall, algorithm: best, size: 8MiB}");
  CHECK(result.candidates.size() == 3);
  CHECK(result.subject.value().algorithm == "direct");
  CHECK(result.timing.value().time == near(hop(7_MiB)));
}

TEST_CASE("Swing and Trivance between the nodes load every NIC alike") {
  const auto [preset, nics] = GENERATE(
      table<std::string, std::uint32_t>({{"dgx-h100", 8}, {"aws-p5", 32}, {"aws-p4d", 4}}));
  const std::string between = GENERATE("swing", "trivance");
  const RunTiming timing = timing_of(R"(
fabric: {type: fat-tree, nodes: 6, routing: spray}
workload: {collective: allreduce, algorithm: hierarchical, size: 48MiB}
)",
                                     {"node.preset=" + preset, "workload.inter_node=" + between});
  const TierLoad& host = *std::ranges::find(timing.tiers, "host", &TierLoad::tier);
  CHECK(host.links_used == 2 * 6 * nics);
  CHECK(host.peak_utilization == near(host.mean_utilization));
  // Each node sends, and receives, five sixths of the buffer twice.
  CHECK(host.bytes == near(6 * 2 * 2 * 40_MiB));
}

TEST_CASE("best tries each rival between the nodes, unless one is given") {
  const std::string yaml =
      h100_nodes + "workload: {collective: allreduce, size: 4MiB, algorithm: best}";
  const auto in_levels = [](const Result& result) {
    std::vector<std::string> names;
    for (const Candidate& tried : result.candidates) {
      if (!tried.inter_node.empty())
        names.push_back(with_inter_node(tried.algorithm, tried.inter_node));
    }
    return names;
  };
  const Result best = result_of(yaml, {"fabric.nodes=9"});
  CHECK(in_levels(best) == Settings{"hierarchical/ring", "hierarchical/swing",
                                    "hierarchical/swing-latency", "hierarchical/trivance",
                                    "hierarchical/trivance-latency", "nvls/ring"});
  const Subject& winner = best.subject.value();
  CHECK(time_of(yaml, {"fabric.nodes=9", "workload.algorithm=" + winner.algorithm,
                       "workload.inter_node=" + winner.inter_node}) ==
        near(best.timing.value().time));
  CHECK(in_levels(result_of(yaml, {"workload.inter_node=bruck"})) ==
        Settings{"hierarchical/bruck", "nvls/bruck"});
  CHECK(in_levels(result_of(yaml, {"fabric.nodes=1"})).empty());
}

}  // namespace
}  // namespace fabricsim::workload_runs
