#include <set>
#include <tuple>

#include "fabrics/hosts.hpp"
#include "fabrics/topology.hpp"
#include "fabrics/torus/torus.hpp"
#include "study/analysis/study_sketches.hpp"

namespace fabricsim {
namespace {

constexpr std::size_t most_nodes_drawn = 8;
constexpr std::size_t most_switches_drawn = 20;
constexpr std::size_t most_failures_drawn = 6;

/// The parts that a fabric's failures touch.
class HarmedParts {
 public:
  explicit HarmedParts(const Topology& fabric) {
    for (const Damage& damage : fabric.damages()) {
      const bool dead = damage.left == 0 && damage.at == Duration() && !damage.until;
      const auto worsen = [dead](Harm& harm) {
        harm = std::max(harm, dead ? Harm::dead : Harm::impaired);
      };
      for (const Cable& cable : damage.parts.cables) worsen(cables_[{cable.duplex, cable.strand}]);
      for (const GpuId gpu : damage.parts.gpus) worsen(gpus_[gpu]);
    }
  }

  [[nodiscard]] Harm of_cable(const Cable& cable) const {
    const auto found = cables_.find({cable.duplex, cable.strand});
    return found == cables_.end() ? Harm::none : found->second;
  }

  [[nodiscard]] Harm of_gpu(GpuId gpu) const {
    return gpus_.contains(gpu) ? gpus_.at(gpu) : Harm::none;
  }

  [[nodiscard]] std::map<std::string, LinkCount> by_tier(const Fabric& fabric) const {
    std::map<std::string, LinkCount> counts;
    for (const auto& [cable, harm] : cables_) {
      counts[fabric.tier_names()[fabric.tier_of(outward(cable.first))]].add(harm);
    }
    return counts;
  }

 private:
  std::map<std::pair<DuplexId, std::uint32_t>, Harm> cables_;  ///< By duplex and strand
  std::map<GpuId, Harm> gpus_;
};

struct Box {
  std::uint32_t row = 0;
  std::uint32_t index = 0;

  auto operator<=>(const Box&) const = default;
};

/// A fabric's cables between boxes, with all of a node's parts as one box.
class Cabling {
 public:
  Cabling(const Topology& fabric, const Inventory& inventory, const HarmedParts& harmed)
      : names_(1 + inventory.switch_tiers.size()) {
    for (std::uint32_t node = 0; node < fabric.shape().nodes; ++node) {
      const bool is_gpu = fabric.shape().gpus_per_node == 1 && !fabric.shape().hosts;
      names_[0].push_back(is_gpu ? "gpu" + std::to_string(node) : node_name(fabric.shape(), node));
    }
    const Wiring wiring = fabric.wiring();
    const std::vector<std::optional<Box>> boxes = box_devices(wiring, fabric.shape(), inventory);
    for (const Edge& edge : wiring.edges) {
      const std::optional<Box>& from = boxes[edge.from];
      const std::optional<Box>& to = boxes[edge.to];
      if (!from || !to || *from == *to) continue;
      cables_.push_back({std::min(*from, *to), std::max(*from, *to),
                         fabric.tier_of(outward(edge.cable.duplex)), harmed.of_cable(edge.cable)});
    }
  }

  /// A few nodes, and above them enough switches that each box drawn shows where it leads.
  void fold_into(FabricSketch& sketch, const std::vector<std::string>& tier_names) const {
    const std::map<Box, Harm> harmed = harmed_boxes();
    std::set<Box> drawn = failures_to_show(harmed);
    const auto nodes = static_cast<std::uint32_t>(names_[0].size());
    for (std::uint32_t node = 0; node < nodes; ++node) {
      if (nodes <= most_nodes_drawn || node < 3 || node + 2 >= nodes) drawn.insert({0, node});
    }
    for (std::uint32_t row = 1; row < names_.size(); ++row) drawn.merge(switches_above(drawn, row));

    std::map<Box, std::size_t> place;
    for (const Box& box : drawn) {
      place[box] = sketch.boxes.size();
      sketch.boxes.push_back({box.row, box.index, names_[box.row][box.index],
                              harmed.contains(box) ? harmed.at(box) : Harm::none});
    }
    std::map<std::tuple<std::size_t, std::size_t, std::uint32_t>, LinkCount> counts;
    for (const BoxCable& cable : cables_) {
      if (drawn.contains(cable.low) && drawn.contains(cable.high)) {
        counts[{place[cable.low], place[cable.high], cable.tier}].add(cable.harm);
      }
    }
    for (const auto& [ends, count] : counts) {
      const auto& [low, high, tier] = ends;
      sketch.bundles.push_back({low, high, tier_names[tier], count});
    }
  }

 private:
  struct BoxCable {
    Box low;
    Box high;
    std::uint32_t tier = 0;
    Harm harm = Harm::none;
  };

  /// Those whose every cable is harmed.
  [[nodiscard]] std::map<Box, Harm> harmed_boxes() const {
    std::map<Box, Harm> least;
    for (const BoxCable& cable : cables_) {
      if (cable.harm != Harm::none) least[cable.low] = least[cable.high] = Harm::dead;
    }
    for (const BoxCable& cable : cables_) {
      for (const Box& end : {cable.low, cable.high}) {
        if (least.contains(end)) least[end] = std::min(least[end], cable.harm);
      }
    }
    std::erase_if(least, [](const auto& entry) { return entry.second == Harm::none; });
    return least;
  }

