#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "collectives/schedule.hpp"
#include "sim/job_rank.hpp"

namespace fabricsim {

/// What a library's protocol adds to each message on one class of path.
struct MessageCost {
  Duration wait;          ///< On top of the model's overhead and the path's latency
  double efficiency = 1;  ///< Payload over bytes on the wire
};

enum class OpKind : std::uint8_t {
  compute,
  collective,  ///< Each member starts sending when it gets there
  rendezvous,  ///< Nothing is sent until all its members have got there, as in a transfer
};

/// A schedule that any number of ops run, each over its own group.
struct Pattern {
  std::shared_ptr<const Schedule> schedule;
  MessageCost within_node;
  MessageCost between_nodes;
  /// No stage ends sooner after its start: hops, posts and channels can be slower than the links.
  /// Only for a schedule whose stages are single steps between barriers.
  Duration least_time;
  OpKind kind = OpKind::collective;
  /// It frees its members' streams together, at its end, and not each after its own part. That
  /// suits a collective in which every rank needs data from every other.
  bool ends_together = true;
};

/// Ethernet has eight priorities.
inline constexpr std::uint32_t highest_priority = 7;

/// Compute, a collective or a transfer, over one group of ranks.
struct Op {
  static constexpr std::uint32_t no_pattern = std::numeric_limits<std::uint32_t>::max();
  static constexpr std::uint32_t no_stream = 0;

  std::uint32_t pattern = no_pattern;  ///< Index into Workload::patterns
  std::uint32_t group = 0;             ///< Index into Workload::groups
  std::uint32_t account = 0;           ///< Traffic is totalled by account
  /// Each rank has a stream of each number, whose ops run one at a time, in the order of the list.
  std::uint32_t stream = no_stream;
  Duration compute;  ///< Each member spends this before it sends anything
  /// Indices of ops that must be wholly over first.
  std::vector<std::uint32_t> after;
  /// Indices of ops that each member must itself have finished first, if it takes part in them.
  std::vector<std::uint32_t> after_local;
  std::uint8_t priority = 0;  ///< The packet engine serves a higher one first
};

/// Runs of a pattern that are not simulated, since other ops stand for their time. Their bytes
/// count.
struct OmittedOps {
  std::uint32_t pattern = 0;
  std::uint32_t group = 0;
  std::uint32_t account = 0;
  double count = 0;
};

/// Everything that one run sends. Ops with nothing to wait for start at time zero.
struct Workload {
  std::vector<Pattern> patterns;
  /// Distinct job ranks, in the order in which a schedule numbers them.
  std::vector<std::vector<JobRank>> groups;
  std::vector<Op> ops;
  /// For messages and traces; an op past the end of this list goes by its account or its index.
  std::vector<std::string> op_names;
  std::vector<std::string> account_names = {""};
  std::vector<OmittedOps> omitted;
  /// The messages to simulate unless it folds, if its planner can tell which ops will be replayed.
  double expected_work = 0;

  [[nodiscard]] OpKind kind_of(const Op& op) const {
    return op.pattern == Op::no_pattern ? OpKind::compute : patterns[op.pattern].kind;
  }
};

}  // namespace fabricsim
