#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "input/scenario.hpp"
#include "study/analysis/schedule_loads.hpp"
#include "study/results/result.hpp"

namespace fabricsim {

/// As much of a collective's steps as one drawing can show, in the state of time zero. Its bytes
/// and times are in proportion to the size, among sizes that take as many steps.
struct StepSketch {
  struct Arrow {
    Rank from = 0;
    Rank to = 0;
    Bytes size;
    Duration busiest_time;  ///< What the busiest link on its path needs for the step
  };
  /// A run of like steps.
  struct Step {
    StepLoad load;
    std::vector<Arrow> arrows;      ///< Unless there are planes
    std::vector<Bytes> link_bytes;  ///< Of the planes' links
    std::vector<GpuId> partners;    ///< Of chip 0, where there are planes
  };
  struct Chip {
    GpuId gpu = 0;
    bool dead = false;
    std::vector<std::size_t> links;  ///< Indices into `link_bytes`: + and - on each axis
  };
  /// Of a torus, through its first chip.
  struct Plane {
    std::int32_t columns = 1;
    std::int32_t rows = 1;
    std::vector<std::uint32_t> axes;  ///< Places in `dims`
    std::vector<Chip> chips;
  };

  Bytes size;
  std::size_t ranks = 0;
  std::uint32_t step_count = 0;
  bool sampled = false;  ///< Some arrows are left out
  std::vector<Plane> planes;
  std::vector<std::size_t> dead_links;  ///< Among the planes'
  std::vector<Step> steps;              ///< The first few that send anything
};

/// Sketches the collectives of one study, within bounds on the time and space that they take.
class StepSketcher {
 public:
  /// `ran` names what the run chose. Nothing unless the workload is one collective with
  /// a schedule in steps that is small enough.
  [[nodiscard]] std::optional<StepSketch> sketch(const Scenario& scenario, const Subject& ran);

  [[nodiscard]] bool is_spent() const { return attempts_left_ == 0 || marks_left_ <= 0; }

 private:
  std::size_t attempts_left_ = 200;
  double messages_left_ = 6e6;
  double marks_left_ = 200'000;  ///< Arrows and links
};

}  // namespace fabricsim
