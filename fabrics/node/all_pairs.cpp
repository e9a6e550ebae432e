#include "fabrics/node/all_pairs.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace fabricsim {
namespace {

/// GPUs that enter the network alike.
struct Attached {
  /// Those that their nodes reach. A rack may span several.
  std::uint32_t first_segment = 0;
  std::uint32_t last_segment = 0;
  bool healthy = true;  ///< All the links of their nodes are
  std::vector<GpuId> gpus;
};

class AllPairs {
 public:
  AllPairs(const AllPairsParts& parts, std::uint32_t channel, AllPairsVisitor& visitor)
      : parts_(parts), shape_(parts.nodes.shape()), channel_(channel), visitor_(visitor) {}

  bool route(std::span<const GpuId> gpus) {
    const std::vector<Attached> all = by_attachment(gpus);
    for (const Attached& from : all) {
      for (const Attached& to : all) {
        const bool apart =
            from.healthy && to.healthy &&
            (from.last_segment < to.first_segment || to.last_segment < from.first_segment);
        if (apart && route_ends(from.gpus, to.gpus)) {
          for (std::size_t flow = 0; flow < ends_[0].flows.size(); ++flow)
            bundle(from.gpus, to.gpus, flow);
        } else if (!route_singly(from.gpus, to.gpus)) {
          return false;
        }
      }
      if (!visitor_.after_sources(from.gpus.size())) return false;
    }
    return true;
  }

 private:
  using Gpus = std::span<const GpuId>;

  [[nodiscard]] bool is_healthy(GpuId gpu) const {
    const std::uint32_t node = shape_.node_of(gpu);
    const auto first_of = [&](std::uint32_t index) {
      return parts_.nodes.duplex(index, NodeLayout::Kind::scale_up, 0);
    };
    for (DuplexId duplex = first_of(node); duplex < first_of(node + 1); ++duplex) {
      if (parts_.health.of(outward(duplex)) < 1) return false;
    }
    return parts_.health.gpu_live(gpu);
  }

  [[nodiscard]] std::vector<Attached> by_attachment(Gpus gpus) const {
    const Access& access = parts_.access;
    const std::uint32_t host_gpus = shape_.gpus_per_node / access.hosts_per_node;
    std::map<std::tuple<SwitchId, std::uint32_t, bool, std::uint32_t, std::uint32_t>, std::size_t>
        indices;
    std::vector<Attached> all;
    for (const GpuId gpu : gpus) {
      const std::uint32_t node = shape_.node_of(gpu);
      const std::uint32_t place = gpu % shape_.gpus_per_node;
      const bool healthy = is_healthy(gpu);
      const std::uint32_t first = access.segment_of(node, 0);
      const std::uint32_t last = access.segment_of(node, shape_.nics_per_node - 1);
      // A relay is chosen by the places of both ends in their hosts.
      const auto [entry, is_new] = indices.try_emplace(
          {access.switch_of(node, parts_.nodes.gpu(place).first_nic, 0),
           access.relay_across_rails ? place % host_gpus : 0, healthy, first, last},
          all.size());
      if (is_new) all.push_back({first, last, healthy});
      all[entry->second].gpus.push_back(gpu);
    }
    return all;
  }

  bool route_singly(Gpus sources, Gpus destinations) {
    for (const GpuId source : sources) {
      for (const GpuId destination : destinations) {
        if (source == destination) continue;
        if (!parts_.whole.route({source, destination, channel_}, {}, paths_) ||
            paths_.flows.back().leg > 0) {
          return false;
        }
        const bool in_node = shape_.node_of(source) == shape_.node_of(destination);
        for (const Route::Flow& flow : paths_.flows)
          visitor_.add({in_node, flow.latency, flow.share, paths_.links_of(flow)});
      }
    }
    return true;
  }

  /// They may not where one lacks its usual relay, as in a partly used node.
  [[nodiscard]] bool have_same_trunks(const Route& one, const Route& other) const {
    if (!parts_.access.relay_across_rails) return true;
    const auto trunks_of = [&](const Route& route) {
      std::vector<LinkId> trunks = mapped(route.links, &LinkShare::link);
      std::erase_if(trunks, [&](LinkId link) { return duplex_of(link) >= parts_.nodes.first(); });
      return trunks;
    };
    return trunks_of(one) == trunks_of(other);
  }

  /// Routes the i-th source to the i-th destination, which shows the links at every end. False if
  /// the routes are not all of one form. Spraying hashes nothing, so its routes are whole.
  bool route_ends(Gpus sources, Gpus destinations) {
    const bool sprayed = parts_.access.sprayed;
    std::vector<CrossingLog::Crossing>& crossings = parts_.log.crossings;
    crossings.clear();
    const std::size_t count = std::max(sources.size(), destinations.size());
    if (ends_.size() < count) ends_.resize(count);
    for (std::size_t index = 0; index < count; ++index) {
      const Connection connection{sources[index % sources.size()],
                                  destinations[index % destinations.size()], channel_};
      Route& route = ends_[index];
      if (!(sprayed ? parts_.whole : parts_.ends).route(connection, {}, route)) return false;
      const auto alike = [](const Route::Flow& a, const Route::Flow& b) {
        return a.leg == 0 && a.latency == b.latency && a.share == b.share;
      };
      if (!std::ranges::equal(route.flows, ends_[0].flows, alike)) return false;
      if (sprayed && !have_same_trunks(route, ends_[0])) return false;
      if (sprayed) continue;
      const std::size_t flows = route.flows.size();
      if (crossings.size() != (index + 1) * flows) return false;
      for (std::size_t flow = 0; flow < flows; ++flow) {
        CrossingLog::Crossing& crossing = crossings[index * flows + flow];
        if (crossing.from != crossings[flow].from || crossing.to != crossings[flow].to)
          return false;
        crossing.hash -= parts_.hash_of(connection);  // What the source's port adds to it
      }
    }
    // Whether a path exists does not depend on the hash.
    RouteWriter out(paths_);
    return sprayed || std::ranges::all_of(std::span(crossings).first(ends_[0].flows.size()),
                                          [&](const CrossingLog::Crossing& crossing) {
                                            return parts_.paths.add_path(crossing.from, crossing.to,
                                                                         0, {}, out) > 0;
                                          });
  }

