#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include "core/format.hpp"
#include "core/random.hpp"
#include "fabrics/graph/spec.hpp"
#include "fabrics/wiring.hpp"

namespace fabricsim {
namespace {

constexpr Bandwidth no_limit(std::numeric_limits<double>::infinity());

struct Neighbour {
  std::uint32_t device;
  Bandwidth rate;
  Duration latency;

  auto operator<=>(const Neighbour&) const = default;
};

/// By device; sorted, with equal parallel links listed once.
using Neighbours = std::vector<std::vector<Neighbour>>;

Neighbours neighbours_of(const Wiring& wiring) {
  std::vector<std::set<Neighbour>> distinct(wiring.devices.size());
  for (const Edge& edge : wiring.edges) {
    distinct[edge.from].insert({edge.to, edge.link.usable(), edge.link.latency});
    distinct[edge.to].insert({edge.from, edge.link.usable(), edge.link.latency});
  }
  Neighbours all;
  all.reserve(distinct.size());
  for (const std::set<Neighbour>& own : distinct) all.emplace_back(own.begin(), own.end());
  return all;
}

/// The extremes over all shortest paths to a device. A path's rate is that of its slowest link.
struct PathRange {
  std::uint32_t links = std::numeric_limits<std::uint32_t>::max();
  Bandwidth least_rate = no_limit;
  Bandwidth most_rate;
  Duration least_latency{std::numeric_limits<double>::infinity()};
  Duration most_latency;
};

std::vector<PathRange> shortest_paths_from(GpuId source, const Neighbours& neighbours) {
  std::vector<PathRange> ranges(neighbours.size());
  ranges[source] = {0, no_limit, no_limit, Duration(), Duration()};
  std::vector<std::uint32_t> reached{source};
  for (std::size_t done = 0; done < reached.size(); ++done) {
    const PathRange near = ranges[reached[done]];
    for (const Neighbour& next : neighbours[reached[done]]) {
      PathRange& far = ranges[next.device];
      if (far.links <= near.links) continue;
      if (far.links > near.links + 1) reached.push_back(next.device);
      far = {near.links + 1, std::min(far.least_rate, std::min(near.least_rate, next.rate)),
             std::max(far.most_rate, std::min(near.most_rate, next.rate)),
             std::min(far.least_latency, near.least_latency + next.latency),
             std::max(far.most_latency, near.most_latency + next.latency)};
    }
  }
  return ranges;
}

/// A maximum spanning forest, whose one path between two devices is as fast as any between them.
Neighbours fastest_links(const Wiring& wiring) {
  std::vector<Edge> edges = wiring.edges;
  std::ranges::stable_sort(edges, std::greater(),
                           [](const Edge& edge) { return edge.link.usable(); });
  std::vector<std::uint32_t> parent(wiring.devices.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root_of = [&](std::uint32_t device) {
    while (parent[device] != device) device = parent[device] = parent[parent[device]];
    return device;
  };
  Neighbours forest(wiring.devices.size());
  for (const auto& [from, to, cable, link] : edges) {
    if (root_of(from) == root_of(to)) continue;
    parent[root_of(from)] = root_of(to);
    forest[from].push_back({to, link.usable(), link.latency});
    forest[to].push_back({from, link.usable(), link.latency});
  }
  return forest;
}

/// One of each set of GPUs with the same links, and so the same paths. Where a search from each
/// would take seconds, a fixed random sample of them.
std::vector<GpuId> sources_to_search(const Neighbours& neighbours, std::uint32_t gpus,
                                     std::size_t links) {
  constexpr std::size_t most_links_searched = 20'000'000;
  std::set<std::vector<Neighbour>> seen;
  std::vector<GpuId> sources;
  for (GpuId gpu = 0; gpu < gpus; ++gpu) {
    if (seen.insert(neighbours[gpu]).second) sources.push_back(gpu);
  }
  if (sources.size() * links > most_links_searched) {
    Random(1, 0).shuffle(sources);
    sources.resize(most_links_searched / links);
  }
  return sources;
}

/// The pair of GPUs with the greatest ratio between two figures of their paths.
template <class Figure>
struct WidestGap {
  Figure high;
  Figure low;
  std::string gpus;         ///< Empty while no two figures have differed
  double ratio = 1 + 1e-9;  ///< Starts above rounding

  void consider(Figure larger, Figure smaller, GpuId from, GpuId to) {
    if (larger <= smaller || larger / smaller <= ratio) return;
    *this = {larger, smaller, fmt::format("gpu{} to gpu{}", from, to), larger / smaller};
  }
};

template <class Figure>
Warning unequal_paths(const WidestGap<Figure>& gap, Routing routing, std::string_view advice) {
  const std::string paths =
      fmt::format("paths of {} and {} from {}", to_text(gap.high), to_text(gap.low), gap.gpus);
  return {
      "unequal-paths",
      fmt::format("{}; {}",
                  routing == Routing::spray
                      ? "spraying splits evenly over " + paths + ", so the slowest sets the pace"
                      : "the hash chooses between " + paths + ", so times depend on model.seed",
                  advice)};
}

}  // namespace

Warnings path_warnings(const Wiring& wiring, std::uint32_t gpus, Routing routing) {
  const auto differ = [](const Edge& a, const Edge& b) {
    return a.link.usable() != b.link.usable() || a.link.latency != b.link.latency;
  };
  if (std::ranges::adjacent_find(wiring.edges, differ) == wiring.edges.end()) return {};

  const Neighbours neighbours = neighbours_of(wiring);
  const Neighbours forest = fastest_links(wiring);
  WidestGap<Bandwidth> rates;
  WidestGap<Bandwidth> unused;
  WidestGap<Duration> latencies;
  for (const GpuId from : sources_to_search(neighbours, gpus, wiring.edges.size())) {
    const std::vector<PathRange> shortest = shortest_paths_from(from, neighbours);
    const std::vector<PathRange> fastest = shortest_paths_from(from, forest);
    for (GpuId to = 0; to < gpus; ++to) {
      const PathRange& range = shortest[to];
      rates.consider(range.most_rate, range.least_rate, from, to);
      unused.consider(fastest[to].most_rate, range.most_rate, from, to);
      latencies.consider(range.most_latency, range.least_latency, from, to);
    }
  }

  Warnings warnings;
  // Adaptive routing weighs rates, but not latencies.
  if (!rates.gpus.empty() && routing != Routing::adaptive) {
    warnings.push_back(unequal_paths(rates, routing, "routing: adaptive weighs their rates"));
  } else if (!latencies.gpus.empty()) {
    warnings.push_back(unequal_paths(latencies, routing, "no routing weighs latencies"));
  }
  if (!unused.gpus.empty()) {
    warnings.push_back(
        {"slow-shortest-path",
         fmt::format(
             "routes take the fewest links, so {} runs at {} although a longer path offers {}",
             unused.gpus, to_text(unused.low), to_text(unused.high))});
  }
  return warnings;
}

}  // namespace fabricsim
