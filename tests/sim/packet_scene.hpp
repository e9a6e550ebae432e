#pragma once

#include <vector>

#include "tests/sim/scene.hpp"

namespace fabricsim {

inline const TransportSpec roce_pfc{};
inline const TransportSpec roce_dcqcn{.congestion_control = CongestionControl::dcqcn};
inline const TransportSpec infiniband{TransportType::infiniband};
inline const TransportSpec ultra_ethernet{TransportType::uec, CongestionControl::nscc};

inline FabricSpec carrying(FabricSpec spec, const TransportSpec& transport) {
  spec.transport = transport;
  return spec;
}

/// Two tiers of 400 Gb/s and 1 us. Ultra Ethernet is sprayed.
inline FabricSpec leaf_spine(std::uint32_t hosts, std::uint32_t per_leaf, std::uint32_t spines,
                             const TransportSpec& transport) {
  FabricSpec spec = carrying(specs::fat_tree(hosts, 64), transport);
  spec.as<ClosSpec>().ports = {{.down = per_leaf, .up = spines}, {.down = hosts / per_leaf}};
  spec.link.latency = 1_us;
  return transport.type == TransportType::uec ? specs::sprayed(spec) : spec;
}

/// From ranks `first` to `last` to rank 0.
inline std::vector<Send> incast(Rank first, Rank last, Bytes size) {
  std::vector<Send> sends;
  for (Rank from = first; from <= last; ++from) sends.push_back({from, 0, size});
  return sends;
}

/// From the end of its compute.
inline Duration sending_time(const Scene& scene, const Outcome& outcome, std::size_t op) {
  return outcome.ops[op].end - outcome.ops[op].start - scene.workload.ops[op].compute;
}

}  // namespace fabricsim