  /// The `flow`-th flows of all pairs, as one bundle for each latency. Flows go in order.
  void bundle(Gpus sources, Gpus destinations, std::size_t flow) {
    from_counts_.assign(sources.size(), static_cast<std::uint32_t>(destinations.size()));
    to_counts_.assign(destinations.size(), static_cast<std::uint32_t>(sources.size()));
    if (parts_.access.sprayed) return visit_ends(sources, destinations, flow, Duration());

    const std::vector<CrossingLog::Crossing>& crossings = parts_.log.crossings;
    hashes_.resize(sources.size() * destinations.size());
    std::uint64_t* hash = hashes_.data();
    const ConnectionHash hash_of = parts_.hash_of;
    for (std::size_t index = 0; index < sources.size(); ++index) {
      const CrossingLog::Crossing* const own = &crossings[index * ends_[0].flows.size() + flow];
      const std::uint64_t offset = own->hash - (flow == 0 ? 0 : own[-1].hash);
      const GpuId from = sources[index];
      if (flow == 0) {
        for (const GpuId to : destinations) *hash++ = hash_of({from, to, channel_}) + offset;
      } else {
        for (const auto* const end = hash + destinations.size(); hash != end; ++hash)
          *hash += offset;
      }
    }
    parts_.paths.find_paths(crossings[flow].from, crossings[flow].to, hashes_, found_);

    for (const HashedPaths::Bundle& paths : found_.bundles()) {
      if (found_.bundles().size() > 1) count_ends(paths.members);
      const Route::Flow& ends = ends_[0].flows[flow];
      visitor_.add({false, ends.latency + paths.latency, ends.share, paths.links});
      visit_ends(sources, destinations, flow, paths.latency);
    }
  }

  void count_ends(std::span<const std::uint32_t> pairs) {
    std::ranges::fill(from_counts_, 0);
    std::ranges::fill(to_counts_, 0);
    const auto destinations = static_cast<std::uint32_t>(to_counts_.size());
    for (const std::uint32_t pair : pairs) {
      ++from_counts_[pair / destinations];
      ++to_counts_[pair % destinations];
    }
  }

  /// The links of `ends_`, as often as the counts say.
  void visit_ends(Gpus sources, Gpus destinations, std::size_t flow, Duration between) {
    links_.clear();
    const NodeLayout& nodes = parts_.nodes;
    const auto lies_in = [&](LinkId link, GpuId gpu) {
      const std::uint32_t node = shape_.node_of(gpu);
      return duplex_of(link) >= nodes.duplex(node, NodeLayout::Kind::scale_up, 0) &&
             duplex_of(link) < nodes.duplex(node + 1, NodeLayout::Kind::scale_up, 0);
    };
    for (std::size_t index = 0; index < std::max(sources.size(), destinations.size()); ++index) {
      for (const auto [link, fraction] : ends_[index].links_of(ends_[index].flows[flow])) {
        std::size_t count = 0;
        if (duplex_of(link) < nodes.first()) {
          if (index == 0) count = sources.size() * destinations.size();
        } else if (index < sources.size() && lies_in(link, sources[index])) {
          count = from_counts_[index];
        } else if (index < destinations.size() && lies_in(link, destinations[index])) {
          count = to_counts_[index];
        }
        if (count > 0) links_.push_back({link, fraction * static_cast<double>(count)});
      }
    }
    const Route::Flow& ends = ends_[0].flows[flow];
    visitor_.add({false, ends.latency + between, ends.share, links_});
  }

  const AllPairsParts& parts_;
  const FabricShape& shape_;
  std::uint32_t channel_;
  AllPairsVisitor& visitor_;

  std::vector<Route> ends_;
  Route paths_;
  std::vector<std::uint64_t> hashes_;  ///< By source, then destination
  HashedPaths found_;
  std::vector<std::uint32_t> from_counts_;  ///< By source: its flows in the bundle
  std::vector<std::uint32_t> to_counts_;
  std::vector<LinkShare> links_;
};

}  // namespace

void PathFinder::find_paths(SwitchId from, SwitchId to, std::span<const std::uint64_t> hashes,
                            HashedPaths& found) {
  found.clear();
  for (std::uint32_t index = 0; index < hashes.size(); ++index) {
    RouteWriter out(scratch_);
    add_path(from, to, hashes[index], {}, out);
    out.end_flow();
    HashedPaths::Bundle& bundle = found.with_latency(scratch_.flows[0].latency);
    for (const auto [link, fraction] : scratch_.links)
      bundle.links.emplace_back() = {link, fraction};
    bundle.members.push_back(index);
  }
}

bool route_all_pairs(const AllPairsParts& parts, std::span<const GpuId> gpus, std::uint32_t channel,
                     AllPairsVisitor& visitor) {
  return AllPairs(parts, channel, visitor).route(gpus);
}

}  // namespace fabricsim
