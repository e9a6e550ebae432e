#include <algorithm>
#include <cmath>

#include "workloads/nccl/search.hpp"

// The figures are those of NCCL 2.30 (src/graph/tuning.cc), in its units: microseconds and GB/s.

namespace fabricsim {
namespace {

using PerProtocol = std::array<double, 3>;  // LL, LL128, Simple
using PerScale = std::array<double, 3>;     // One node, two, more

struct TunerLatencies {
  PerProtocol base;
  PerProtocol scale_up_hop;
  PerProtocol pcie_hop;
  PerProtocol network_hop;
};
constexpr TunerLatencies ring_latencies = {
    {6.6, 14, 8.4}, {0.6, 1.9, 3.4}, {1, 2.5, 5.7}, {2.7, 4, 14}};
constexpr TunerLatencies tree_latencies = {
    {6.8, 14, 8.4}, {0.6, 1.25, 4}, {1, 1.9, 4}, {5, 8.5, 14}};
constexpr TunerLatencies tree_latencies_before_2_23 = {
    {6.8, 14, 0}, {0.6, 1.25, 28}, {1, 1.9, 28}, {5, 8.5, 28}};
constexpr double nvls_latency = 25;
constexpr double nvls_network_hop = 20.9;

struct Generation {
  double one_node_ll_limit;
  double nvls_efficiency;
  // The most that one channel carries.
  double ring_ll128;
  PerScale tree_ll128;
  PerScale tree;
  PerScale nvls_tree;
};
/// In the order of Tuning. Ampere has no NVLS; should a profile claim it, Hopper's figures apply.
constexpr std::array<Generation, 3> generations = {{
    {87.7, 0.85, 20, {20, 20, 20}, {24, 23.6, 17.8}, {0, 57.7, 45.5}},
    {141, 0.85, 36.7, {36.7, 36.7, 29}, {38.7, 41.4, 36}, {0, 57.7, 45.5}},
    {282, 0.74, 40, {55.6, 31.67, 20}, {70, 42.8, 24}, {0, 96, 80}},
}};

/// The share of its rate that a tree is credited with at 64 B, 128 B, ... 512 MiB, in tenths.
constexpr std::array<std::array<int, 24>, 3> tree_tenths = {{
    {10, 10, 10, 10, 9, 8, 7, 7, 7, 7, 6, 5, 4, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10, 10},
    {10, 10, 10, 10, 10, 9, 8, 8, 8, 7, 6, 6, 6, 6, 6, 6, 8, 9, 9, 9, 9, 10, 10, 10},
    {9, 9, 9, 9, 9, 9, 9, 8, 7, 6, 6, 5, 5, 5, 5, 6, 7, 8, 7, 7, 8, 9, 9, 9},
}};

/// NCCL's estimates for one protocol. Rates are those of the algorithm: the buffer over the time.
class Tuner {
 public:
  Tuner(const Communicator& group, const Profile& profile, Protocol protocol)
      : group_(group),
        library_(profile.library),
        generation_(generations.at(static_cast<std::size_t>(library_.tuning))),
        trees_(library_.before_2_23 ? tree_latencies_before_2_23 : tree_latencies),
        found_(search_channels(group, profile)),
        protocol_(protocol),
        column_(static_cast<std::size_t>(protocol)),
        scale_(std::min(group.nodes, 3U) - 1) {}

  [[nodiscard]] double ring_latency() const {
    const double base = ring_latencies.base[column_];
    if (group_.rooted()) return base + chain_latency();
    if (group_.nodes == 1) return base + group_.ring_steps() * local_hop(ring_latencies);
    const bool allreduce = group_.collective == Collective::allreduce;
    const double posting = (library_.amd_cpu ? 2 : 1) * (simple() ? 3 : 1);
    const double crossings = (allreduce ? 2.0 : 1.0) * (group_.nodes - 1);
    const TunerLatencies& table = group_.ranks_per_node == 1 ? tree_latencies : ring_latencies;
    const double latency =
        base + (group_.ring_steps() - crossings) * std::max(local_hop(ring_latencies), posting) +
        crossings * with_plugin(table.network_hop[column_]);
    return simple() && allreduce ? 1.4 * latency : latency;
  }

  [[nodiscard]] double ring_rate() const {
    double bus = bus_rate(found_.rings);
    if (protocol_ == Protocol::ll) bus = std::min(bus / 2, ll_limit());
    if (protocol_ == Protocol::ll128)
      bus = std::min(0.92 * bus, found_.rings.count * generation_.ring_ll128);
    return group_.rooted() ? bus : bus * group_.ranks / group_.ring_steps();
  }

  [[nodiscard]] double tree_latency() const {
    return trees_.base[column_] + 2 * ((group_.ranks_per_node - 1) * local_hop(trees_) +
                                       levels() * with_plugin(trees_.network_hop[column_]));
  }

