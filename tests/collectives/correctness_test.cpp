#include <algorithm>
#include <map>

#include "collectives/verify/verify.hpp"
#include "core/errors.hpp"
#include "tests/collectives/cases.hpp"
#include "tests/support/catch.hpp"

namespace fabricsim {
namespace {

void check_verifies(const Request& request, const Layout& layout) {
  const bool needs_switch = std::ranges::any_of(algorithm_table(), [&](const AlgorithmForm& form) {
    return form.algorithm == request.algorithm && form.need == NodeNeed::reducing_switch;
  });
  if (needs_switch && layout.wiring != NodeWiring::switched) {
    CHECK_THROWS_AS(make_schedule(request, layout), KeyError);
    return;
  }
  INFO(request.algorithm << " " << name_of(request.collective) << " on " << layout.ranks()
                         << " ranks, " << layout.nodes() << " nodes");
  CHECK(find_fault(*make_schedule(request, layout), request).value_or("none") == "none");
}

/// One rank per node, where nvls is allowed all the same.
Layout single_gpu_nodes(std::uint32_t ranks) { return node_layout(ranks, 1); }

TEST_CASE("every form computes its collective on 1 to 64, 81 and 243 ranks") {
  for (Request request : every_form()) {
    request.chunks = 3;
    for (std::uint32_t ranks = 1; ranks <= 64; ++ranks) {
      check_verifies(request, single_gpu_nodes(ranks));
    }
    for (const std::uint32_t ranks : {81, 243}) check_verifies(request, single_gpu_nodes(ranks));
  }
}

TEST_CASE("a schedule's lists of senders and totals agree with its steps") {
  int with_totals = 0;
  for (Request request : every_form()) {
    CAPTURE(request.algorithm, name_of(request.collective));
    request.chunks = 2;
    request.channels = 2;
    const SchedulePtr schedule = make_schedule(request, node_layout(32, 8));
    std::map<std::pair<Rank, Rank>, Bytes> unmatched;
    const auto add = [&](Rank from, const std::vector<Message>& messages, double sign) {
      for (const Message& message : messages) {
        for (Rank to = message.to; to < message.to + message.fanout; ++to) {
          if (to != from) unmatched[{from, to}] += sign * message.size;
        }
      }
    };
    for (Rank rank = 0; rank < 32; ++rank) {
      std::vector<Message> totals;
      if (schedule->total_sends(1, rank, totals)) add(rank, totals, 1);
    }
    if (unmatched.empty()) continue;
    ++with_totals;
    for (std::uint32_t step = 0; step < schedule->step_count(); ++step) {
      schedule->for_each_sender(
          1, step, [&](Rank rank) { add(rank, sent_by(*schedule, rank, step, 1), -1); });
    }
    CHECK(std::ranges::all_of(unmatched, [](const auto& pair) { return pair.second == 0_B; }));
  }
  CHECK(with_totals >= 6);
}

TEST_CASE("mirrored lanes compute their collective") {
  for (const std::string& algorithm : algorithms_for(Collective::allreduce)) {
    for (std::uint32_t ranks = 1; ranks <= 34; ++ranks) {
      check_verifies(allreduce_by(algorithm), torus_layout({ranks}));
    }
  }
}

TEST_CASE("every form computes its collective on square, rectangular and odd tori") {
  const auto dims = GENERATE(values<std::vector<std::uint32_t>>(
      {{2, 2}, {4, 4}, {8, 2}, {3, 9}, {5, 7}, {6, 5}, {1, 6}, {11, 4}, {2, 3, 4}, {3, 3, 5}}));
  CAPTURE(dims);
  for (Request request : every_form()) {
    request.chunks = 2;
    request.root = dims[1] + 1 < dims[0] * dims[1] ? dims[1] + 1 : 0;
    request.multiport = true;
    check_verifies(request, torus_layout(dims));
    request.multiport = false;
    check_verifies(request, torus_layout(dims));
  }
}

TEST_CASE("every form computes its collective on whole and partly filled nodes") {
  const auto wiring = GENERATE(NodeWiring::switched, NodeWiring::mesh);
  const auto [ranks, per_node] = GENERATE(table<std::uint32_t, std::uint32_t>(
      {{8, 8}, {5, 8}, {12, 8}, {24, 8}, {9, 4}, {15, 3}, {14, 2}}));
  for (Request request : every_form()) {
    request.chunks = 2;
    request.root = ranks - 2;
    check_verifies(request, node_layout(ranks, per_node, wiring));
  }
}

TEST_CASE("every form with two levels works with every algorithm between the nodes") {
  int pairs = 0;
  for (Request request : every_form()) {
    if (!takes_option(request, AlgorithmOption::inter_node)) continue;
    for (const std::string& inner : inter_node_algorithms(request.collective)) {
      CAPTURE(inner);
      request.inter_node = inner;
      check_verifies(request, node_layout(30, 3));
      check_verifies(request, node_layout(28, 8));  // Seven teams of four
      ++pairs;
    }
  }
  CHECK(pairs > 0);
}

TEST_CASE("every form stays correct over several channels, on receipt and with serial relays") {
  for (Request request : every_form()) {
    request.channels = 3;
    request.on_receipt = true;
    request.serial_relay = true;
    request.root = 5;
    check_verifies(request, node_layout(20, 4));
    check_verifies(request, torus_layout({4, 3}));
  }
}

TEST_CASE("every form takes zero bytes, and fewer bytes than ranks") {
  for (Request request : every_form()) {
    for (const Bytes size : {0_B, 3_B}) {
      request.size = size;
      check_verifies(request, node_layout(12, 4));
    }
  }
}

TEST_CASE("every all-to-all delivers a byte matrix") {
  ByteMatrix matrix{.ranks = 12};
  for (int cell = 0; cell < 144; ++cell) matrix.cells.emplace_back(cell * 7 % 5 * 1000);
  for (const std::string& algorithm : algorithms_for(Collective::alltoall)) {
    Request request = request_for(Collective::alltoall, algorithm);
    request.matrix = std::make_shared<ByteMatrix>(matrix);
    check_verifies(request, node_layout(12, 4));
  }
}

}  // namespace
}  // namespace fabricsim
