#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "study/analysis/grid.hpp"

namespace fabricsim {

/// A run against the baseline variant's at the same swept values.
struct AgainstBaseline {
  std::optional<double> speedup;       ///< The baseline's time over the run's
  std::optional<double> cost_saving;   ///< A share of the baseline's; negative if it costs more
  std::optional<double> power_saving;  ///< The same
  bool other_work = false;             ///< The two solve different problems, so neither is faster
  /// It has other costs than the baseline, and then no speed-up, or than a rival.
  bool other_costs = false;
};

/// Like `results`. The ratios are unset for a run that did not finish, or whose baseline did not.
[[nodiscard]] std::vector<AgainstBaseline> against_baseline(std::span<const Result> results,
                                                            const std::string& baseline);

/// The least and the most of some ratios.
struct RatioRange {
  double least = std::numeric_limits<double>::infinity();
  double most = 0;

  void add(double ratio);
  [[nodiscard]] bool empty() const { return least > most; }
};

/// A variant over the baseline, at the points where both finished the same work.
struct VariantRatios {
  std::string variant;
  RatioRange time;  ///< Of the medians over seeds
  RatioRange cost;  ///< Empty if the baseline is free
  std::size_t compared = 0;
  std::size_t points = 0;  ///< Compared or not
};

/// In the study's order, without the variants that could be compared nowhere.
[[nodiscard]] std::vector<VariantRatios> variant_ratios(const Grid& grid,
                                                        const std::string& baseline);

/// All that a run's numbers should be shown with: its own warnings, and those that follow from its
/// other fields and from its baseline.
[[nodiscard]] Warnings warnings_of(const Result& result, const AgainstBaseline& compared = {});

/// Each code once, in their order.
[[nodiscard]] std::string warning_codes(const Warnings& warnings, std::string_view joint);

}  // namespace fabricsim
