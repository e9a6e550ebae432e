#include "workloads/time_range.hpp"

#include <algorithm>
#include <cmath>

#include "sim/analysis/critical_path.hpp"
#include "sim/simulate.hpp"
#include "workloads/job.hpp"
#include "workloads/nccl/choice.hpp"

namespace fabricsim {
namespace {

/// How far a real time may lie on one side of a prediction, as the log of their ratio. The figures
/// are fitted to errors on runs that calibration never saw, as docs/accuracy.md describes.
struct Spread {
  double on_links;      ///< Of time that the links alone decide
  double in_library;    ///< Of time in launches, hops and posts
  double per_doubling;  ///< Of the ranks
  double other_choice;
  double unmeasured;

  [[nodiscard]] double of(const Doubt& doubt, double library_share) const {
    return on_links + (in_library - on_links) * library_share +
           (doubt.doublings ? per_doubling * *doubt.doublings : unmeasured) +
           ((doubt.other_choice ? other_choice : 0) + (doubt.only_larger_sizes ? unmeasured : 0)) *
               library_share;
  }
};
constexpr Spread below{0.03, 0.07, 0.01, 0.28, 0};
constexpr Spread above{0.06, 0.21, 0.014, 0.28, 1.57};

/// From 8 GPUs to 2,048, the furthest that a prediction has been held against a measurement.
constexpr double most_doublings_checked = 8;

bool is_between_pairs(Collective collective) {
  using enum Collective;
  return collective == alltoall || collective == sendrecv || collective == moe;
}

/// Runs from this size up show the links' rates, and so vouch for all larger sizes.
constexpr Bytes large_buffer = 256_MiB;

bool is_of_its_kind(const MeasuredRuns& runs, const Communicator& group) {
  return is_between_pairs(runs.collective) == is_between_pairs(group.collective) &&
         (runs.hosts > 1 || group.nodes == 1);
}

const char* why_extrapolated(const Doubt& doubt) {
  if (!doubt.doublings) {
    return "the profile has no run of this kind on these links, so real runs may be several times "
           "slower; calibrate on one";
  }
  if (doubt.only_larger_sizes) {
    return "the profile's runs of this kind are all larger, so they show its rate and not its "
           "latency; calibrate on small sizes too";
  }
  if (*doubt.doublings <= most_doublings_checked) return nullptr;
  return "this has over 256 times the GPUs of the profile's runs of its kind and size, and no "
         "prediction so far out has been checked";
}

}  // namespace

Doubt doubt_of(const Profile& profile, const Communicator& group, const Choice* choice,
               Bytes size) {
  Doubt doubt{.other_choice = choice == nullptr};
  // The hosts of one rack do not show the network.
  const bool links_known =
      group.nodes == 1 ||
      unfitted_tiers(profile, std::vector{std::string(fitted_tiers.network)}).empty();
  std::optional<double> by_larger_sizes;
  for (const MeasuredRuns& runs : profile.measured) {
    if (!links_known || !is_of_its_kind(runs, group)) continue;
    if (std::min(size, large_buffer) > 2 * runs.largest.value_or(large_buffer)) continue;
    const double doublings =
        std::max(std::log2(1.0 * group.ranks / runs.hosts / runs.gpus_per_host), 0.0);
    std::optional<double>& least = 2 * size >= runs.smallest ? doubt.doublings : by_larger_sizes;
    least = std::min(least.value_or(doublings), doublings);
  }
  doubt.only_larger_sizes = !doubt.doublings && by_larger_sizes;
  if (!doubt.doublings) doubt.doublings = by_larger_sizes;
  for (const double factor : {0.5, 1.0, 2.0}) {
    doubt.other_choice =
        doubt.other_choice ||
        std::ranges::count(tuned_choices(group, profile, factor * size), *choice) == 0;
  }
  return doubt;
}

std::optional<TimeRange> time_range_of(const Job& job, const Outcome& outcome) {
  if (!job.doubts) return std::nullopt;
  TimeRange range{outcome.time, outcome.time};
  for (const std::uint32_t index : critical_path(job.workload, outcome)) {
    const Op& op = job.workload.ops[index];
    const Duration time = outcome.ops[index].end - outcome.ops[index].start - op.compute;
    if (op.pattern == Op::no_pattern || time <= Duration()) continue;
    const Doubt& doubt = (*job.doubts)[op.pattern];
    const Duration real = doubt.unpaid ? std::max(time + *doubt.unpaid, doubt.least) : time;
    const double library_share = std::min(doubt.least / real, 1.0);
    // A library overlaps phases that the links' own model runs one after another.
    const Duration least = doubt.unpaid ? std::min(time, doubt.estimate.value_or(time)) : time;
    range.low -= time - least * std::exp(-below.of(doubt, library_share));
    range.high += real * std::exp(above.of(doubt, library_share)) - time;
  }
  // No run of this traffic beats its busiest link by more than the doubt in that link's rate.
  range.low =
      std::max(range.low, std::min(outcome.lower_bound, outcome.time) * std::exp(-below.on_links));
  return range;
}

Warnings range_warnings(const Job& job) {
  Warnings warnings;
  for (const Doubt& doubt : job.doubts.value()) {
    if (const char* const message = why_extrapolated(doubt)) {
      add_warnings(warnings, {{"extrapolated", message}});
    }
  }
  if (std::ranges::any_of(job.workload.ops, [](const Op& op) { return op.compute > 0_s; })) {
    warnings.push_back(
        {"partial-range", "the range covers communication alone, and takes compute as given"});
  }
  return warnings;
}

}  // namespace fabricsim
