#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "study/results/result.hpp"
#include "study/run/run_point.hpp"
#include "study/study.hpp"

namespace fabricsim {

/// One of `count` disjoint parts of a study that together cover it.
struct Shard {
  std::size_t index = 0;
  std::size_t count = 1;

  /// "2/8". Throws InputError.
  [[nodiscard]] static Shard parse(std::string_view text);

  /// The indices of its points, rising.
  [[nodiscard]] std::vector<std::size_t> points(const Study& study) const;
};

struct Progress {
  std::size_t total = 0;
  std::size_t reused = 0;
  std::size_t finished = 0;  ///< The reused ones included
  double under_way = 0;      ///< The shares of the running points that are done, summed
};

struct StudyOptions {
  Engine engine = Engine::fast;
  unsigned jobs = 0;   ///< At most, as memory allows; 0 for one per core
  std::string folder;  ///< For results to be stored in and resumed from; empty for none
  Shard shard;
  double most_work = std::numeric_limits<double>::infinity();  ///< Of a run; see WorkLimit
  std::function<void(const Progress&)> progress;
  /// Asked before any run starts, and then often. True ends the study with the runs that finished.
  std::function<bool()> stop;
  /// Runs one point, in a worker process.
  std::function<Result(const Scenario&, const RunOptions&)> run = run_point;
};

struct StudyRun {
  std::vector<Result> results;  ///< By rising index; all of the shard's unless it was stopped
  Progress progress;
  /// By index: the points that were over `most_work`, and the least time that each could take.
  std::map<std::size_t, Duration> given_up;
  std::string store_error;  ///< If set, it stopped because a result could not be stored
};

/// Runs a study's points in worker processes. A point that is invalid, crashes or runs out of
/// memory gives a result that says so. Throws InputError if no point of a file is valid.
[[nodiscard]] StudyRun run_study(const Study& study, const StudyOptions& options);

}  // namespace fabricsim
