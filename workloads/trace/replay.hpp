#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "workloads/trace/recording.hpp"

// A recording with its ranks tied together. None of this depends on the fabric, so a sweep shares
// it.
namespace fabricsim::traces {

struct NodeId {
  std::uint32_t trace = 0;  ///< Into Recording::ranks
  std::uint32_t node = 0;
};

/// A collective or a transfer, with the part that each recorded rank has in it.
struct Exchange {
  Operation operation = Operation::unknown;  ///< `send` for a transfer
  std::uint32_t group = no_index;            ///< Into Replay::groups; a transfer has none
  std::vector<NodeId> parts;                 ///< A transfer's sender comes first
  std::optional<Bytes> size;                 ///< The largest part's. Unset: it cannot be simulated
  /// The shortest part's time. That rank came last, and so waited for no other.
  Duration recorded;
  bool is_uneven = false;  ///< An all-to-all in which some ranks or peers have more than others
};

/// `lag` after the end of a milestone.
struct Term {
  std::uint32_t milestone = no_index;  ///< Or else time zero
  Duration lag;
};

/// A date that depends on the network: the latest of some terms, and then perhaps an exchange.
struct Milestone {
  std::vector<Term> after;
  std::uint32_t exchange = no_index;
};

struct Replay {
  /// What the replay adds to one RankTrace.
  struct Ties {
    Duration offset;                       ///< The start of its step, from the lowest rank's
    std::vector<std::uint32_t> exchanges;  ///< By communication; no_index if it keeps its time
    std::vector<std::uint32_t> order;      ///< Its nodes, each after all that it waits for
    std::vector<std::uint32_t> previous;   ///< By node, on its stream; empty if its waits say so
  };

  Recording recording;
  std::vector<Ties> ties;  ///< Like Recording::ranks
  std::vector<ProcessGroup> groups;
  std::vector<Exchange> exchanges;
  /// All that the engine needs, since the work between them takes a fixed time. The last ends the
  /// step.
  std::vector<Milestone> milestones;
  Warnings unsimulated;  ///< Caveats that hold unless the recorded times are asked for

  [[nodiscard]] const Node& node(NodeId id) const {
    return recording.ranks[id.trace].nodes[id.node];
  }
  [[nodiscard]] const Communication& communication(NodeId id) const {
    return recording.ranks[id.trace].communications[node(id).communication];
  }
  /// Or else no_index.
  [[nodiscard]] std::uint32_t exchange_of(NodeId id) const {
    const std::uint32_t communication = node(id).communication;
    return communication == no_index ? no_index : ties[id.trace].exchanges[communication];
  }
  /// Whether an exchange starts only once this part is ready. A Chakra send needs no receiver,
  /// while NCCL's needs the receiver's kernel.
  [[nodiscard]] bool holds_up_exchange(NodeId id) const {
    const Exchange& exchange = exchanges[exchange_of(id)];
    return recording.has_dates() || exchange.operation != Operation::send ||
           exchange.parts[0].trace == id.trace;
  }
  /// Visits all that a node waits for on its own rank.
  template <class Visit>
  void for_each_wait(NodeId id, Visit visit) const {
    for (const Wait& wait : recording.ranks[id.trace].waits_of(id.node)) visit(wait);
    const std::vector<std::uint32_t>& previous = ties[id.trace].previous;
    if (!previous.empty() && previous[id.node] != no_index) visit(Wait{previous[id.node]});
  }
};

/// Throws InputError if the ranks' collectives do not match, or wait for each other.
[[nodiscard]] Replay make_replay(Recording recording);

// Its steps, in order.

/// Sets `groups`, `exchanges` and each rank's `exchanges`.
void match_ranks(Replay& replay);
/// Sets each rank's `offset`.
void align_clocks(Replay& replay);
/// Sets each rank's `order` and `previous`, and returns one order for the nodes of all.
[[nodiscard]] std::vector<NodeId> order_nodes(Replay& replay);
/// Sets `milestones`.
void find_milestones(Replay& replay, const std::vector<NodeId>& order);

}  // namespace fabricsim::traces