  [[nodiscard]] double tree_rate(Bytes size) const {
    const double channels = found_.trees.count;
    double bus = std::min(0.92 * bus_rate(found_.trees), channels * generation_.tree[scale_]);
    if (protocol_ == Protocol::ll) bus = std::min(bus / 3.8, ll_limit());
    if (protocol_ == Protocol::ll128) {
      bus = std::min(bus * (group_.nodes == 1 ? 7.0 / 9 : 120.0 / 128),
                     channels * generation_.tree_ll128[scale_]);
    }
    // NCCL takes 15% off where one GPU has all of a node's edges, as a lone GPU must.
    const double rating = std::min(library_.tree_rating, group_.ranks_per_node == 1 ? 0.85 : 1);
    return bus * rating / 2 * (size < 512_MiB ? tree_share(size) : 1);
  }

  [[nodiscard]] double nvls_delay() const {
    return nvls_latency + 2 * levels() * with_plugin(nvls_network_hop);
  }

  [[nodiscard]] double nvls_rate(Bytes size) const {
    const auto [heads, within_node, between_nodes] = found_.nvls;
    const double in_switch = within_node * generation_.nvls_efficiency * (heads - 1) / heads;
    if (group_.collective != Collective::allreduce) {
      return heads * std::min(in_switch * (group_.ranks - 1) / group_.ranks, between_nodes);
    }
    // An all-reduce uses the switch both ways at once.
    double per_head = std::min(2 * in_switch, between_nodes * (group_.nodes == 2 ? 2 : 1));
    if (group_.nodes > 1) {
      per_head = std::min(per_head, generation_.nvls_tree[scale_]);
      if (library_.tuning == Tuning::blackwell && !library_.arm_cpu) per_head *= tree_share(size);
    }
    return heads * per_head * group_.ranks / group_.ring_steps();
  }

  [[nodiscard]] double pat_latency() const {
    return 8 + levels() * with_plugin(tree_latencies.network_hop[column_]) / 3.5 +
           2.8 * group_.ranks;
  }
  [[nodiscard]] double pat_rate() const { return 0.75 * bus_rate(found_.trees); }

 private:
  [[nodiscard]] bool simple() const { return protocol_ == Protocol::simple; }

  /// Where all channels take the GPUs in one order, NCCL counts a single hop.
  [[nodiscard]] double chain_latency() const {
    const bool one_order = group_.nodes == 1
                               ? group_.wiring != NodeWiring::mesh || group_.ranks == 2
                               : group_.nic_owners == 1;
    const TunerLatencies& table = simple() && !one_order ? trees_ : ring_latencies;
    return (one_order ? 1 : group_.ranks) *
           (group_.nodes == 1 ? local_hop(table) : table.network_hop[column_]);
  }

  [[nodiscard]] double local_hop(const TunerLatencies& table) const {
    return (group_.wiring == NodeWiring::none ? table.pcie_hop : table.scale_up_hop)[column_];
  }

  /// Between two nodes a tree sends half as much over the network as among more.
  [[nodiscard]] double bus_rate(const ChannelSet& channels) const {
    return channels.count * (group_.nodes <= 2 ? channels.within_node : channels.between_nodes);
  }

  [[nodiscard]] double tree_share(Bytes size) const {
    const auto& tenths = tree_tenths[column_];
    if (size < 64_B || size >= 1_GiB) return 1;
    return tenths[static_cast<std::size_t>(std::log2(size / 64_B))] / 10.0;
  }

  [[nodiscard]] double ll_limit() const {
    if (group_.nodes == 1) return generation_.one_node_ll_limit;
    if (library_.amd_cpu) return group_.nodes == 2 ? 22.5 : 19;
    return group_.nodes == 2 ? 39 : 20.4;
  }

  [[nodiscard]] double levels() const { return std::floor(std::log2(group_.nodes)); }

  /// Simple pays the plug-in's latency twice, since it flushes what has arrived.
  [[nodiscard]] double with_plugin(double hop) const {
    return hop + (simple() ? 2 : 1) * (library_.plugin_latency / 1_us);
  }

  const Communicator& group_;
  const Library& library_;
  const Generation& generation_;
  const TunerLatencies& trees_;
  FoundChannels found_;
  Protocol protocol_;
  std::size_t column_;
  std::size_t scale_;
};

}  // namespace

Duration tuner_estimate(const Communicator& group, const Profile& profile, Choice choice,
                        Bytes size) {
  const Tuner tuner(group, profile, choice.protocol);
  const auto time = [&](double latency, double rate) {
    return latency * 1_us + size / (rate * 1_GBps);
  };
  switch (choice.algorithm) {
    case LibraryAlgorithm::tree:
      return time(tuner.tree_latency(), tuner.tree_rate(size));
    case LibraryAlgorithm::nvls:
      return time(tuner.nvls_delay(), tuner.nvls_rate(size));
    case LibraryAlgorithm::pat:
      return time(tuner.pat_latency(), tuner.pat_rate());
    default:
      return time(tuner.ring_latency(), tuner.ring_rate());
  }
}

}  // namespace fabricsim
