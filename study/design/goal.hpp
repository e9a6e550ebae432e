#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

// What to choose, and which designs could still change that. Nothing here simulates.
namespace fabricsim {

inline constexpr double usual_margin = 0.03;

struct DesignGoal {
  /// The cheapest design wins that is at most this much slower than the fastest within the budget.
  double within = usual_margin;
  std::optional<double> budget_usd;
  bool cheapest_tokens = false;  ///< In place of `within`
  bool whole_bill = false;       ///< Costs are of the whole cluster, and not of its network
};

/// What is known of one design.
struct DesignStanding {
  enum class State : std::uint8_t {
    waiting,     ///< Not in the search, or not yet
    bounded,     ///< Its figures are lower bounds
    timed,       ///< Its figures are those of runs
    unfinished,  ///< As `bounded`, but a run was refused or failed
    ruled_out    ///< It cannot run some workload
  };

  State state = State::waiting;
  double cost_usd = 0;
  double time_s = 0;  ///< Weighted over the workloads, as is the next
  double usd_per_million_tokens = 0;
  bool fragile = false;                  ///< It failed a stress test that was required
  std::optional<std::size_t> yields_to;  ///< A design of the same cost that wins a tie with it
};

/// Positions among the standings, of timed designs only.
struct DesignVerdict {
  std::optional<std::size_t> choice;
  std::optional<std::size_t> fastest;       ///< Whatever it costs
  std::optional<std::size_t> pace;          ///< The design that `within` counts from
  std::optional<std::size_t> next_cheaper;  ///< The fastest that costs less than the choice
  std::optional<std::size_t> next_dearer;   ///< The cheapest dearer one that is clearly faster
  std::vector<std::size_t> front;           ///< Cheapest first
};

/// Times within `tolerance` of each other are not clearly different.
[[nodiscard]] DesignVerdict decide(std::span<const DesignStanding> standings,
                                   const DesignGoal& goal, double tolerance);

/// Whether a design that is known only by its bounds might be chosen, or put the choice outside the
/// margin.
[[nodiscard]] bool may_upset(const DesignStanding& bounds,
                             std::span<const DesignStanding> standings,
                             const DesignVerdict& verdict, const DesignGoal& goal,
                             double tolerance);

/// The designs in `state` whose bounds leave room to change the choice, or to beat a point of the
/// front by more than `tolerance`. Cheapest first.
[[nodiscard]] std::vector<std::size_t> contenders(std::span<const DesignStanding> standings,
                                                  DesignStanding::State state,
                                                  const DesignGoal& goal, double tolerance);

}  // namespace fabricsim
