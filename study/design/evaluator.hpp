#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/work_limit.hpp"
#include "study/run/runner.hpp"

namespace fabricsim {

/// What is proved of a point without simulating it. Zero where nothing is.
struct PointBound {
  Duration time;
  double usd_per_million_tokens = 0;
  std::string invalid;  ///< Why it cannot run at all; or empty

  [[nodiscard]] PointBound raised_to(Duration least) const {
    if (least <= time) return *this;
    return {least, time > Duration() ? usd_per_million_tokens * (least / time) : 0};
  }
};

/// Where a run was stopped first it has neither.
struct PointRun {
  std::optional<Result> result;
  std::optional<Duration> least_time;  ///< Only if it was given up as too long
};

/// Bounds and runs batches of points in worker processes, through the store. Where it was stopped
/// first, a point gets nothing.
class Evaluator {
 public:
  /// The shard of `options` is not used.
  explicit Evaluator(StudyOptions options);

  [[nodiscard]] std::vector<std::optional<PointBound>> bound(const std::vector<Point>& points);
  /// Runs no point twice with the same `most_work`, which is a WorkLimit's.
  [[nodiscard]] std::vector<PointRun> run(const std::vector<Point>& points, double most_work,
                                          std::optional<Engine> engine = {});

  /// By a signal, or since a result could not be stored.
  [[nodiscard]] bool stopped() const;
  [[nodiscard]] const std::string& store_error() const { return store_error_; }
  /// Finished runs, and those of them that were found in the store.
  [[nodiscard]] const Progress& runs() const { return runs_; }

 private:
  StudyOptions options_;
  /// By the digest of the engine and the scenario, with the limit under which it ran.
  std::map<std::string, std::pair<PointRun, double>> known_;
  std::string store_error_;
  Progress runs_;
};

/// Whether the point's training step has `layout: best`.
[[nodiscard]] bool searches_layouts(const Point& point);

}  // namespace fabricsim
