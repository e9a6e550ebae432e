#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/warnings.hpp"
#include "fabrics/fabric.hpp"
#include "sim/timing_options.hpp"
#include "sim/workload.hpp"
#include "workloads/profile.hpp"
#include "workloads/spec.hpp"
#include "workloads/time_range.hpp"

namespace fabricsim {

/// What a workload is planned for. It owns nothing.
struct Cluster {
  const Fabric& fabric;
  const TimingOptions& model;
  const Profile& profile;
  bool in_steps = false;  ///< Schedules are to be shown, so the library must not stream them
};

/// A workload laid out on a fabric, ready to simulate, with what its result should say.
struct Job {
  Workload workload;
  std::vector<GpuId> placement;  ///< The GPU of each job rank
  WorkloadKinds::Plan plan;

  std::string collective;  ///< "ops" for a list of several
  std::string algorithm;   ///< Never "best"; those of several ops are joined by '+'
  std::string inter_node;  ///< Likewise, of those that ran in two levels
  std::string protocol;    ///< Under the library's costs
  CostModel costs = CostModel::ideal;
  Bytes size;      ///< Over the time, algbw. Several ops add up.
  Bytes bus_size;  ///< Over the time, busbw, by the ranks of one group
  std::uint32_t step_count = 0;
  std::optional<std::vector<Doubt>> doubts;  ///< By pattern; unset without a profile
  Warnings warnings;
  /// Set if the workload is coarsened: plans it that many times finer. The fabric must still exist.
  std::function<Job(std::uint32_t times)> finer;
  std::map<std::uint32_t, double> coarse_errors;  ///< By pattern, as a share of its ops' time
  bool knows_its_errors = true;  ///< Those are all; otherwise only a finer run can tell
};

/// One job per candidate algorithm: several under `best`, where the fastest is the answer.
/// Throws KeyError, or Refusal for a size past what the machine holds.
[[nodiscard]] std::vector<Job> plan_jobs(const WorkloadSpec& spec, const Fabric& fabric,
                                         const TimingOptions& model, const Profile& profile = {});

/// The same, with each schedule in its steps whatever the costs: to show and verify, not to run.
[[nodiscard]] std::vector<Job> plan_steps(const WorkloadSpec& spec, const Fabric& fabric,
                                          const TimingOptions& model, const Profile& profile);

/// Throws the KeyError that plan_jobs() would, without making any schedule.
void check_jobs(const WorkloadSpec& spec, const Fabric& fabric);

}  // namespace fabricsim
