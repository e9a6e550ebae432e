#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "study/design/evaluator.hpp"
#include "study/design/goal.hpp"
#include "study/design/space.hpp"

namespace fabricsim {

/// So that the same parts added in another order cost the same.
[[nodiscard]] double in_whole_cents(double usd);

/// One workload on one design, in its fastest layout.
struct DesignRun {
  KeyValues layout;  ///< What turns `layout: best` into that layout; empty without it
  Result result;
};

/// The bounds and runs so far of each design, workload and layout.
class Scoreboard {
 public:
  Scoreboard(const DesignSpace& space, const DesignGoal& goal, Evaluator& evaluator);

  /// Lets a workload use a layout on a design. With no settings it runs as the scenario says.
  void offer(std::size_t design, std::size_t workload, const KeyValues& layout);
  /// Bounds all that was offered.
  void bound();
  /// Gives each design the one run that tells most about it. A run of over `most_work` is given up,
  /// and only raises its bound.
  void advance(std::span<const std::size_t> designs, double most_work);
  /// The most work that the design's next run has been given in vain; or 0.
  [[nodiscard]] double work_in_vain(std::size_t design) const;
  /// Runs these workloads on each design as the scenario says, with any search of layouts.
  void run_in_full(std::span<const std::size_t> designs, std::span<const std::size_t> workloads);
  /// Once stopped: gives up the layouts yet to be run, wherever another has finished.
  void keep_what_finished();
  void mark_fragile(std::size_t design) { standings_[design].fragile = true; }

  [[nodiscard]] const std::vector<DesignStanding>& standings() const { return standings_; }
  /// Nothing until a run has finished.
  [[nodiscard]] std::optional<DesignRun> best(std::size_t design, std::size_t workload) const;
  /// Of a design that is ruled out or unfinished: a run that says why.
  [[nodiscard]] Result failure(std::size_t design) const;
  /// The designs that have had a run.
  [[nodiscard]] std::size_t simulated() const;

 private:
  struct Attempt {
    KeyValues layout;
    std::optional<PointBound> bound;
    std::optional<Result> result;
    double work_in_vain = 0;
  };
  using Attempts = std::vector<Attempt>;
  struct Place {
    std::size_t design;
    std::size_t workload;
    std::size_t attempt;
  };

  /// Positions among one workload's attempts.
  struct Leaders {
    std::optional<std::size_t> fastest;
    std::optional<std::size_t> next;  ///< Has the least bound of those that may yet beat it
  };

  [[nodiscard]] Leaders leaders(const Attempts& attempts) const;
  [[nodiscard]] DesignStanding standing_of(const Attempts& attempts) const;
  [[nodiscard]] std::vector<Point> points_at(const std::vector<Place>& places) const;
  [[nodiscard]] std::optional<Place> next_run(std::size_t design) const;
  void run(const std::vector<Place>& places, double most_work);
  void require_same_work(const Place& place);
  void update(std::size_t design);

  const DesignSpace& space_;
  Evaluator& evaluator_;
  std::vector<std::vector<Attempts>> attempts_;  ///< By design and workload
  std::vector<DesignStanding> standings_;
  std::vector<bool> simulated_;
  std::vector<std::optional<Place>> first_runs_;  ///< By workload
};

}  // namespace fabricsim
