#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/ids.hpp"
#include "fabrics/fabric.hpp"

namespace fabricsim {

/// The parts of a cluster that a job cannot have.
struct Reserved {
  struct OtherJob {
    std::string name;
    std::vector<GpuId> gpus;
  };

  std::vector<std::uint32_t> storage;  ///< Nodes
  double occupied = 0;  ///< The share of the other nodes, drawn by the seed, that is already taken
  std::vector<OtherJob> jobs;
};

/// Where a job's ranks run. Ranks fill one node's first free GPUs, then the next node's.
struct PlacementSpec {
  enum class Order : std::uint8_t {
    packed,
    random,
    listed,
    min_cut,  ///< The GPUs of `packed`, whose order a training job then chooses
    leaf,     ///< Under as few leaves as may be
    pod,
  };

  std::optional<std::uint32_t> ranks;          ///< All that fit if unset
  std::optional<std::uint32_t> gpus_per_node;  ///< All if unset
  Order order = Order::packed;
  /// When listed. Only a list may name a node that is occupied, or that another job has a part of.
  std::vector<std::uint32_t> nodes;
  Reserved reserved;
  std::string hosts;  ///< In place of `nodes`: a Slurm host list
};

/// The GPU of each rank. If the job does not fit, throws a KeyError for `ranks`,
/// `gpus_per_node` or `placement`.
[[nodiscard]] std::vector<GpuId> place_ranks(const PlacementSpec& spec, const FabricShape& shape,
                                             std::uint64_t seed);

/// Reads ", since storage has 2 nodes and job "a" has 64 GPUs"; empty if nothing is reserved.
[[nodiscard]] std::string since_reserved(const Reserved& reserved, const FabricShape& shape);

/// Throws a KeyError for `key` unless there are some nodes, and each exists and is listed once.
void check_listed_nodes(const char* key, const std::vector<std::uint32_t>& listed,
                        std::uint32_t nodes);

}  // namespace fabricsim
