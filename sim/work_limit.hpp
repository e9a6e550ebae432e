#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/errors.hpp"
#include "core/units.hpp"

namespace fabricsim {

inline constexpr double no_work_limit = std::numeric_limits<double>::infinity();

[[nodiscard]] constexpr double work_limit_if(bool applies, double work) {
  if (applies) return work;
  return no_work_limit;
}

/// Lets a search give up on runs of the fast engine that are too long. Work is counted in messages,
/// of about a microsecond each, and never timed, so that no answer depends on the machine.
class WorkLimit {
 public:
  // What each thing costs.
  static constexpr double op = 2.5;  ///< To plan, run and sum up
  static constexpr double flow = 0.35;
  static constexpr double rate_update = 0.08;
  static constexpr double sorted_flow = 1.2;  ///< Into the classes of a fold

  explicit WorkLimit(double most) : most_(most) {}

  [[nodiscard]] bool allows(double work) const { return spent_ + work <= most_; }
  /// Throws Refusal unless it allows that.
  void expect(double work) {
    if (allows(work)) return;
    refused_ = true;
    throw Refusal("it would take too long to simulate");
  }
  void spend(double work) {
    spent_ += work;
    expect(0);
  }

  /// What a run that was given up has shown of its time.
  void note_least_time(Duration time) { least_time_ = std::max(least_time_, time); }

  [[nodiscard]] Duration least_time() const { return least_time_; }
  [[nodiscard]] bool is_finite() const { return std::isfinite(most_); }
  [[nodiscard]] double spent() const { return spent_; }
  [[nodiscard]] bool has_refused() const { return refused_; }

 private:
  double most_;
  double spent_ = 0;
  bool refused_ = false;
  Duration least_time_;
};

}  // namespace fabricsim
