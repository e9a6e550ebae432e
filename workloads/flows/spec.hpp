#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/units.hpp"
#include "sim/job_rank.hpp"

namespace fabricsim {

struct ListedFlow {
  JobRank source;
  JobRank destination;
  Bytes size;
  Duration start;
  std::uint8_t priority = 0;
  std::size_t line = 0;  ///< Of its file
};

/// Each flow is the op of its index, whose compute is its start.
struct FlowsPlan {};

/// The kind of workload that is a list of messages, each with its own start.
struct FlowsSpec {
  using Plan = FlowsPlan;

  std::string file;
  std::vector<ListedFlow> flows;
};

}  // namespace fabricsim
