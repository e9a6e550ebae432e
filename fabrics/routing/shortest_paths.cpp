#include "fabrics/routing/shortest_paths.hpp"

#include <tuple>
#include <unordered_map>
#include <utility>

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/range/iterator_range_core.hpp>

#include "core/random.hpp"

namespace fabricsim {
namespace {

constexpr std::uint32_t unreached = ~0U;

/// One direction of an edge.
struct Hop {
  LinkId link = 0;
  Duration latency;
  Bandwidth rate;
};

using HopGraph =
    boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, Hop,
                                       boost::no_property, std::uint32_t, std::uint32_t>;

HopGraph make_hop_graph(std::uint32_t vertices, const std::vector<Edge>& edges) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> ends;
  std::vector<Hop> hops;
  for (const Edge& edge : edges) {
    ends.emplace_back(edge.from, edge.to);
    hops.push_back({outward(edge.cable.duplex), edge.link.latency, edge.link.usable()});
    ends.emplace_back(edge.to, edge.from);
    hops.push_back({inward(edge.cable.duplex), edge.link.latency, edge.link.usable()});
  }
  return {boost::edges_are_unsorted_multi_pass, ends.begin(), ends.end(), hops.begin(), vertices};
}

/// By vertex: how far the destination is, and the weight of all shortest paths.
struct Search {
  std::vector<std::uint32_t> distance;
  std::vector<long double> paths;  ///< A large torus has more than a double can count
};

/// Vertices over all kept searches: about 160 MB.
constexpr std::size_t search_budget = 8'000'000;

}  // namespace

class ShortestPaths::Searches {
 public:
  /// What a sweep from the source knows about a vertex.
  struct Visit {
    bool seen = false;
    double share = 0;
    Duration latency;
    Crowding crowding = Crowding::no_path();
    std::uint64_t tie_break = 0;
    std::uint32_t previous = 0;
    const Hop* arrival = nullptr;
  };

  Searches(std::uint32_t vertices, const std::vector<Edge>& edges, const Health& state,
           std::uint32_t ends, bool by_rate)
      : health(state),
        visits(vertices),
        graph_(make_hop_graph(vertices, edges)),
        ends_(ends),
        by_rate_(by_rate) {}

  [[nodiscard]] double weight_of(const Hop& hop) const {
    return by_rate_ ? health.of(hop.link) * (hop.rate / 400_Gbps) : 1;
  }

  const Search& towards(std::uint32_t to) {
    if (changes_ != health.changes()) kept_.clear();
    changes_ = health.changes();
    if (const auto found = kept_.find(to); found != kept_.end()) return found->second;
    if (kept_.size() * visits.size() > search_budget) kept_.clear();

    Search& search = kept_[to];
    search.distance.assign(visits.size(), unreached);
    search.paths.assign(visits.size(), 0);
    search.distance[to] = 0;
    search.paths[to] = 1;
    // A failure takes both directions, so distances from the destination are distances to it.
    std::vector<std::uint32_t> reached = {to};
    for (std::size_t done = 0; done < reached.size(); ++done) {
      const std::uint32_t near = reached[done];
      if (near < ends_ && near != to) continue;
      for (const auto arc : boost::make_iterator_range(boost::out_edges(near, graph_))) {
        const std::uint32_t far = boost::target(arc, graph_);
        if (search.distance[far] <= search.distance[near] || !health.live(graph_[arc].link))
          continue;
        if (search.distance[far] == unreached) reached.push_back(far);
        search.distance[far] = search.distance[near] + 1;
        search.paths[far] += weight_of(graph_[arc]) * search.paths[near];
      }
    }
    return search;
  }

  /// Calls `take(next, hop)` for each live hop that leads closer.
  template <class Take>
  void for_next_hops(const Search& search, std::uint32_t at, Take take) const {
    for (const auto arc : boost::make_iterator_range(boost::out_edges(at, graph_))) {
      const std::uint32_t next = boost::target(arc, graph_);
      if (search.distance[next] < search.distance[at] && health.live(graph_[arc].link) &&
          (next >= ends_ || search.distance[next] == 0)) {
        take(next, graph_[arc]);
      }
    }
  }

