#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "input/scenario.hpp"
#include "study/analysis/schedule_loads.hpp"
#include "study/param.hpp"

namespace fabricsim {

/// One collective of a scenario, in all the groups that run it, under one algorithm.
struct ScheduleSummary {
  std::string variant;
  Params params;
  std::string op;  ///< Its name, in a list of ops
  Collective collective = Collective::allreduce;
  std::string algorithm;
  std::string inter_node;
  std::uint32_t ranks = 0;  ///< Of the first group
  std::uint32_t groups = 0;
  std::uint32_t lanes = 0;
  Bytes size;
  Rank watched = 0;
  std::vector<StepLoad> runs;
  std::optional<bool> verified;  ///< Unset if that was not asked for
  std::string fault;
};

struct ScheduleOptions {
  std::optional<Rank> watched;  ///< Whose partners to list; by default the op's first member
  bool verify = true;
};

/// Throws KeyError, Unreachable, or Refusal for a schedule too large to verify.
[[nodiscard]] std::vector<ScheduleSummary> summarize_schedules(const Scenario& scenario,
                                                               const ScheduleOptions& options);

}  // namespace fabricsim
