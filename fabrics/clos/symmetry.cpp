#include <map>

#include "fabrics/clos/plan.hpp"

namespace fabricsim {
namespace {

using Signature = std::vector<std::uint32_t>;

/// Numbers distinct keys from 0, in order of first appearance.
template <class Key>
class Numbering {
 public:
  std::uint32_t operator()(const Key& key) {
    return numbers_.try_emplace(key, static_cast<std::uint32_t>(numbers_.size())).first->second;
  }

 private:
  std::map<Key, std::uint32_t> numbers_;
};

/// Gives equal numbers to the runs of `size` items that are equal but for their order.
Signature number_runs(const Signature& items, std::size_t size) {
  Numbering<Signature> number;
  Signature runs;
  for (std::size_t first = 0; first < items.size(); first += size) {
    const auto run = std::span(items).subspan(first, std::min(size, items.size() - first));
    Signature sorted(run.begin(), run.end());
    std::sort(sorted.begin(), sorted.end());
    runs.push_back(number(sorted));
  }
  return runs;
}

/// Two children are in one orbit if they are alike and their parents are in one orbit.
Signature orbits_under(const Signature& parents, std::size_t size, const Signature& children) {
  Numbering<std::pair<std::uint32_t, std::uint32_t>> number;
  Signature orbits;
  for (std::size_t child = 0; child < children.size(); ++child) {
    orbits.push_back(number({parents[child / size], children[child]}));
  }
  return orbits;
}

/// A sprayed Clos is a tree of pods, segments and nodes, in which like siblings can trade places.
/// Where all GPUs of every node are alike, so can the GPUs, in all nodes at once.
class ClosOrbits {
 public:
  ClosOrbits(const ClosPlan& plan, const NodeLayout& nodes, const std::vector<std::uint8_t>& marks)
      : plan_(plan), nodes_(nodes), gpus_per_node_(nodes.shape().gpus_per_node) {
    const Access& access = plan.access;
    const std::uint32_t nics = nodes.shape().nics_per_node;
    whole_pods_ = plan.pods_per_network() == 1 || plan.leaves_per_pod % access.segment_stride == 0;
    gpus_alike_ = whole_pods_ && nics >= gpus_per_node_ && !nodes.has(Kind::socket) &&
                  nodes.island_size() == gpus_per_node_ &&
                  (access.rails == 1 || access.rails == gpus_per_node_);

    Numbering<std::vector<std::uint8_t>> number;
    Signature node_kinds;
    for (auto first = marks.begin(); first != marks.end(); first += gpus_per_node_) {
      const std::vector<std::uint8_t> own(first, first + gpus_per_node_);
      gpus_alike_ = gpus_alike_ && std::equal(own.begin() + 1, own.end(), own.begin());
      node_kinds.push_back(number(own));
    }
    const Signature segment_kinds = number_runs(node_kinds, access.nodes_per_segment);
    if (whole_pods_) {
      const std::uint32_t per_pod = plan.pods_per_network() == 1
                                        ? plan.segments
                                        : plan.leaves_per_pod / access.segment_stride;
      pods_ = number_runs(segment_kinds, per_pod);
      segments_ = orbits_under(pods_, per_pod, segment_kinds);
    } else {
      for (std::uint32_t pod = 0; pod < plan.pods_per_network(); ++pod) pods_.push_back(pod);
      for (std::uint32_t index = 0; index < plan.segments; ++index) segments_.push_back(index);
    }
    nodes_orbits_ = orbits_under(segments_, access.nodes_per_segment, node_kinds);
  }

  [[nodiscard]] std::vector<std::uint32_t> gpu_classes(std::span<const GpuId> gpus) const {
    Numbering<std::pair<std::uint32_t, std::uint32_t>> number;
    return mapped(gpus, [&](GpuId gpu) {
      return number({nodes_orbits_[gpu / gpus_per_node_], gpus_alike_ ? 0 : gpu % gpus_per_node_});
    });
  }

  [[nodiscard]] std::vector<std::uint32_t> link_classes() const {
    Numbering<Key> number;
    std::vector<std::uint32_t> classes;
    classes.reserve(outward(nodes_.end()));
    for (DuplexId duplex = 0; duplex < nodes_.end(); ++duplex) {
      Key key = duplex < nodes_.first() ? trunk_key(duplex) : node_key(duplex);
      // Swapping the GPUs of a pair turns one direction of their mesh link into the other.
      const bool one_class = gpus_alike_ && nodes_.shape().scale_up == ScaleUp::mesh &&
                             key[0] == static_cast<std::uint32_t>(Kind::scale_up);
      classes.push_back(number(key));
      key[3] = one_class ? 0 : 1;
      classes.push_back(number(key));
    }
    return classes;
  }

 private:
  using Kind = NodeLayout::Kind;
  /// A link's level, its owner's orbit, its place in the owner, and its direction.
  using Key = std::array<std::uint32_t, 4>;
  static constexpr std::uint32_t leaf_level = 4;
  static constexpr std::uint32_t pod_level = 5;

  [[nodiscard]] Key node_key(DuplexId duplex) const {
    auto [node, kind, index] = nodes_.slot_of(duplex);
    if (gpus_alike_) index %= kind == Kind::host ? nodes_.nics_per_gpu() * nodes_.sides() : 1;
    return {static_cast<std::uint32_t>(kind), nodes_orbits_[node], index};
  }

  [[nodiscard]] Key trunk_key(DuplexId duplex) const {
    const Access& access = plan_.access;
    if (duplex >= plan_.leaf_count()) {
      const std::uint32_t pod = duplex - plan_.leaf_count();
      const bool rails_swap = gpus_alike_ && !access.rails_joined;
      return {pod_level, pods_[pod % pods_.size()], rails_swap ? 0 : plan_.pods[pod].network};
    }
    const std::uint32_t leaves_per_network = plan_.leaf_count() / plan_.networks;
    const std::uint32_t leaf = duplex % leaves_per_network;
    const std::uint32_t rail_and_side =
        leaf % access.segment_stride * plan_.networks + duplex / leaves_per_network;
    return {leaf_level, segments_[leaf / access.segment_stride],
            gpus_alike_ ? rail_and_side % access.sides : rail_and_side};
  }

  const ClosPlan& plan_;
  const NodeLayout& nodes_;
  std::uint32_t gpus_per_node_;
  bool whole_pods_;  ///< No segment straddles two pods
  bool gpus_alike_;
  Signature pods_;  ///< Orbits, within a network
  Signature segments_;
  Signature nodes_orbits_;
};

}  // namespace

std::optional<Symmetry> clos_symmetry(const ClosPlan& plan, const NodeLayout& nodes,
                                      const std::vector<std::uint8_t>& marks,
                                      std::span<const GpuId> gpus) {
  if (!plan.access.sprayed && plan.tiers() > 1) return std::nullopt;
  const ClosOrbits orbits(plan, nodes, marks);
  return Symmetry{orbits.gpu_classes(gpus), orbits.link_classes()};
}

}  // namespace fabricsim
