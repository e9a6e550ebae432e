#pragma once

#include <cstddef>
#include <vector>

#include "study/analysis/races.hpp"

namespace fabricsim {

/// Races that have the same winners. Undecided ones have none, and so do those that none finished.
struct Wins {
  std::vector<Rival> winners;
  bool decided = true;
  std::vector<const Race*> races;
};

/// Races that differ only along the grid's axis.
struct Series {
  Position given;            ///< With the axis left open
  std::vector<Wins> reigns;  ///< Each of consecutive races, in the order of the axis
  /// The sizes at which the lead passes from one rival to another. There is none across an
  /// undecided race, where it may pass more than once.
  std::vector<Bytes> crossovers;
};

/// What wins where. It refers to the races.
struct Winners {
  std::vector<Series> series;
  std::vector<Wins> tally;  ///< Of the races that have winners, the most wins first
  std::size_t undecided = 0;
  /// Where a sole winner is furthest ahead; null if there is none or any race is undecided.
  const Race* widest_lead = nullptr;
};

[[nodiscard]] Winners find_winners(const Grid& grid, const std::vector<Race>& races);

}  // namespace fabricsim