  /// Calls `take(at, next, hop)` for each hop of each shortest path, once, nearest hops first.
  template <class Take>
  void sweep(const Search& search, std::uint32_t from, Take take) {
    for (const std::uint32_t vertex : swept_) visits[vertex] = {};
    swept_.assign(1, from);
    visits[from] = {.seen = true, .share = 1, .crowding = {}};
    for (std::size_t done = 0; done < swept_.size(); ++done) {
      const std::uint32_t at = swept_[done];
      for_next_hops(search, at, [&](std::uint32_t next, const Hop& hop) {
        if (!std::exchange(visits[next].seen, true)) swept_.push_back(next);
        take(at, next, hop);
      });
    }
  }

  const Health& health;
  std::vector<Visit> visits;
  std::vector<std::pair<std::uint32_t, const Hop*>> choices;

 private:
  HopGraph graph_;
  std::uint32_t ends_;
  bool by_rate_;
  std::unordered_map<std::uint32_t, Search> kept_;
  std::uint32_t changes_ = 0;
  std::vector<std::uint32_t> swept_;
};

ShortestPaths::ShortestPaths(std::uint32_t vertices, const std::vector<Edge>& edges,
                             const Health& health, std::uint32_t ends, bool by_rate)
    : searches_(std::make_unique<Searches>(vertices, edges, health, ends, by_rate)) {}

ShortestPaths::~ShortestPaths() = default;

std::uint32_t ShortestPaths::diameter(std::uint32_t ends, std::uint32_t enough) {
  std::uint32_t links = 0;
  for (std::uint32_t to = 0; to < ends && links < enough; ++to) {
    for (const std::uint32_t distance : std::span(searches_->towards(to).distance).first(ends)) {
      if (distance != unreached) links = std::max(links, distance);
    }
  }
  return links;
}

bool ShortestPaths::add_hashed(std::uint32_t from, std::uint32_t to, std::uint64_t hash,
                               RouteWriter& out) {
  const Search& search = searches_->towards(to);
  if (search.distance[from] == unreached) return false;
  auto& choices = searches_->choices;
  for (std::uint32_t at = from; at != to;) {
    choices.clear();
    searches_->for_next_hops(
        search, at, [&](std::uint32_t next, const Hop& hop) { choices.emplace_back(next, &hop); });
    const auto [next, hop] =
        choices[pick(mix(hash, at), static_cast<std::uint32_t>(choices.size()))];
    out.add(hop->link, hop->latency);
    at = next;
  }
  return true;
}

bool ShortestPaths::add_least_crowded(std::uint32_t from, std::uint32_t to, std::uint64_t hash,
                                      FlowCounts flows, RouteWriter& out) {
  const Search& search = searches_->towards(to);
  if (search.distance[from] == unreached) return false;
  auto& visits = searches_->visits;
  searches_->sweep(search, from, [&](std::uint32_t at, std::uint32_t next, const Hop& hop) {
    const double load = Crowding::of(hop.link, flows, searches_->health).worst;
    const double time_per_byte = load / hop.rate.bytes_per_s();
    const Crowding crowding = visits[at].crowding + Crowding{time_per_byte, time_per_byte};
    const std::uint64_t tie_break = mix(hash, hop.link);
    Searches::Visit& visit = visits[next];
    if (std::tie(crowding, tie_break) < std::tie(visit.crowding, visit.tie_break)) {
      visit.crowding = crowding;
      visit.tie_break = tie_break;
      visit.previous = at;
      visit.arrival = &hop;
    }
  });
  auto& steps = searches_->choices;
  steps.clear();
  for (std::uint32_t at = to; at != from; at = visits[at].previous) {
    steps.emplace_back(at, visits[at].arrival);
  }
  std::reverse(steps.begin(), steps.end());
  for (const auto& [vertex, hop] : steps) out.add(hop->link, hop->latency);
  return true;
}

bool ShortestPaths::add_spread(std::uint32_t from, std::uint32_t to, RouteWriter& out) {
  const Search& search = searches_->towards(to);
  if (search.distance[from] == unreached) return false;
  auto& visits = searches_->visits;
  searches_->sweep(search, from, [&](std::uint32_t at, std::uint32_t next, const Hop& hop) {
    const auto share = static_cast<double>(visits[at].share * searches_->weight_of(hop) *
                                           search.paths[next] / search.paths[at]);
    visits[next].share += share;
    visits[next].latency = std::max(visits[next].latency, visits[at].latency + hop.latency);
    if (share > 0) out.load(hop.link, share);
  });
  out.wait(visits[to].latency, search.distance[from]);
  return true;
}

}  // namespace fabricsim
