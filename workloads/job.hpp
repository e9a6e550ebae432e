#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/warnings.hpp"
#include "fabrics/fabric.hpp"
#include "sim/timing_options.hpp"
#include "sim/workload.hpp"
#include "workloads/jobs/spec.hpp"
#include "workloads/profile.hpp"
#include "workloads/spec.hpp"
#include "workloads/time_range.hpp"

namespace fabricsim {

/// What a workload is planned for. It owns nothing.
struct Cluster {
  const Fabric& fabric;
  const TimingOptions& model;
  const Profile& profile;
  bool in_steps = false;       ///< Schedules are to be shown, so the library must not stream them
  bool shares_fabric = false;  ///< Other jobs' traffic may meet any of this one's
};

struct Job;

/// One of several jobs that run as one. Each of its runs is an op that waits for the run's start,
/// and then a copy of its own ops.
struct JobPart {
  JobTerms terms;
  std::shared_ptr<const Job> job;
  std::uint32_t first_rank = 0;
  std::uint32_t first_op = 0;

  [[nodiscard]] std::uint32_t ops_per_run() const;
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
  std::optional<Duration> least_time;  ///< A lower bound, where planning has routed it all anyway
  std::optional<std::vector<Doubt>> doubts;  ///< By pattern; unset without a profile
  Warnings warnings;
  /// Set if the workload is coarsened: plans it that many times finer. The fabric must still exist.
  std::function<Job(std::uint32_t times)> finer;
  std::map<std::uint32_t, double> coarse_errors;  ///< By pattern, as a share of its ops' time
  bool knows_its_errors = true;     ///< Those are all; otherwise only a finer run can tell
  std::uint32_t storage_ranks = 0;  ///< Ranks that are ports of storage; the last, unless merged
  std::vector<JobPart> parts;       ///< If it is several jobs merged, which have their own plans

  /// Of a job that is not merged.
  [[nodiscard]] std::span<const GpuId> own_gpus() const {
    return std::span(placement).first(placement.size() - storage_ranks);
  }
};

inline std::uint32_t JobPart::ops_per_run() const {
  return static_cast<std::uint32_t>(job->workload.ops.size() + 1);
}

/// `model.costs`, or else what the workload and the profile suggest.
[[nodiscard]] CostModel costs_of(const WorkloadSpec& spec, const TimingOptions& model,
                                 const Profile& profile);

/// One job per candidate algorithm: several under `best`, where the fastest is the answer.
/// Throws KeyError, or Refusal for a size past what the machine holds.
[[nodiscard]] std::vector<Job> plan_jobs(const WorkloadSpec& spec, const Fabric& fabric,
                                         const TimingOptions& model, const Profile& profile = {});

/// The same, with each schedule in its steps whatever the costs: to show and verify, not to run.
[[nodiscard]] std::vector<Job> plan_steps(const WorkloadSpec& spec, const Fabric& fabric,
                                          const TimingOptions& model, const Profile& profile);

/// Throws the KeyError that plan_jobs() would, without making any schedule. Returns the job's GPUs.
std::vector<GpuId> check_jobs(const WorkloadSpec& spec, const Fabric& fabric, std::uint64_t seed);

/// Throws a Refusal that starts with `whose`, as in "the step has", if so many would not fit.
void check_op_count(double ops, std::string_view whose, const std::string& hint);

}  // namespace fabricsim
