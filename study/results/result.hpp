#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/errors.hpp"
#include "core/units.hpp"
#include "core/warnings.hpp"
#include "sim/packet_stats.hpp"
#include "sim/timing_options.hpp"
#include "study/param.hpp"
#include "study/results/layout_ranking.hpp"
#include "workloads/reliability.hpp"
#include "workloads/time_range.hpp"
#include "workloads/trace/result.hpp"
#include "workloads/training/result.hpp"

namespace fabricsim {

enum class Status : std::uint8_t { ok, unreachable, refused, failed };
inline constexpr std::array<std::string_view, 4> status_names = {"ok", "unreachable", "refused",
                                                                 "failed"};

/// Of a run that the error ended.
[[nodiscard]] constexpr Status status_of(ErrorCode code) {
  if (code == ErrorCode::bad_input || code == ErrorCode::refused) return Status::refused;
  return code == ErrorCode::unreachable ? Status::unreachable : Status::failed;
}

/// A refusal or a failure may be down to the machine.
[[nodiscard]] constexpr bool is_settled(Status status) {
  return status == Status::ok || status == Status::unreachable;
}

/// What most of a run's time goes to.
enum class Limit : std::uint8_t { link, latency, compute, cpu };
inline constexpr std::array<std::string_view, 4> limit_names = {"link", "latency", "compute",
                                                                "cpu"};

[[nodiscard]] constexpr std::string_view name_of(Status status) {
  return status_names[static_cast<std::size_t>(status)];
}
[[nodiscard]] constexpr std::string_view name_of(Limit limit) {
  return limit_names[static_cast<std::size_t>(limit)];
}
[[nodiscard]] constexpr std::string_view name_of(CostModel costs) {
  return cost_model_names[static_cast<std::size_t>(costs)];
}

/// A link's utilization is the time that its bytes need at its full rate, over the run's time.
struct LinkLoad {
  std::string tier;
  std::string link;
  Bytes bytes;
  double utilization = 0;
};

struct TierLoad {
  std::string tier;
  Bytes bytes;  ///< Summed over its links
  std::uint32_t links_used = 0;
  double mean_utilization = 0;  ///< Of the links used
  double peak_utilization = 0;
};

struct NamedTime {
  std::string name;
  Duration time;
};

struct OpTime {
  std::string name;
  Duration start;
  Duration end;
};

inline constexpr std::size_t most_flow_times = 10'000;

struct FlowTime {
  Duration start;
  Duration end;
  std::uint32_t source = 0;
  std::uint32_t destination = 0;
};

/// One of several jobs that shared the fabric.
struct JobTime {
  std::string name;
  std::string collective;
  std::string algorithm;
  Bytes size;
  std::uint32_t ranks = 0;
  bool background = false;
  std::uint32_t runs = 1;  ///< Those that are timed
  Duration start;
  Duration end;
  Duration longest;   ///< Of one run
  Duration alone;     ///< The mean run, with the fabric to itself
  std::string model;  ///< Of a training step
  std::optional<double> tokens_per_s;
  std::optional<Reliability> reliability;
  std::optional<double> usd_per_million_tokens;

  /// Of the mean run.
  [[nodiscard]] Duration time() const { return (end - start) / runs; }
  [[nodiscard]] double slowdown() const { return alone > Duration() ? time() / alone : 1; }
};

/// The busiest rank's bytes over the mean.
struct Imbalance {
  double sent = 1;
  double received = 1;
};

/// One of several algorithms that a run tried.
struct Candidate {
  std::string algorithm;
  std::string protocol;
  Status status = Status::ok;
  Duration time;
  std::string inter_node;
};

/// One that was not simulated, since it is proved to be slower.
struct RuledOut {
  std::string algorithm;
  std::string protocol;
  std::string inter_node;
  Duration least_time;
};

/// What a run simulated.
struct Subject {
  std::uint32_t gpus = 0;  ///< Of the fabric
  std::uint32_t ranks = 0;
  std::uint32_t ranks_per_node = 0;  ///< On the job's first node
  std::uint32_t group_size = 0;      ///< Of its first group: the N of busbw
  std::string collective;
  std::string algorithm;
  std::string inter_node;  ///< Of an algorithm in two levels
  std::string protocol;    ///< Under library costs
  Bytes size;
  std::uint32_t step_count = 0;
  std::uint64_t seed = 1;
  double cost_usd = 0;
  double power_w = 0;
  CostModel costs = CostModel::ideal;
  std::optional<double> total_cost_usd;  ///< Of the whole cluster over its life
  std::string prices_assume;
};

/// What a finished run found.
struct RunTiming {
  Duration time;
  bool approximate = false;
  Bandwidth algbw;
  Bandwidth busbw;
  Duration lower_bound;
  Limit limited_by = Limit::link;
  std::vector<LinkLoad> hottest_links;  ///< The bottleneck first; empty if no byte moved
  std::vector<TierLoad> tiers;          ///< All of the fabric's
  std::vector<std::string> unfitted;
  std::vector<NamedTime> phases;  ///< Empty unless there are several
  std::vector<OpTime> ops;        ///< The same
  std::vector<FlowTime> flows;    ///< The first rows of `workload.flows`
  PacketStats packets;
  std::optional<Imbalance> imbalance;
  std::optional<TrainingResult> training;
  std::optional<Reliability> reliability;
  std::optional<TimeRange> time_range;  ///< Of a calibrated prediction
  std::vector<JobTime> jobs;
  std::optional<double> usd_per_million_tokens;  ///< Of a training step
  std::optional<TraceResult> trace;

  /// The busiest link; null unless the links are the limit.
  [[nodiscard]] const LinkLoad* limiting_link() const {
    return limited_by == Limit::link && !hottest_links.empty() ? hottest_links.data() : nullptr;
  }
};

/// One row of a study.
struct Result {
  std::size_t index = 0;  ///< Of its point in the study
  std::string variant;
  Params params;

  Status status = Status::ok;
  std::string message;              ///< Why it is not ok
  std::optional<Subject> subject;   ///< Unset if the point got no further than being read
  std::optional<RunTiming> timing;  ///< Set exactly when the status is ok
  std::vector<Candidate> candidates;
  std::vector<RuledOut> ruled_out;
  std::optional<LayoutRanking> layouts;
  Warnings warnings;
  /// Refused for what its scenario says, so that no machine could run it.
  bool invalid = false;

  /// Whether running it again could only repeat it.
  [[nodiscard]] bool is_final() const {
    return is_settled(status) && std::ranges::all_of(candidates, is_settled, &Candidate::status);
  }
};

/// What `run` prints.
struct RunOutput {
  std::string name;      ///< The study's
  std::string baseline;  ///< A variant, or empty
  std::span<const Result> results;
  bool whole = true;  ///< False for one shard or a stopped study, where the fastest is not known
  std::string engine = "fast";
};

/// "38.1 to 61 us", in three digits; empty if there is no range.
[[nodiscard]] std::string range_text(const std::optional<TimeRange>& range);

/// "hierarchical/swing", or the algorithm alone.
[[nodiscard]] inline std::string with_inter_node(const std::string& algorithm,
                                                 const std::string& inter_node) {
  return inter_node.empty() ? algorithm : algorithm + "/" + inter_node;
}

}  // namespace fabricsim
