#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "collectives/algorithms/channels.hpp"
#include "collectives/step_messages.hpp"
#include "core/errors.hpp"
#include "tests/collectives/cases.hpp"
#include "tests/support/catch.hpp"

namespace fabricsim {
namespace {

using BlocksByPeer = std::map<Rank, std::set<std::uint32_t>>;

BlocksByPeer blocks_sent(const Schedule& schedule, Rank sender, std::uint32_t step) {
  BlocksByPeer blocks;
  std::uint32_t index = 0;
  for (const Message& message : sent_by(schedule, sender, step)) {
    std::vector<Move> moves;
    schedule.moves({0, step, sender, index++}, message.to, moves);
    for (const Move& move : moves) blocks[message.to].insert(move.from);
  }
  return blocks;
}

auto flat_allreduce(const std::string& algorithm, std::uint32_t ranks) {
  return make_schedule(allreduce_by(algorithm), flat_layout(ranks));
}

Bytes total_sent_by(const Schedule& schedule, Rank sender) {
  Bytes total;
  for (std::uint32_t step = 0; step < schedule.step_count(); ++step) {
    for (const Message& message : sent_by(schedule, sender, step)) total += message.size;
  }
  return total;
}

TEST_CASE("Swing sends each block as late as its peers allow") {
  const auto eight = flat_allreduce("swing", 8);
  CHECK(blocks_sent(*eight, 0, 0) == BlocksByPeer{{1, {1, 2, 5, 6}}});
  CHECK(blocks_sent(*eight, 0, 1) == BlocksByPeer{{7, {4, 7}}});
  CHECK(blocks_sent(*eight, 0, 2) == BlocksByPeer{{3, {3}}});
  const auto six = flat_allreduce("swing", 6);
  CHECK(blocks_sent(*six, 0, 0) == BlocksByPeer{{1, {1, 4}}});
  CHECK(blocks_sent(*six, 0, 1) == BlocksByPeer{{5, {2, 5}}});
}

TEST_CASE("the last of seven Swing ranks serves three, two and one, as in the paper") {
  const auto seven = flat_allreduce("swing", 7);
  for (std::uint32_t step = 0; step < 3; ++step) CHECK(sent_by(*seven, 6, step).size() == 3 - step);
}

TEST_CASE("Trivance splits blocks between its two peers") {
  const auto eight = flat_allreduce("trivance", 8);
  CHECK(blocks_sent(*eight, 0, 0) == BlocksByPeer{{1, {1, 4, 6}}, {7, {2, 7}}});
  CHECK(blocks_sent(*eight, 0, 1) == BlocksByPeer{{3, {3}}, {5, {5}}});
}

TEST_CASE("Trivance's latency form doubles a message only where an end sum must travel") {
  // With m the largest power of three below N, each side lacks about (N - m) / 2 ranks.
  const auto doubles = [](std::uint32_t ranks) {
    bool found = false;
    const auto schedule = flat_allreduce("trivance-latency", ranks);
    for (std::uint32_t step = 0; step < schedule->step_count(); ++step) {
      for (const Message& message : sent_by(*schedule, 0, step)) found |= message.size > 1_MiB;
    }
    return found;
  };
  for (const std::uint32_t ranks : {2, 5, 9, 15, 21, 27, 45, 51, 57, 63, 81})
    CHECK(!doubles(ranks));
  for (const std::uint32_t ranks : {10, 14, 22, 44, 64}) CHECK(doubles(ranks));
}

TEST_CASE("bandwidth-optimal forms send 2(N-1)/N of the buffer, also far off their powers") {
  const std::uint32_t ranks = GENERATE(1000, 100'003);
  for (const char* algorithm : {"swing", "trivance", "bruck"}) {
    CAPTURE(algorithm, ranks);
    CHECK(total_sent_by(*flat_allreduce(algorithm, ranks), 77) ==
          near(2 * 1_MiB * (ranks - 1) / ranks));
  }
}

TEST_CASE("folding costs halving-doubling three steps and recursive doubling two") {
  CHECK(flat_allreduce("halving-doubling", 6)->step_count() == 2 * 2 + 3);
  CHECK(flat_allreduce("recursive-doubling", 6)->step_count() == 2 + 2);
  CHECK(flat_allreduce("swing-latency", 6)->step_count() == 2 + 2);
}

TEST_CASE("a ring declares one stage, and a direct all-to-all one message per rank") {
  const std::vector<Stage> stages = flat_allreduce("ring", 131'072)->stages();
  REQUIRE(stages.size() == 1);
  CHECK(stages[0].steps == 2 * 131'071);

  const auto direct = make_schedule(request_for(Collective::alltoall, "direct"), flat_layout(4096));
  const std::vector<Message> messages = sent_by(*direct, 5, 0);
  REQUIRE(messages.size() == 1);
  CHECK(messages[0].fanout == 4096);
  CHECK(messages[0].size == 256_B);
}

TEST_CASE("a bucket's lanes change axis together") {
  const std::vector<Stage> stages =
      make_schedule(allreduce_by("ring"), torus_layout({8, 3}))->stages();
  REQUIRE(stages.size() == 4);
  CHECK(stages[0].lane_steps == std::vector<std::uint32_t>{7, 2, 7, 2});
  CHECK(stages[1].lane_steps == std::vector<std::uint32_t>{2, 7, 2, 7});
  CHECK(stages[2].lane_steps == stages[1].lane_steps);
  CHECK((stages[1].barrier && stages[2].barrier && stages[3].barrier));
}

TEST_CASE("mirrored lanes take the parallel link of an axis of two") {
  for (const char* algorithm : {"ring", "swing", "recursive-doubling"}) {
    const auto schedule = make_schedule(allreduce_by(algorithm), torus_layout({2, 4}));
    CHECK(sent_by(*schedule, 0, 0, 0)[0].nic == any_nic);
    CHECK(sent_by(*schedule, 0, 0, 2)[0].nic == 1);
    CHECK(sent_by(*schedule, 0, 0, 3)[0].nic == any_nic);
  }
}

TEST_CASE("each ring channel enters every node at the owner of its own NIC") {
  const auto schedule = make_schedule(allreduce_by("ring"), node_layout(32, 8));
  REQUIRE(schedule->lane_count() == 8);
  for (std::uint32_t lane = 0; lane < 8; ++lane) {
    int crossings = 0;
    for (Rank sender = 0; sender < 32; ++sender) {
      const Message message = sent_by(*schedule, sender, 0, lane).at(0);
      if (message.to / 8 == sender / 8) continue;
      ++crossings;
      CHECK(message.to % 8 == lane);
      CHECK(message.nic == static_cast<NicIndex>(lane));
    }
    CHECK(crossings == 4);
  }
}

TEST_CASE("rebalanced channels share the buffer by their NICs' health") {
  Layout layout = node_layout(16, 4);
  layout.rails[1].health = 0.5;
  layout.rails[2].health = 0;
  Request request = allreduce_by("ring");
  CHECK(make_schedule(request, layout)->blocks(1).share == near(0.25));
  request.rebalance = true;
  const auto schedule = make_schedule(request, layout);
  REQUIRE(schedule->lane_count() == 3);
  CHECK(schedule->blocks(1).share == near(0.5 / 2.5));
}

TEST_CASE("the cycles of a mesh load every link equally") {
  for (std::uint32_t gpus = 2; gpus <= 16; ++gpus) {
    std::map<std::pair<Rank, Rank>, std::size_t> uses;
    const auto cycles = mesh_cycles(gpus);
    for (const auto& cycle : cycles) {
      CHECK(std::set(cycle.begin(), cycle.end()).size() == gpus);
      for (std::size_t at = 0; at < gpus; ++at) ++uses[{cycle[at], cycle[(at + 1) % gpus]}];
    }
    CHECK(uses.size() == std::size_t{gpus} * (gpus - 1));
    CHECK(std::ranges::all_of(uses,
                              [&](auto use) { return use.second == cycles.size() / (gpus - 1); }));
  }
}

TEST_CASE("no node of a double binary tree sends more than twice the buffer") {
  for (std::uint32_t ranks = 2; ranks <= 33; ++ranks) {
    const auto schedule = flat_allreduce("tree", ranks);
    std::vector<Bytes> sent(ranks);
    for (std::uint32_t lane = 0; lane < 2; ++lane) {
      for_each_step(*schedule, lane, [&](std::uint32_t, const std::vector<SentMessage>& messages) {
        for (const SentMessage& one : messages) sent[one.id.sender] += one.message.size;
      });
    }
    CHECK(std::ranges::max(sent) <= 2_MiB * (1 + 1e-9));
  }
}

TEST_CASE("a pair that makes no sense is refused with those that do") {
  CHECK_THROWS_WITH(
      check_request(request_for(Collective::alltoall, "swing"), flat_layout(8)),
      mentions("swing has no form for alltoall; use direct, pairwise, bruck, two-phase or pxn"));
  CHECK_THROWS_WITH(check_request(allreduce_by("nvls"), node_layout(8, 8, NodeWiring::mesh)),
                    mentions("needs a switch"));
  Request nested = allreduce_by("hierarchical");
  nested.inter_node = "hierarchical";
  CHECK_THROWS_AS(check_request(nested, node_layout(16, 8)), KeyError);
}

TEST_CASE("PAT has NCCL's peers and bytes in each dimension") {
  // PatRSAlgorithm sends the block of the rank s ahead to the peer 2^d ahead, where d is the lowest
  // set bit of s. PatAGAlgorithm sends as much to the peer 2^d behind, farthest first.
  const std::uint32_t ranks = GENERATE(2, 5, 8, 12, 27);
  const auto schedule_of = [&](Collective collective) {
    return make_schedule(request_for(collective, "pat", 1_KiB * ranks), flat_layout(ranks));
  };
  const SchedulePtr scatter = schedule_of(Collective::reducescatter);
  const SchedulePtr gather = schedule_of(Collective::allgather);
  std::vector<Bytes> by_dimension(std::bit_width(ranks - 1));
  for (std::uint32_t ahead = 1; ahead < ranks; ++ahead)
    by_dimension[std::countr_zero(ahead)] += 1_KiB;
  REQUIRE(scatter->step_count() == by_dimension.size());
  REQUIRE(gather->step_count() == by_dimension.size());
  for (std::uint32_t dimension = 0; dimension < by_dimension.size(); ++dimension) {
    const std::vector<Message> out = sent_by(*scatter, 1, dimension);
    const std::vector<Message> back = sent_by(*gather, 1, gather->step_count() - 1 - dimension);
    REQUIRE((out.size() == 1 && back.size() == 1));
    CHECK(out[0].to == (1 + (1U << dimension)) % ranks);
    CHECK(back[0].to == (1 + ranks - (1U << dimension)) % ranks);
    CHECK(out[0].size == near(by_dimension[dimension]));
    CHECK(back[0].size == near(by_dimension[dimension]));
  }
}

}  // namespace
}  // namespace fabricsim
