#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "study/analysis/grid.hpp"

namespace fabricsim {

/// Times this close are a tie, since the engine may by default be off by as much.
inline constexpr double tie_margin = 0.005;

/// What is known of a time.
enum class Standing : std::uint8_t {
  finished,
  ruled_out,  ///< Unreachable or invalid: it would finish on no machine
  unknown,    ///< Missing, too large or failed: it may yet turn out the fastest
};

[[nodiscard]] Standing standing_of(const Result& result);

/// One way to solve a problem.
struct Rival {
  Position levels;        ///< Of the factors in which rivals differ
  std::string algorithm;  ///< Or else one of those that a run chose from
  std::string protocol;

  auto operator<=>(const Rival&) const = default;
};

struct Entrant {
  Rival rival;
  Standing standing = Standing::finished;
  Duration time;  ///< The median over seeds, all of which must finish
  /// Of a run with about that time, or one that did not finish. Unset for a missing point.
  std::optional<std::size_t> row;
  std::optional<TimeRange> time_range;
};

/// The ways in which a study set out to solve one problem.
struct Race {
  Position given;
  std::vector<Entrant> finished;  ///< Fastest first
  std::vector<Entrant> unfinished;
  /// No result still to come could change its order, and all that finished did the same work under
  /// the same costs.
  bool decided = true;
  bool mixed_costs = false;

  /// The fastest and those that tie with it, sorted. Empty unless it is decided.
  [[nodiscard]] std::vector<Rival> winners() const;
  /// Whether it has winners, whose lead over some loser is within doubt.
  [[nodiscard]] bool in_doubt() const;
  /// Null if it did not finish.
  [[nodiscard]] const Entrant* find(const Rival& rival) const;
};

/// One race for each position of the `given` factors, in their order, between the positions of the
/// `rival` factors. An entrant counts with its best level of any other factor but the seed.
[[nodiscard]] std::vector<Race> hold_races(const Grid& grid, const FactorFilter& given,
                                           const FactorFilter& rival);

/// Between the contested factors or, if there are none, the algorithms that each run chose from.
/// Empty if the study compares nothing.
[[nodiscard]] std::vector<Race> main_races(const Grid& grid);

/// The run of an entrant that finished.
[[nodiscard]] const Result& run_of(const Grid& grid, const Entrant& entrant);

}  // namespace fabricsim
