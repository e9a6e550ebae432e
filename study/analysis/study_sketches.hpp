#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fabrics/fabric.hpp"
#include "fabrics/inventory.hpp"
#include "input/scenario.hpp"
#include "study/analysis/grid.hpp"
#include "study/analysis/schedule_loads.hpp"
#include "study/results/result.hpp"

namespace fabricsim {

/// What a scenario's failures do to a part.
enum class Harm : std::uint8_t {
  none,
  impaired,  ///< Slowed, or down for part of the time
  dead,      ///< Down from start to end
};

/// Some links, by what failures do to them.
struct LinkCount {
  std::uint32_t whole = 0;
  std::uint32_t impaired = 0;
  std::uint32_t dead = 0;

  void add(Harm harm);
};

/// As much of a fabric as one drawing can show.
struct FabricSketch {
  /// Row 0 holds the nodes, and later rows the tiers of switches.
  struct Box {
    std::uint32_t row = 0;
    std::uint32_t index = 0;
    std::string name;
    Harm harm = Harm::none;  ///< The least that any of its links suffers
  };
  struct Bundle {
    std::size_t low = 0;  ///< Index into `boxes`
    std::size_t high = 0;
    std::string tier;
    LinkCount links;
  };
  /// A chip in the corner of a torus's first three axes.
  struct Chip {
    std::vector<std::int32_t> coordinates;
    Harm harm = Harm::none;
    std::vector<Harm> links;  ///< To its + neighbour on each of those axes
  };

  Inventory inventory;
  FabricShape shape;
  std::map<std::string, LinkCount> harmed_links;  ///< By tier, in the whole fabric; none is whole
  std::vector<Box> boxes;                         ///< A few of each row, failed ones among them
  std::vector<Bundle> bundles;
  std::vector<Chip> corner;
};

/// Boxes and bundles take time in proportion to the links, so they are left out unless `wired`.
[[nodiscard]] FabricSketch sketch_fabric(const FabricSpec& spec, bool wired);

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

/// Sketches that several runs may share.
template <class Sketch>
struct SharedSketches {
  std::vector<Sketch> sketches;
  std::vector<std::optional<std::size_t>> index_of;  ///< By row; unset for a run that has none
};

// These build each fabric afresh, so a large study gets only some of its sketches.

[[nodiscard]] SharedSketches<FabricSketch> sketch_fabrics(const Study& study, const Grid& grid);
/// Runs that differ only in size, and take as many steps, share the sketch of the largest.
[[nodiscard]] SharedSketches<StepSketch> sketch_steps(const Study& study, const Grid& grid);

}  // namespace fabricsim
