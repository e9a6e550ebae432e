#pragma once

#include <string>
#include <utility>
#include <vector>

#include "study/param.hpp"
#include "validate/comparison.hpp"

namespace fabricsim {

/// One cluster that the logs may have come from: a variant, at one value of each swept key.
struct Hypothesis {
  std::string variant;
  Params params;
  std::vector<Case> cases;  ///< One for each table; none if it is cut off
  std::string cut_off;      ///< Why its failures would not have let the logs finish

  // Set by rank_hypotheses().
  /// A mean of the errors under Cauchy's loss: 0.1 if all are 10%. Unlike a median it sees a fault
  /// that shows at a few sizes, and unlike a plain mean it is not swayed by one wild sample.
  double misfit = 0;
  bool plausible = false;  ///< It explains the logs, and none does so clearly better
  /// Where it stands for several seeds, as the best of them: each seed and its misfit, best first.
  std::vector<std::pair<Param, double>> seeds;

  [[nodiscard]] std::string label() const { return point_label(variant, params); }
};

struct Ranking {
  std::vector<Hypothesis> hypotheses;  ///< The best first, and those that are cut off last
  double scatter = 0;                  ///< Of the logs about the best one's predictions, as a share
  std::string verdict;
  Warnings warnings;  ///< The verdict again, unless it names one hypothesis
};

/// Throws Unreachable if all are cut off.
[[nodiscard]] Ranking rank_hypotheses(std::vector<Hypothesis> hypotheses);

}  // namespace fabricsim
