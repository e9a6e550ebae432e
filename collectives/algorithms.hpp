#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collectives/layout.hpp"
#include "collectives/request.hpp"
#include "collectives/schedule.hpp"

namespace fabricsim {

using SchedulePtr = std::shared_ptr<const Schedule>;

/// What an algorithm's file defines and its row in algorithm_table.cpp names. It is given a request
/// that check_request() has passed.
using Maker = SchedulePtr(const Request&, const Layout&);

/// The fields of a Request that only some algorithms read.
enum class AlgorithmOption : std::uint8_t { inter_node, chunks, rebalance };

/// What an algorithm asks of the nodes.
enum class NodeNeed : std::uint8_t {
  none,
  teams,            ///< It runs anywhere, but repeats another unless GPUs share a node
  reducing_switch,  ///< It is refused without a scale-up switch
};

/// One row of the table: an algorithm, for the collectives that one maker serves.
struct AlgorithmForm {
  std::string_view algorithm;
  std::vector<Collective> collectives;
  Maker* make = nullptr;
  std::vector<AlgorithmOption> options;
  NodeNeed need = NodeNeed::none;
  bool alias = false;  ///< Another row makes the same schedule, so `best` skips this one
  std::vector<std::string_view> inter_node_rivals;  ///< What `best` tries between the nodes
};

/// A collective's first row is its default.
[[nodiscard]] std::span<const AlgorithmForm> algorithm_table();

[[nodiscard]] std::vector<std::string> algorithm_names();

/// The algorithms that have a form for `collective`. The first is its default.
[[nodiscard]] std::vector<std::string> algorithms_for(Collective collective);

/// Those that may be a request's `inter_node`.
[[nodiscard]] std::vector<std::string> inter_node_algorithms(Collective collective);

/// What runs between the nodes: the request's `inter_node`, or else a ring. Empty for an algorithm
/// without two levels.
[[nodiscard]] std::string inter_node_of(const Request& request);

/// Whether the request's algorithm reads `option`. True where the algorithm has no form for the
/// collective, so that check_request() is the one to complain; false for a name not in the table.
[[nodiscard]] bool takes_option(const Request& request, AlgorithmOption option);

/// The request under each algorithm that can run it on the layout, less any that would only repeat
/// another. Unless it names an `inter_node`, those with two levels come once for each of their
/// `inter_node_rivals`.
[[nodiscard]] std::vector<Request> candidate_requests(const Request& request, const Layout& layout);

/// Throws the KeyError that make_schedule() would, at almost no cost. Its field is one of the
/// Request, such as "algorithm" or "moe.node_limit".
void check_request(const Request& request, const Layout& layout);

[[nodiscard]] SchedulePtr make_schedule(const Request& request, const Layout& layout);

/// Runs `channels` copies of a schedule at once, each on an equal share of every message.
/// The schedule has no dependencies.
[[nodiscard]] SchedulePtr striped(SchedulePtr schedule, std::uint32_t channels);

}  // namespace fabricsim
