#pragma once

#include <optional>

#include "core/units.hpp"
#include "core/warnings.hpp"

namespace fabricsim {

struct Communicator;
struct Choice;
struct Job;
struct Outcome;
struct Profile;

/// Around a predicted time, and meant to hold four real runs in five.
struct TimeRange {
  Duration low;
  Duration high;
};

/// How far one collective lies from what a profile's logs showed.
struct Doubt {
  /// Of the ranks, beyond the largest run of its kind. Unset if there was none.
  std::optional<double> doublings;
  bool only_larger_sizes = false;  ///< Those runs show its rate, and not its latency
  /// NCCL would change to another algorithm or protocol nearby, or never runs this one here.
  bool other_choice = false;
  /// Under the library's costs, its time on links of any rate.
  Duration least;
  /// And on links of its own, where that is known.
  std::optional<Duration> estimate;
  /// What those costs add to the links' time, where the run itself leaves them out.
  std::optional<Duration> unpaid;
};

/// `choice` is null for an algorithm that NCCL lacks.
[[nodiscard]] Doubt doubt_of(const Profile& profile, const Communicator& group,
                             const Choice* choice, Bytes size);

/// From the doubts of the collectives on the critical path; compute is taken as given. Nothing
/// without a profile.
[[nodiscard]] std::optional<TimeRange> time_range_of(const Job& job, const Outcome& outcome);

/// What the range of a job with doubts cannot be trusted for.
[[nodiscard]] Warnings range_warnings(const Job& job);

}  // namespace fabricsim
