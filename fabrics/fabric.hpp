#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/ids.hpp"
#include "core/warnings.hpp"
#include "fabrics/router.hpp"

namespace fabricsim {

enum class Routing : std::uint8_t;
struct Damage;
struct HostTable;
struct TransportSpec;
struct Wiring;

enum class ScaleUp : std::uint8_t { none, switched, mesh };

/// What a schedule needs to know about a fabric's nodes.
struct FabricShape {
  std::uint32_t nodes = 0;
  std::uint32_t gpus_per_node = 1;
  std::uint32_t nics_per_node = 1;
  ScaleUp scale_up = ScaleUp::none;
  /// By index within the node: the NICs that a GPU owns, or the one that it shares.
  std::vector<std::vector<NicIndex>> nics_of_gpu;
  /// Empty unless the fabric is a torus, whose last axis runs fastest in GpuId.
  std::vector<std::uint32_t> torus_dims;
  bool twisted = false;
  std::uint32_t node_step = 1;  ///< The design comes only in multiples of this many nodes
  /// In a rack of trays, those of one tray; else all of a node's.
  std::uint32_t gpus_per_host = 1;
  /// A segment is the consecutive GPUs that share their leaves, or a dragonfly's router. It need
  /// not hold whole racks. Zero where the fabric has none.
  std::uint32_t gpus_per_segment = 0;
  /// Leaves, of one network, that a segment has and that a full pod or a dragonfly's group has.
  std::uint32_t leaves_per_segment = 1;
  std::uint32_t leaves_per_pod = 0;  ///< Zero where the fabric is one pod
  // Only in an imported fabric, whose segments and pods need be neither consecutive nor equal.
  std::shared_ptr<const HostTable> hosts;
  std::vector<std::uint32_t> node_segments;
  std::vector<std::uint32_t> node_pods;

  [[nodiscard]] std::uint32_t gpus() const { return nodes * gpus_per_node; }
  [[nodiscard]] std::uint32_t node_of(GpuId gpu) const { return gpu / gpus_per_node; }
  [[nodiscard]] std::uint32_t segment_of(GpuId gpu) const {
    if (hosts) return node_segments[node_of(gpu)];
    return gpus_per_segment == 0 ? 0 : gpu / gpus_per_segment;
  }
  /// That of the segment's first leaf.
  [[nodiscard]] std::uint32_t pod_of(GpuId gpu) const {
    if (hosts) return node_pods[node_of(gpu)];
    return leaves_per_pod == 0 ? 0 : segment_of(gpu) * leaves_per_segment / leaves_per_pod;
  }
};

/// A built fabric with its failures. It never changes, so many runs can share it.
class Fabric {
 public:
  virtual ~Fabric() = default;

  [[nodiscard]] virtual const FabricShape& shape() const = 0;

  /// LinkIds run from 0 to this count - 1.
  [[nodiscard]] virtual std::uint32_t link_count() const = 0;
  [[nodiscard]] virtual std::string link_name(LinkId link) const = 0;

  /// "scale_up", "pcie", "host", "leaf_spine", "spine_core", "axis0" and so on.
  [[nodiscard]] virtual const std::vector<std::string>& tier_names() const = 0;
  /// An index into tier_names().
  [[nodiscard]] virtual std::uint32_t tier_of(LinkId link) const = 0;

  /// The share, 0 to 1, of a NIC's rate that the failures present from the start leave it.
  [[nodiscard]] virtual double nic_health(std::uint32_t node, NicIndex nic) const = 0;

  /// Every device and cable. Takes time and memory in proportion to the links.
  [[nodiscard]] virtual Wiring wiring() const = 0;

  // What an engine of packets needs besides.
  [[nodiscard]] virtual std::string_view type_name() const = 0;
  [[nodiscard]] virtual const TransportSpec* transport() const = 0;  ///< Null if it has none
  [[nodiscard]] virtual Routing routing() const = 0;
  /// Whether spraying takes no notice of how fast each path is.
  [[nodiscard]] virtual bool sprays_evenly() const { return false; }
  [[nodiscard]] virtual std::span<const Damage> damages() const = 0;

  /// A routing that this fabric accepts and under which it has a Symmetry while healthy, so that
  /// an all-to-all folds; nothing if there is none.
  [[nodiscard]] virtual std::optional<std::string_view> folding_routing() const {
    return std::nullopt;
  }

  /// What anyone who reads a time or a price of this fabric should know.
  [[nodiscard]] virtual Warnings warnings() const = 0;

  /// The fabric must outlive the router.
  [[nodiscard]] virtual std::unique_ptr<Router> make_router(
      const RoutingOptions& options) const = 0;
};

}  // namespace fabricsim