  /// Some failed boxes, and the ends of some cables that failed on their own.
  [[nodiscard]] std::set<Box> failures_to_show(const std::map<Box, Harm>& harmed) const {
    std::set<Box> shown;
    // From the top, since one failed leaf takes many nodes with it.
    for (auto entry = harmed.end();
         entry != harmed.begin() && shown.size() < most_failures_drawn;) {
      shown.insert((--entry)->first);
    }
    for (const BoxCable& cable : cables_) {
      const bool alone = !harmed.contains(cable.low) && !harmed.contains(cable.high);
      if (cable.harm != Harm::none && alone && shown.size() < most_failures_drawn) {
        shown.insert({cable.low, cable.high});
      }
    }
    return shown;
  }

  std::vector<std::optional<Box>> box_devices(const Wiring& wiring, const FabricShape& shape,
                                              const Inventory& inventory) {
    std::vector<std::optional<Box>> boxes;
    std::uint32_t gpus = 0;
    std::uint32_t nics = 0;
    for (const Wiring::Device& device : wiring.devices) {
      std::optional<Box>& box = boxes.emplace_back();
      const auto tier = std::ranges::find(inventory.switch_tiers, device.kind, &SwitchTier::name);
      if (device.kind == "gpu") box = {0, shape.node_of(gpus++)};
      if (device.kind == "nic") box = {0, nics++ / shape.nics_per_node};
      if (tier == inventory.switch_tiers.end()) continue;
      const auto row = static_cast<std::uint32_t>(1 + (tier - inventory.switch_tiers.begin()));
      box = {row, static_cast<std::uint32_t>(names_[row].size())};
      names_[row].push_back(device.name);
    }
    return boxes;
  }

  [[nodiscard]] std::set<Box> switches_above(const std::set<Box>& drawn, std::uint32_t row) const {
    std::set<Box> chosen;
    if (names_[row].size() <= most_switches_drawn) {
      for (std::uint32_t index = 0; index < names_[row].size(); ++index)
        chosen.insert({row, index});
      return chosen;
    }
    std::map<Box, std::set<Box>> neighbours;
    for (const BoxCable& cable : cables_) {
      if (cable.high.row == row && drawn.contains(cable.low))
        neighbours[cable.low].insert(cable.high);
    }
    // Each box names its neighbours from both ends in turn, while a whole round still fits.
    for (std::size_t round = 0; round < most_nodes_drawn; ++round) {
      std::set<Box> more = chosen;
      for (auto& [box, left] : neighbours) {
        if (left.empty()) continue;
        more.insert(left.extract(round % 2 == 0 ? left.begin() : std::prev(left.end())));
      }
      if (more.size() > most_switches_drawn) break;
      chosen = std::move(more);
    }
    // Switches that link to each other, as in a dragonfly, show that only when there are several.
    const auto is_sideways = [row](const BoxCable& cable) {
      return cable.low.row == row && cable.high.row == row;
    };
    if (std::ranges::any_of(cables_, is_sideways)) {
      for (std::uint32_t index = 0; chosen.size() < most_switches_drawn; ++index) {
        chosen.insert({row, index});
      }
    }
    return chosen;
  }

  std::vector<std::vector<std::string>> names_;  ///< By row and index
  std::vector<BoxCable> cables_;
};

std::vector<FabricSketch::Chip> torus_corner(const TorusGrid& grid, const HarmedParts& harmed) {
  const std::uint32_t axes = std::min(grid.axis_count(), 3U);
  const auto side = [&](std::uint32_t axis) {
    return axis < axes ? std::min(grid.axes()[axis].size, axis < 2 ? 4 : 3) : 1;
  };
  std::vector<FabricSketch::Chip> corner;
  for (std::int32_t index = 0; index < side(0) * side(1) * side(2); ++index) {
    const TorusGrid::Vector at = {index % side(0), index / side(0) % side(1),
                                  index / side(0) / side(1)};
    const GpuId gpu = grid.vertex_at(at);
    corner.push_back({{at.begin(), at.begin() + axes}, harmed.of_gpu(gpu)});
    for (std::uint32_t axis = 0; axis < axes; ++axis) {
      corner.back().links.push_back(harmed.of_cable({grid.duplex(gpu, axis)}));
    }
  }
  return corner;
}

}  // namespace

void LinkCount::add(Harm harm) {
  ++(harm == Harm::dead ? dead : harm == Harm::impaired ? impaired : whole);
}

FabricSketch sketch_fabric(const FabricSpec& spec, bool wired) {
  const std::unique_ptr<Topology> fabric = build_topology(spec);
  const HarmedParts harmed(*fabric);
  FabricSketch sketch{fabric->inventory(), fabric->shape(), harmed.by_tier(*fabric)};
  if (const auto* torus = dynamic_cast<const Torus*>(fabric.get())) {
    sketch.corner = torus_corner(torus->grid(), harmed);
  } else if (wired) {
    Cabling(*fabric, sketch.inventory, harmed).fold_into(sketch, fabric->tier_names());
  }
  return sketch;
}

}  // namespace fabricsim
