#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "study/analysis/inspection.hpp"
#include "study/check.hpp"
#include "study/study.hpp"

namespace fabricsim {

struct WeightedWorkload {
  std::string name;   ///< Empty if it is the only one
  double weight = 1;  ///< They add up to 1
};

/// One way to build the cluster.
struct Design {
  Inspection fabric;          ///< With the variant and the keys that set this design apart
  std::vector<Point> points;  ///< An ordinary scenario for each workload
  Routing routing = Routing::ecmp;
  /// In the built-in space: the same wiring under the routing that spreads load best, if that is
  /// another design.
  std::optional<std::size_t> best_routed;
};

/// All that `design` chooses from.
struct DesignSpace {
  std::string name;
  std::vector<WeightedWorkload> workloads;
  std::vector<Design> designs;  ///< Never empty
  /// The others, by cause: "invalid", "building-power" or "link-reach". With the first's message.
  std::vector<Remark> excluded;
  bool built_in = false;
  std::vector<std::string> fixed_keys;  ///< Keys of the built-in space that the scenario gives
  double tolerance = 0;                 ///< The largest `model.tolerance`
  Warnings gpu_prices;                  ///< Of the designs whose GPUs are priced as another kind

  [[nodiscard]] std::size_t candidates() const {
    return designs.size() + sum_of(excluded, &Remark::points);
  }
};

/// The study's variants and its swept hardware and software, or without any the built-in space.
/// Other swept keys multiply the workloads. Throws InputError if no design is left.
[[nodiscard]] DesignSpace design_space(const Study& study);

/// Of one figure for each workload: the geometric mean, so that a workload counts by its weight
/// and not by how long one run of it takes.
[[nodiscard]] double weighted_mean(const std::vector<WeightedWorkload>& workloads,
                                   const std::vector<double>& figures);

}  // namespace fabricsim
