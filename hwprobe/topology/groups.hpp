#pragma once

#include <vector>

#include "hwprobe/topology/node.hpp"

namespace fabricsim {

/// What a process that drives one GPU should use.
struct GpuGroup {
  /// Positions in the node's NICs: those on the GPU's PCIe switch or, failing that, the nearest in
  /// its NUMA node that are no nearer to another GPU. GPUs on one switch list the same NICs.
  /// Slow NICs count only for a GPU that has no others.
  std::vector<int> nics;
  std::vector<int> nic_share;  ///< its even share of those
  LinkClass nic_class = LinkClass::unknown;
  std::vector<int> cpus;
};

/// For each of the node's NICs, whether it has at most half the rate of the kind that carries the
/// most. Such ports serve management or storage.
[[nodiscard]] std::vector<bool> slow_nics(const NodeTopology& node);

/// One for each of the node's GPUs, in their order.
[[nodiscard]] std::vector<GpuGroup> gpu_groups(const NodeTopology& node);

struct WorstPair {
  std::vector<int> among;
  int src = 0;
  int dst = 0;
  LinkClass link = LinkClass::direct;
};

/// Among two or more GPUs, by index. Throws InputError if the node lacks one.
[[nodiscard]] WorstPair worst_pair(const NodeTopology& node, const std::vector<int>& gpus);

[[nodiscard]] std::vector<int> gpu_indices(const NodeTopology& node);

}  // namespace fabricsim
