#include <string>
#include <utility>
#include <vector>

#include "tests/study/workload_runs.hpp"
#include "tests/support/program.hpp"
#include "workloads/nccl/search.hpp"

namespace fabricsim {
namespace {

// Expected values are worked by hand from NCCL 2.30.7's src/graph/tuning.cc and search.cc, and from
// aws-ofi-nccl's src/tuner/nccl_ofi_regions.cpp.

using enum Collective;

Communicator nodes_of(std::uint32_t nodes, std::uint32_t ranks_each,
                      Collective collective = allreduce) {
  return communicator_of(collective, node_layout(nodes * ranks_each, ranks_each));
}

const Profile a100{.library = {.tuning = Tuning::ampere}, .nominal_rate = {300_GBps, 200_Gbps}};
const Profile h100{.library = {.nvls = true}};
const Profile b200{.library = {.tuning = Tuning::blackwell, .nvls = true},
                   .nominal_rate = {900_GBps, 400_Gbps}};

std::string choice_for(const Communicator& group, const Profile& profile, Bytes size) {
  const Choice choice = tuned_choices(group, profile, size).at(0);
  return std::string(choice.algorithm_name()) + " " + std::string(choice.protocol_name());
}

TEST_CASE("the search finds the channels that fit NVLink and the NICs") {
  using Found = std::pair<double, double>;
  const auto rings = [](const Communicator& group, const Profile& profile) {
    const ChannelSet found = search_channels(group, profile).rings;
    return Found(found.count, found.within_node);
  };
  // 12 links of 20 GB/s hold 6 rings of 40, and 18 of 20.6 hold 6 of 60. Each is split in two.
  CHECK(rings(nodes_of(1, 8), a100) == Found(12, 20));
  CHECK(rings(nodes_of(1, 8), h100) == Found(12, 30));
  CHECK(rings(nodes_of(1, 8), b200) == Found(16, 45));
  CHECK(rings(nodes_of(4, 8), a100) == Found(8, 24));
  CHECK(rings(nodes_of(4, 8), h100) == Found(8, 48));
  CHECK(rings(nodes_of(4, 8), b200) == Found(8, 48));
  CHECK(rings(nodes_of(4, 1), h100) == Found(2, 24));
  CHECK(rings(nodes_of(2, 64), b200) == Found(16, 45.1));

  // 33 loads of 20 GB/s fit 18 links of 40.1, and 33 of 22 do not.
  const ChannelSet heads = search_channels(nodes_of(2, 64), b200).nvls;
  CHECK(Found(heads.count, heads.within_node) == Found(32, 20));
}

TEST_CASE("the tuner's estimates are NCCL's") {
  const auto estimate = [](const Communicator& group, const Profile& profile,
                           LibraryAlgorithm algorithm, Protocol protocol, Bytes size) {
    return tuner_estimate(group, profile, {algorithm, protocol}, size);
  };
  using enum LibraryAlgorithm;
  using enum Protocol;
  CHECK(estimate(nodes_of(64, 1, allgather), h100, pat, simple, 64_MiB) ==
        near((8 + 6 * 14 / 3.5 + 64 * 2.8) * 1_us + 64_MiB / (0.75 * 48_GBps)));
  CHECK(estimate(nodes_of(1, 8, broadcast), h100, ring, simple, 1_MiB) ==
        near((8.4 + 3.4) * 1_us + 1_MiB / 360_GBps));
  CHECK(estimate(nodes_of(4, 8, broadcast), h100, ring, ll, 0_B) == near((6.6 + 32 * 2.7) * 1_us));
  CHECK(estimate(nodes_of(1, 8), h100, nvls, simple, 1_GiB) ==
        near(25_us + 1_GiB / (8 * 2 * 0.85 * 40_GBps * 7 / 8 * 8 / 14)));
  CHECK(estimate(nodes_of(1, 8), h100, tree, ll128, 1_GiB) ==
        near((14 + 14 * 1.25) * 1_us + 1_GiB / (0.92 * 360_GBps * 7 / 9 / 2)));

  Profile old = a100;
  old.library.before_2_23 = true;
  CHECK(estimate(nodes_of(8, 8), a100, tree, simple, 0_B) ==
        near((8.4 + 2 * (7 * 4 + 3 * 14)) * 1_us));
  CHECK(estimate(nodes_of(8, 8), old, tree, simple, 0_B) == near(2 * (7 + 3) * 28_us));

  // At 1 MiB the NVLS tree of Blackwell with x86 is credited with half its rate.
  Profile grace = b200;
  grace.library.arm_cpu = true;
  const Duration latency = (25 + 2 * 2 * 20.9) * 1_us;
  const Duration transfer = 1_MiB / (8 * 48_GBps * 32 / 62);
  CHECK(estimate(nodes_of(4, 8), grace, nvls, simple, 1_MiB) == near(latency + transfer));
  CHECK(estimate(nodes_of(4, 8), b200, nvls, simple, 1_MiB) == near(latency + 2 * transfer));
}

TEST_CASE("PAT serves one rank on each node, from NCCL 2.23 on") {
  CHECK(choice_for(nodes_of(2048, 1, allgather), h100, 64_MiB) == "pat simple");
  CHECK(choice_for(nodes_of(2048, 1, reducescatter), h100, 16_GiB) == "ring simple");
  CHECK_THAT(choice_for(nodes_of(1024, 2, allgather), h100, 64_MiB), mentions("ring"));
  CHECK_THAT(choice_for(nodes_of(2048, 1, allgather), {.library = {.before_2_23 = true}}, 64_MiB),
             mentions("ring"));
}

TEST_CASE("only sends inside a node use LL") {
  CHECK(choice_for(nodes_of(1, 8, sendrecv), h100, 16_KiB) == "direct ll");
  CHECK(choice_for(nodes_of(1, 8, sendrecv), h100, 32_KiB) == "direct simple");
  CHECK(choice_for(nodes_of(2, 8, sendrecv), h100, 8_B) == "direct simple");
  CHECK(choice_for(nodes_of(2, 8, alltoall), h100, 1_KiB) == "pxn simple");
}

TEST_CASE("racks have an NVLS tree, no PXN, and no NVLS all-gather past 32 ranks") {
  CHECK(choice_for(nodes_of(2, 64), b200, 16_GiB) == "nvls simple");
  CHECK(choice_for(nodes_of(2, 64, alltoall), b200, 1_GiB) == "direct simple");
  CHECK(choice_for(nodes_of(1, 32, allgather), b200, 16_MiB) == "nvls simple");
  CHECK_THAT(choice_for(nodes_of(1, 64, allgather), b200, 16_MiB), mentions("ring"));
}

TEST_CASE("a tree beats the ring on many AMD nodes whose NICs rule LL128 out") {
  // 1 GiB on 256 nodes with two NICs: 59 ms for the LL128 ring, 61 for the tree, 68 for Simple.
  Communicator group = nodes_of(256, 4);
  group.nics = group.nic_owners = 2;
  Profile profile = a100;
  profile.library.amd_cpu = true;
  CHECK(choice_for(group, profile, 1_GiB) == "ring ll128");
  profile.library.ll128_on_network = false;
  CHECK(choice_for(group, profile, 1_GiB) == "tree simple");
}

TEST_CASE("AWS's map chooses by size and ranks, whatever the profile has turned off") {
  const auto on = [](TunerPlugin tuner) {
    return Profile{.library = {.tuner = tuner, .ll128_on_network = false}};
  };
  const Profile p5 = on(TunerPlugin::aws_p5);
  CHECK(choice_for(nodes_of(64, 8), p5, 8_B) == "tree ll128");
  CHECK(choice_for(nodes_of(64, 8), p5, 320_MiB) == "tree ll128");
  CHECK(choice_for(nodes_of(64, 8), p5, 321_MiB) == "nvls simple");
  CHECK(choice_for(nodes_of(8, 8), p5, 1_GiB) == "ring ll128");
  CHECK(choice_for(nodes_of(8, 8), p5, 4_GiB) == "ring simple");
  // Past its last corner, 8 GiB on 2,048 ranks, the line goes on to 17.15 GiB on 4,096.
  CHECK_FALSE(aws_choice(TunerPlugin::aws_p5, nodes_of(4096, 1, allgather), 17_GiB));
  CHECK(aws_choice(TunerPlugin::aws_p5, nodes_of(4096, 1, allgather), 18_GiB) == Choice{});
  CHECK(choice_for(nodes_of(64, 1, allgather), on(TunerPlugin::aws_p5en), 48_MiB) == "pat simple");
  CHECK(choice_for(nodes_of(64, 1, allgather), on(TunerPlugin::aws_p5en), 49_MiB) == "ring ll128");
  CHECK(choice_for(nodes_of(64, 8), on(TunerPlugin::aws_p6), 384_KiB) == "tree ll");
  CHECK(choice_for(nodes_of(64, 8), on(TunerPlugin::aws_p6), 1_GiB) == "nvls simple");
}

TEST_CASE("AWS's map leaves two nodes, and what it does not cover, to NCCL") {
  CHECK_FALSE(aws_choice(TunerPlugin::aws_p5, nodes_of(2, 8), 1_MiB));
  CHECK_FALSE(aws_choice(TunerPlugin::aws_p5, nodes_of(64, 4), 1_MiB));
  CHECK_FALSE(aws_choice(TunerPlugin::aws_p5, nodes_of(64, 8, allgather), 1_MiB));
  CHECK_FALSE(aws_choice(TunerPlugin::aws_p5, nodes_of(64, 1, allgather), 64_MiB));
  CHECK_FALSE(aws_choice(TunerPlugin::nccl, nodes_of(64, 8), 1_MiB));
}

TEST_CASE("a node's platform sets the plug-in, unless the profile states it") {
  const auto library_on = [](const std::string& node, const std::string& profile = "") {
    const std::string yaml = "fabric: {type: fat-tree, nodes: 2}\nnode: " + node + "\n" + profile;
    return read_scenario(
               Study::parse(yaml + "\nworkload: {collective: allreduce, size: 1}").point(0).root())
        .profile.library;
  };
  CHECK(library_on("{preset: aws-p5}").tuner == TunerPlugin::aws_p5);
  CHECK(library_on("{preset: aws-p4d}").tuner == TunerPlugin::nccl);
  CHECK(library_on("{preset: aws-p4d}").plugin_latency == 75_us);
  CHECK(library_on("{preset: aws-p5, platform: aws-p5en}").plugin_latency == 35_us);
  CHECK(library_on("{preset: dgx-h100}").plugin_latency == 0_us);

  const Scratch scratch;
  const Library stored = library_on(
      "{preset: aws-p5}", "profile: " + scratch.write("p.yaml", "library: {plugin_latency: 0us}"));
  CHECK(stored.plugin_latency == 0_us);
  CHECK(stored.tuner == TunerPlugin::aws_p5);
}

}  // namespace

}  // namespace fabricsim
