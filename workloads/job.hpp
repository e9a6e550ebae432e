#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/warnings.hpp"
#include "fabrics/fabric.hpp"
#include "sim/timing_options.hpp"
#include "sim/workload.hpp"
#include "workloads/profile.hpp"
#include "workloads/spec.hpp"

namespace fabricsim {

/// What a workload is planned for. It owns nothing.
struct Cluster {
  const Fabric& fabric;
  const TimingOptions& model;
  const Profile& profile;
};

/// A workload laid out on a fabric, ready to simulate, with what its result should say.
struct Job {
  Workload workload;
  std::vector<GpuId> placement;  ///< The GPU of each job rank
  WorkloadKinds::Plan plan;

  std::string collective;  ///< "ops" for a list of several
  std::string algorithm;   ///< Never "best"; those of several ops are joined by '+'
  std::string inter_node;  ///< Likewise, of those that ran in two levels
  std::string protocol;    ///< The one that `auto` chose
  Bytes size;              ///< Over the time, algbw. Several ops add up.
  Bytes bus_size;          ///< Over the time, busbw, by the ranks of one group
  std::uint32_t step_count = 0;
  Warnings warnings;
};

/// One job per candidate algorithm: several under `best`, where the fastest is the answer.
/// Throws KeyError, or Refusal for a size past what the machine holds.
[[nodiscard]] std::vector<Job> plan_jobs(const WorkloadSpec& spec, const Fabric& fabric,
                                         const TimingOptions& model, const Profile& profile = {});

/// Throws the KeyError that plan_jobs() would, without making any schedule.
void check_jobs(const WorkloadSpec& spec, const Fabric& fabric);

}  // namespace fabricsim
