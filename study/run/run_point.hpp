#pragma once

#include <functional>
#include <utility>

#include "input/scenario.hpp"
#include "sim/simulate.hpp"
#include "study/results/result.hpp"
#include "workloads/job.hpp"

namespace fabricsim {

/// An observer of progress alone.
class ProgressListener : public Observer {
 public:
  explicit ProgressListener(std::function<void(double share)> hear) : hear_(std::move(hear)) {}

  void progress(double share) override { hear_(share); }

 private:
  std::function<void(double)> hear_;
};

struct RunOptions {
  Engine engine = Engine::fast;
  /// Hears the progress of all candidates, and the flows of the fastest only.
  Observer* observer = nullptr;
  /// Called with the estimated memory before anything is simulated. It may wait for room.
  std::function<void(Bytes)> reserve;
  /// Called with the fastest candidate, if there is one, while its fabric still exists.
  std::function<void(const Fabric&, const Job&, const Outcome&)> finished;
  WorkLimit* limit = nullptr;  ///< A search of layouts keeps to one of its own
};

/// Simulates each candidate algorithm and keeps the fastest; with `jobs`, for each job alone, and
/// then those together. A run that is refused, cut off or left
/// unfinished gives a result with that status. Throws KeyError for a scenario that is not valid.
[[nodiscard]] Result run_point(const Scenario& scenario, const RunOptions& options = {});

}  // namespace fabricsim
