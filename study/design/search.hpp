#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "study/design/stress.hpp"

namespace fabricsim {

struct DesignProgress {
  std::string_view stage;
  Progress batch;
  std::size_t simulated = 0;  ///< Designs
  std::size_t candidates = 0;
  std::optional<DesignStanding> choice;  ///< So far
};

/// In a large space, the messages after which a run is given up.
struct RunLimits {
  double first_try = 3e6;
  double last_try = 4e7;  ///< If it could still change the choice
  double stress_test = 1e7;
};

struct DesignOptions {
  DesignGoal goal;
  std::optional<std::vector<Stress>> stresses;  ///< As StressTester takes them
  bool robust = false;      ///< The choice must keep its margin in the stress tests
  bool exhaustive = false;  ///< No heuristics, however large the space
  StudyOptions running;     ///< Its `progress` is not used. A shard searches a part of the designs
  std::function<void(const DesignProgress&)> progress;
  RunLimits limits;
};

/// Another design would be chosen if one kind of part had another price.
struct PriceSwing {
  BillItem::Kind kind = BillItem::Kind::transceivers;
  double factor = 1;
  std::optional<std::size_t> choice;  ///< Unset if none would be within the budget
};

/// Numbers stand for designs of the space.
struct DesignAnswer {
  DesignSpace space;
  DesignGoal goal;
  std::vector<DesignStanding> standings;
  DesignVerdict verdict;
  std::map<std::size_t, std::vector<DesignRun>> runs;  ///< Of each timed design, by workload
  std::size_t simulated = 0;                           ///< Designs that had a run

  std::vector<std::size_t> finalists;  ///< The choice, the fastest and the richest, each once
  std::vector<StressTest> stress_tests;
  double stress_margin = 0;  ///< The slowdown that the choice is allowed in those
  bool robust = false;
  std::vector<PriceSwing> price_swings;
  std::vector<std::size_t>
      other_routings;  ///< Designs that had a run, and are wired as the choice is

  // The heuristics. Each is zero where it was not used.
  std::size_t layout_searches = 0;  ///< Designs searched in full, whose layouts the others borrowed
  std::size_t untried_routings = 0;

  /// Designs that might have changed the answer, had they finished; with the first one's message.
  Remark unfinished;
  std::vector<std::size_t> too_long;  ///< Those that might be chosen, but were given up
  Remark ruled_out;                   ///< Likewise, those that cannot run some workload
  bool stopped = false;
  bool is_shard = false;
  std::string store_error;
  Progress runs_done;
};

/// Throws InputError if no design can meet the goal whatever its time, or none can run the work.
[[nodiscard]] DesignAnswer search_designs(DesignSpace space, const DesignOptions& options);

/// The prices that would change the choice, with designs that were not run taken at their bounds.
[[nodiscard]] std::vector<PriceSwing> price_swings(const DesignAnswer& answer);

/// The choice as an ordinary scenario, for a file at `path`. Several workloads become variants.
[[nodiscard]] std::string saved_scenario(const DesignAnswer& answer, const std::string& path);

}  // namespace fabricsim
