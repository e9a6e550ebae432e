#pragma once

#include <vector>

#include "workloads/nccl/survey.hpp"

namespace fabricsim {

struct PathSurvey {
  Duration latency;      ///< With the model's overhead
  ByPath<double> links;  ///< How many it has of each fitted tier
};

/// Messages of a chain that are alike. Sizes are those of all lanes together.
struct Hops {
  bool remote = false;
  double count = 1;  ///< A step that repeats has its kinds of hop in their true shares
  Bytes message;
  Bytes step;  ///< All that the sender sends in the step, on this class of path
  PathSurvey path;
  /// How long the step keeps the busiest link of the path at work.
  Duration on_link;
  FittedTier tier = FittedTier::other;
  /// By class: the chain's first sender of that class is still sending while these hops pass, as
  /// in a ring. Other hops fill or empty the pipeline, as in a tree.
  ByPath<bool> overlaps;
};

/// What a schedule asks of the library: the longest chain of messages that each wait for the one
/// before, and the most that anyone must send in one lane.
struct ChainSurvey {
  std::vector<Hops> hops;
  ByPath<PathSurvey> longest;  ///< Of all paths, on the chain or not
  ByPath<double> rank_messages;
  ByPath<Bytes> rank_bytes;
  double node_messages = 0;  ///< Over the network
  double node_senders = 1;   ///< The ranks of a node that send those
  bool loaded_all =
      false;  ///< It passed each stage once, and so left all in the surveyor's `loads`
};

/// Follows every message of a schedule in steps, over its real path at time zero. A rank sends once
/// it has what it received in earlier steps, or what the schedule names as prerequisites. Without
/// `with_loads`, Hops::on_link stays zero, and a step's many receivers are only sampled.
[[nodiscard]] ChainSurvey survey_chain(Surveyor& surveyor, const BoundOp& stepped, bool with_loads);

}  // namespace fabricsim
