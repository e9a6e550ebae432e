#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/ids.hpp"
#include "fabrics/spec.hpp"

namespace fabricsim {

/// Both directions of a link or trunk.
using DuplexId = std::uint32_t;

/// Sixteen for each GPU of the largest fabric.
inline constexpr std::uint64_t most_cables = std::uint64_t{16} * most_gpus;
/// For dragonflies and graphs, which are measured and routed with all their links in memory.
inline constexpr std::uint64_t most_searched_cables = most_gpus;

/// Away from the device that a link is named after, and back towards it.
constexpr LinkId outward(DuplexId duplex) { return 2 * duplex; }
constexpr LinkId inward(DuplexId duplex) { return 2 * duplex + 1; }
constexpr DuplexId duplex_of(LinkId link) { return link / 2; }
constexpr bool is_inward(LinkId link) { return link % 2 == 1; }

/// One physical link: a duplex of its own, or one strand of a trunk.
struct Cable {
  DuplexId duplex = 0;
  std::uint32_t strand = 0;
  std::uint32_t strands = 1;
  bool evenly_loaded = false;  ///< The live strands carry equal shares, whatever their rates
};

/// A cable between two vertices. Its outward direction runs `from` → `to`.
struct Edge {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  Cable cable;
  LinkSpec link;
};

/// Every device and cable of a fabric, spelled out. Device i is GPU i while there are GPUs.
struct Wiring {
  struct Device {
    std::string name;
    std::string kind;  ///< "gpu", "nic", "socket", "scale_up", "leaf", "spine", "core" and so on
  };
  /// A joint inside a node that has no limit.
  struct Attachment {
    std::uint32_t from = 0;
    std::uint32_t to = 0;
  };

  std::vector<Device> devices;
  std::vector<Edge> edges;
  std::vector<Attachment> attachments;

  std::uint32_t add(std::string name, std::string kind) {
    devices.push_back({std::move(name), std::move(kind)});
    return static_cast<std::uint32_t>(devices.size() - 1);
  }
};

constexpr std::uint64_t ceil_div(std::uint64_t count, std::uint64_t divisor) {
  return (count + divisor - 1) / divisor;
}

/// Numbers the unordered pairs of distinct items: (0,1), (0,2), (1,2), (0,3) and so on.
constexpr std::uint32_t pair_index(std::uint32_t a, std::uint32_t b) {
  return a < b ? b * (b - 1) / 2 + a : a * (a - 1) / 2 + b;
}
constexpr std::uint32_t pair_count(std::uint32_t items) { return items * (items - 1) / 2; }

struct Pair {
  std::uint32_t low = 0;
  std::uint32_t high = 0;
};

constexpr Pair pair_at(std::uint32_t index) {
  std::uint32_t high = 1;
  while (pair_count(high + 1) <= index) ++high;
  return {index - pair_count(high), high};
}

/// Over the duplex of a pair, whose outward direction runs from the lower item to the higher.
constexpr LinkId pair_link(DuplexId first, std::uint32_t from, std::uint32_t to) {
  const DuplexId duplex = first + pair_index(from, to);
  return from < to ? outward(duplex) : inward(duplex);
}

/// How fast a vertex can send for the first half of the hosts, and receive for the second.
struct Halves {
  Bandwidth first;
  Bandwidth second;
};

/// The nominal rate of the narrowest cut between the halves. `halves` covers the first vertices.
[[nodiscard]] Bandwidth narrowest_cut(std::uint32_t vertices, const std::vector<Edge>& edges,
                                      std::span<const Halves> halves);

}  // namespace fabricsim
