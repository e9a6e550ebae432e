#pragma once

#include <cstdint>
#include <vector>

#include "sim/job_rank.hpp"
#include "workloads/trace/replay.hpp"
#include "workloads/trace/spec.hpp"

namespace fabricsim::traces {

/// Which of the job's ranks play each recorded one. A rank without a trace plays the nearest
/// recorded rank below it. A widened job is copies of the recorded one, one after another, whose
/// data-parallel groups join up.
class Cast {
 public:
  /// Throws KeyError if the job cannot have that many ranks. The spec must outlive this.
  Cast(const TraceSpec& spec, std::uint32_t ranks);

  /// The groups that run an exchange side by side. A transfer has one: its senders, and then their
  /// receivers.
  [[nodiscard]] std::vector<std::vector<JobRank>> groups_of(const Exchange& exchange) const;
  /// What had to be assumed.
  [[nodiscard]] Warnings warnings() const;

 private:
  void choose_widening_groups();
  [[nodiscard]] Rank source_of(Rank rank) const;
  [[nodiscard]] std::vector<std::vector<Rank>> groups_in_world(const ProcessGroup& group) const;

  const TraceSpec& spec_;
  const Replay& replay_;
  const Recording& recording_;
  std::uint32_t ranks_;
  std::vector<bool> widens_;  ///< By group
};

}  // namespace fabricsim::traces
