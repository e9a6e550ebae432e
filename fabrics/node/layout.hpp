#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fabrics/health.hpp"
#include "fabrics/spec.hpp"
#include "fabrics/wiring.hpp"

namespace fabricsim {

/// Throws KeyError for a node that cannot be built.
void check_node(const NodeSpec& node);

/// The links inside the nodes and from their NICs to the network. Each node's duplexes are one
/// block: scale-up, then PCIe, then between sockets, then NIC ports. GPUs are indexed within
/// their node.
class NodeLayout {
 public:
  enum class Kind : std::uint8_t { scale_up, pcie, socket, host };

  /// A duplex, as the `index`-th of its kind in its node.
  struct Slot {
    std::uint32_t node;
    Kind kind;
    std::uint32_t index;
  };

  struct Gpu {
    std::uint32_t island;  ///< Scale-up joins the GPUs of one island
    std::uint32_t socket;
    std::uint32_t first_nic;
  };

  struct Nic {
    std::uint32_t first_gpu;  ///< Of those that own or share it
    std::uint32_t gpus;
  };

  /// Each NIC has `sides` ports like `port_link`. The first node's block starts at `first`.
  NodeLayout(const FabricSpec& spec, std::uint32_t sides, LinkSpec port_link, DuplexId first);

  [[nodiscard]] const FabricShape& shape() const { return shape_; }
  [[nodiscard]] const Gpu& gpu(std::uint32_t index) const { return gpus_[index]; }
  [[nodiscard]] const Nic& nic(std::uint32_t index) const { return nics_[index]; }
  [[nodiscard]] std::uint32_t nics_per_gpu() const { return nics_per_gpu_; }
  [[nodiscard]] std::uint32_t sides() const { return sides_; }
  [[nodiscard]] std::uint32_t island_size() const { return island_size_; }
  [[nodiscard]] bool has(Kind kind) const { return count(kind) > 0; }
  [[nodiscard]] std::uint32_t count(Kind kind) const { return of(kind).count; }
  [[nodiscard]] const LinkSpec& link(Kind kind) const { return of(kind).link; }
  [[nodiscard]] static std::string_view tier_name(Kind kind);

  [[nodiscard]] DuplexId first() const { return first_; }
  [[nodiscard]] DuplexId end() const { return first_ + shape_.nodes * block_; }
  [[nodiscard]] DuplexId duplex(std::uint32_t node, Kind kind, std::uint32_t index) const {
    return first_ + node * block_ + of(kind).offset + index;
  }
  [[nodiscard]] DuplexId port(std::uint32_t node, std::uint32_t nic, std::uint32_t side) const {
    return duplex(node, Kind::host, nic * sides_ + side);
  }
  /// Between two GPUs of one island of a mesh.
  [[nodiscard]] LinkId mesh_link(std::uint32_t node, std::uint32_t from, std::uint32_t to) const {
    const std::uint32_t island = gpus_[from].island;
    const std::uint32_t base = island * island_size_;
    return pair_link(duplex(node, Kind::scale_up, island * pair_count(island_size_)), from - base,
                     to - base);
  }
  [[nodiscard]] Slot slot_of(DuplexId duplex) const;
  [[nodiscard]] std::string name(DuplexId duplex) const;

  /// The cables of a link such as "node0/nic3/port0"; nothing if the name has another form.
  [[nodiscard]] std::optional<std::vector<Cable>> find_link(std::string_view name) const;
  [[nodiscard]] std::string link_forms() const;
  /// With its links and any NICs that are its alone.
  [[nodiscard]] Parts gpu_parts(GpuId gpu) const;
  [[nodiscard]] Parts node_parts(std::uint32_t node) const;
  [[nodiscard]] Parts scale_up_switch_parts(std::uint32_t node) const;

  /// Adds the GPUs, then the NICs in order, and then all else that is inside the nodes.
  void wire(Wiring& wiring) const;

 private:
  struct Run {
    std::uint32_t offset = 0;
    std::uint32_t count = 0;
    LinkSpec link;
  };

  [[nodiscard]] const Run& of(Kind kind) const { return runs_[static_cast<std::size_t>(kind)]; }
  [[nodiscard]] Pair mesh_pair(std::uint32_t index) const;
  [[nodiscard]] std::vector<Cable> cables(std::uint32_t node, Kind kind, std::uint32_t first,
                                          std::uint32_t count) const;
  [[nodiscard]] std::vector<Cable> scale_up_cables(std::uint32_t node, std::uint32_t gpu) const;
  void wire_scale_up(std::uint32_t node, Wiring& wiring) const;
  void wire_nics(std::uint32_t node, std::uint32_t first_nic, Wiring& wiring) const;

  FabricShape shape_;
  std::uint32_t sides_;
  std::uint32_t island_size_;
  std::uint32_t sockets_;
  std::uint32_t nics_per_gpu_;
  std::vector<Gpu> gpus_;
  std::vector<Nic> nics_;
  std::array<Run, 4> runs_;
  DuplexId first_;
  std::uint32_t block_ = 0;
};

}  // namespace fabricsim
