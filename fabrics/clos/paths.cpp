#include <cmath>
#include <unordered_map>

#include "fabrics/clos/plan.hpp"

namespace fabricsim {
namespace {

/// Ideal spraying: one trunk per leaf and one per pod.
class SprayedPaths final : public PathFinder {
 public:
  SprayedPaths(const ClosPlan& plan, const Network& network, const Health& health)
      : PathFinder(network, health), plan_(plan) {
    if (plan.tiers() < 2) return;
    const Bandwidth down = plan.access.rate_into_switch(plan.access.hosts_per_segment);
    headroom_ = std::max(1.0, network_.tiers()[0].link.bandwidth * plan.leaf_uplinks() / down);
  }

  double add_path(SwitchId from, SwitchId to, std::uint64_t /*hash*/, FlowCounts /*flows*/,
                  RouteWriter& out) override {
    const std::uint32_t from_pod = plan_.leaves[from].pod;
    const std::uint32_t to_pod = plan_.leaves[to].pod;
    if (plan_.pods[from_pod].network != plan_.pods[to_pod].network) return 0;
    double capacity = 1;
    const auto add = [&](LinkId trunk, std::size_t tier) {
      out.add(trunk, network_.tiers()[tier].link.latency);
      capacity = std::min(capacity, health_.of(trunk) * headroom_);
    };
    add(outward(from), 0);
    if (from_pod != to_pod) {
      add(outward(plan_.leaf_count() + from_pod), 1);
      add(inward(plan_.leaf_count() + to_pod), 1);
    }
    add(inward(to), 0);
    return capacity;
  }

 private:
  const ClosPlan& plan_;
  double headroom_ = 1;  ///< A trunk wider than its hosts can lose links at no cost to them
};

/// ECMP and adaptive routing: one path of single cables, up and then down.
class SinglePaths final : public PathFinder {
 public:
  SinglePaths(const ClosPlan& plan, const Network& network, const Health& health, bool shared_hash)
      : PathFinder(network, health),
        plan_(plan),
        shared_hash_(shared_hash),
        leaf_uplinks_(plan.leaf_uplinks()),
        spine_uplinks_(plan.spine_uplinks()) {}

  double add_path(SwitchId from, SwitchId to, std::uint64_t hash, FlowCounts flows,
                  RouteWriter& out) override {
    const Journey journey{end_at(from), end_at(to), hash, flows};
    if (journey.from.pod->network != journey.to.pod->network) return 0;
    Path path;
    if ((flows.empty() && follow_hash(journey, path)) || search(journey, path)) {
      const auto& tiers = network_.tiers();
      out.add(path[leaf_up], tiers[0].link.latency);
      if (journey.leaves_pod()) {
        out.add(path[spine_up], tiers[1].link.latency);
        out.add(path[core_down], tiers[1].link.latency);
      }
      out.add(path[spine_down], tiers[0].link.latency);
      return 1;
    }
    // Failures have left the two leaves no upper switch in common.
    return add_detour(from, to, hash, out);
  }

  /// Stage by stage for all the hashes, so that the processor can work on several at once.
  void find_paths(SwitchId from, SwitchId to, std::span<const std::uint64_t> hashes,
                  HashedPaths& found) override {
    const Journey journey{end_at(from), end_at(to)};
    const auto& tiers = network_.tiers();
    Duration latency = 2 * tiers[0].link.latency;
    if (journey.leaves_pod()) latency += 2 * tiers[1].link.latency;
    found.clear();
    std::vector<LinkShare>& links = found.with_latency(latency).links;
    reached_.assign(hashes.size(), 0);
    takers_.clear();
    const bool ends_without_choice = fans_at(spine_down, journey).width == 1;
    const Fans* before = nullptr;
    for (Stage stage = leaf_up; stage != arrived; stage = journey.after(stage)) {
      const Fans& fans = fans_at(stage, journey);
      if (stage >= core_down && fans.width == 1 && ends_without_choice && !takers_.empty()) {
        pass_takers_on(*before, fans);
      } else if (!follow_hashes(fans, shared_hash_ ? leaf_up : stage, hashes, links)) {
        return PathFinder::find_paths(from, to, hashes, found);
      }
      for (std::size_t index = 0; index < takers_.size(); ++index) {
        if (takers_[index] > 0)
          links.emplace_back() = {fans.steps[index].link, 1.0 * takers_[index]};
      }
      before = &fans;
    }
    const auto is_live = [&](const LinkShare& share) { return health_.live(share.link); };
    if (!health_.perfect() && !std::ranges::all_of(links, is_live))
      PathFinder::find_paths(from, to, hashes, found);
  }

  /// An idle path exists if a path drawn at random is in use with a chance below 1.
  [[nodiscard]] bool has_idle_paths(FlowCounts flows) const override {
    if (plan_.tiers() < 2) return true;
    // The largest share of one switch's or pod's uplinks that other flows take, up and down.
    using Shares = std::array<double, 2>;
    const auto note = [&](Shares& most, DuplexId first, std::uint32_t uplinks) {
      Shares counts{};
      for (DuplexId duplex = first; duplex < first + uplinks; ++duplex) {
        counts[0] += flows[outward(duplex)];
        counts[1] += flows[inward(duplex)];
      }
      for (const int way : {0, 1}) most[way] = std::max(most[way], (counts[way] - 1) / uplinks);
    };
    // Where links are dealt unequally, some are drawn more often by this factor.
    const auto unevenness = [](std::uint32_t links, std::uint32_t switches) {
      return links % switches == 0 ? 1 : 1 + 1 / std::floor(1.0 * links / switches);
    };
    Shares of_leaves{};
    Shares of_pods{};
    double at_spines = 1;
    double at_cores = 1;
    for (SwitchId leaf = 0; leaf < plan_.leaf_count(); ++leaf)
      note(of_leaves, plan_.leaf_cable(leaf, 0).duplex, leaf_uplinks_);
    for (std::uint32_t pod = 0; pod < plan_.pods.size(); ++pod) {
      at_spines = std::max(at_spines, unevenness(leaf_uplinks_, plan_.pods[pod].spines));
      if (plan_.tiers() < 3) continue;
      const std::uint32_t uplinks = plan_.pod_uplinks(plan_.pods[pod]);
      note(of_pods, plan_.pod_cable(pod, 0).duplex, uplinks);
      at_cores = std::max(at_cores, unevenness(uplinks, plan_.cores_per_network));
    }
    const double both = at_spines * at_cores;
    return std::isfinite(both) && of_leaves[0] + at_spines * of_pods[0] +
                                          both * at_cores * of_pods[1] +
                                          both * both * of_leaves[1] <
                                      1;
  }

 private:
  enum Stage : std::uint8_t { leaf_up, spine_up, core_down, spine_down, arrived };
  using Path = std::array<LinkId, arrived>;

  struct Side {
    const ClosPlan::Leaf* leaf;
    const ClosPlan::Pod* pod;
    DuplexId leaf_uplinks;  ///< The first of them
    DuplexId pod_uplinks;
  };

  struct Journey {
    Side from;
    Side to;
    std::uint64_t hash = 0;
    FlowCounts flows;

    [[nodiscard]] bool leaves_pod() const { return from.pod != to.pod; }
    [[nodiscard]] Stage after(Stage stage) const {
      return stage == leaf_up && !leaves_pod() ? spine_down : static_cast<Stage>(stage + 1);
    }
  };

  /// The uplinks, of a leaf or of a pod, that a switch may choose from.
  struct Fan {
    std::uint32_t first;
    std::uint32_t stride;
    std::uint32_t count;

    [[nodiscard]] std::uint32_t operator[](std::uint32_t index) const {
      return first + index * stride;
    }
  };

  /// A link, and the spine within its pod or the core within its network that it leads to.
  struct Step {
    LinkId link = 0;
    std::uint32_t next = 0;
  };

  /// The steps that each switch of a stage may take.
  struct Fans {
    std::vector<std::uint32_t> firsts = {0};  ///< By switch: indices into `steps`
    std::vector<Step> steps;
    std::uint32_t width = 0;  ///< The steps of each switch, if all have as many
  };

  /// The best way on from one switch.
  struct Choice {
    std::uint64_t search = 0;  ///< That it was made in
    Crowding crowding;
  };

  [[nodiscard]] Side end_at(SwitchId id) const {
    const ClosPlan::Leaf& leaf = plan_.leaves[id];
    return {&leaf, &plan_.pods[leaf.pod], plan_.leaf_cable(id, 0).duplex,
            plan_.pod_cable(leaf.pod, 0).duplex};
  }

  /// Of `uplinks` dealt to `switches` in turn starting at `first`, those that `target` got.
  static Fan dealt_to(std::uint32_t target, std::uint32_t first, std::uint32_t switches,
                      std::uint32_t uplinks) {
    const std::uint32_t lowest = target >= first ? target - first : target + switches - first;
    return {lowest, switches, (uplinks + switches - 1 - lowest) / switches};
  }

  [[nodiscard]] Fan fan_at(Stage stage, std::uint32_t at, const Journey& journey) const {
    const Side& to = journey.to;
    switch (stage) {
      case leaf_up:
        return {0, 1, leaf_uplinks_};
      case spine_up:
        return {at * spine_uplinks_, 1, spine_uplinks_};
      case core_down:
        return dealt_to(at, to.pod->first_core, plan_.cores_per_network,
                        to.pod->spines * spine_uplinks_);
      default:
        return dealt_to(at, to.leaf->first_spine, to.pod->spines, leaf_uplinks_);
    }
  }

  [[nodiscard]] Step step_over(Stage stage, std::uint32_t uplink, const Journey& journey) const {
    const Side& from = journey.from;
    switch (stage) {
      case leaf_up:
        return {outward(from.leaf_uplinks + uplink), plan_.spine_above(*from.leaf, uplink)};
      case spine_up:
        return {outward(from.pod_uplinks + uplink), plan_.core_above(*from.pod, uplink)};
      case core_down:
        return {inward(journey.to.pod_uplinks + uplink), uplink / spine_uplinks_};
      default:
        return {inward(journey.to.leaf_uplinks + uplink)};
    }
  }

  [[nodiscard]] std::uint64_t hash_at(Stage stage, const Journey& journey) const {
    return mix(journey.hash, shared_hash_ ? leaf_up : stage);
  }

  /// The stage is a constant so that the hottest path of the program has no loop or switch.
  template <Stage stage>
  bool follow_hash_at(std::uint32_t& at, const Journey& journey, Path& path) const {
    const Fan fan = fan_at(stage, at, journey);
    if (fan.count == 0) return false;  // A small pod does not reach every core
    const Step step = step_over(stage, fan[pick(hash_at(stage, journey), fan.count)], journey);
    path[stage] = step.link;
    at = step.next;
    return health_.live(step.link);
  }

  /// Made once for each leaf or pod.
  const Fans& fans_at(Stage stage, const Journey& journey) {
    const Side& side = stage <= spine_up ? journey.from : journey.to;
    const bool of_leaf = stage == leaf_up || stage == spine_down;
    const auto [entry, is_new] =
        fans_[stage].try_emplace(of_leaf ? side.leaf_uplinks : side.pod_uplinks);
    Fans& fans = entry->second;
    if (!is_new) return fans;
    const std::uint32_t switches = stage == leaf_up     ? 1
                                   : stage == core_down ? plan_.cores_per_network
                                                        : side.pod->spines;
    for (std::uint32_t at = 0; at < switches; ++at) {
      const Fan fan = fan_at(stage, at, journey);
      for (std::uint32_t index = 0; index < fan.count; ++index)
        fans.steps.push_back(step_over(stage, fan[index], journey));
      fans.width = at == 0 || fan.count == fans.width ? fan.count : 0;
      fans.firsts.push_back(static_cast<std::uint32_t>(fans.steps.size()));
    }
    return fans;
  }

  /// Moves each hash on by a step, and calls `take` with its index. False if one finds none.
  template <class Take>
  bool step_hashes(const Fans& fans, std::uint64_t salt, std::span<const std::uint64_t> hashes,
                   Take take) {
    // What the loops write could alias anything that they read through a vector.
    std::uint32_t* reached = reached_.data();
    const Step* const steps = fans.steps.data();
    const auto step = [&](std::uint32_t index) {
      take(index, steps[index].link);
      *reached++ = steps[index].next;
    };
    const std::uint32_t width = fans.width;
    if (width == 1) {
      for (std::size_t left = hashes.size(); left > 0; --left) step(*reached);
      return true;
    }
    if (width > 1) {
      for (const std::uint64_t hash : hashes) step(*reached * width + pick(mix(hash, salt), width));
      return true;
    }
    return std::ranges::all_of(hashes, [&](std::uint64_t hash) {
      const std::uint32_t first = fans.firsts[*reached];
      const std::uint32_t count = fans.firsts[*reached + 1] - first;
      if (count > 0) step(first + pick(mix(hash, salt), count));
      return count > 0;
    });
  }

  /// Counts each step's takers if the hashes far outnumber the steps, or else adds each one's link.
  bool follow_hashes(const Fans& fans, std::uint64_t salt, std::span<const std::uint64_t> hashes,
                     std::vector<LinkShare>& links) {
    if (2 * fans.steps.size() > hashes.size()) {
      takers_.clear();
      links.resize(links.size() + hashes.size());
      LinkShare* next = &links[links.size() - hashes.size()];
      return step_hashes(fans, salt, hashes,
                         [&](std::uint32_t, LinkId link) { next++->link = link; });
    }
    takers_.assign(fans.steps.size(), 0);
    const auto count = [takers = takers_.data()](std::uint32_t index, LinkId) { ++takers[index]; };
    return step_hashes(fans, salt, hashes, count);
  }

  /// Where no switch from here on has a choice, it does not matter which hash is where.
  void pass_takers_on(const Fans& from, const Fans& to) {
    std::vector<std::uint32_t> arrivals(to.steps.size());
    for (std::size_t index = 0; index < takers_.size(); ++index)
      arrivals[from.steps[index].next] += takers_[index];
    takers_ = std::move(arrivals);
  }

  [[gnu::flatten]] bool follow_hash(const Journey& journey, Path& path) const {
    std::uint32_t at = 0;
    return follow_hash_at<leaf_up>(at, journey, path) &&
           (!journey.leaves_pod() || (follow_hash_at<spine_up>(at, journey, path) &&
                                      follow_hash_at<core_down>(at, journey, path))) &&
           follow_hash_at<spine_down>(at, journey, path);
  }

  /// The least crowded live path, and of those the first in hashed order.
  [[gnu::flatten]] bool search(const Journey& journey, Path& path) {
    if (searches_++ == 0) {
      const std::uint32_t switches = std::max(plan_.pods[0].spines, plan_.cores_per_network);
      for (std::vector<Choice>& choices : choices_) choices.resize(switches);
    }
    for (Stage stage = leaf_up; stage != arrived; stage = journey.after(stage))
      searched_fans_[stage] = &fans_at(stage, journey);
    if (!least_from<leaf_up>(0, journey).passable()) return false;
    std::uint32_t at = choose<leaf_up>(0, journey, path);
    if (journey.leaves_pod())
      at = choose<core_down>(choose<spine_up>(at, journey, path), journey, path);
    choose<spine_down>(at, journey, path);
    return true;
  }

  [[nodiscard]] std::span<const Step> steps_from(Stage stage, std::uint32_t at) const {
    const Fans& fans = *searched_fans_[stage];
    return {fans.steps.data() + fans.firsts[at], fans.steps.data() + fans.firsts[at + 1]};
  }

  /// Of the best way on from the switch that a step of `stage` leads to.
  template <Stage stage>
  Crowding least_after(std::uint32_t next, const Journey& journey) {
    if constexpr (stage == spine_down) {
      return {};
    } else {
      if (stage == leaf_up && !journey.leaves_pod()) return least_from<spine_down>(next, journey);
      return least_from<static_cast<Stage>(stage + 1)>(next, journey);
    }
  }

  template <Stage stage>
  Crowding least_from(std::uint32_t at, const Journey& journey) {
    Choice& known = choices_[stage][at];
    if (known.search == searches_) return known.crowding;
    Crowding least = Crowding::no_path();
    for (const auto [link, next] : steps_from(stage, at)) {
      const Crowding here = Crowding::of(link, journey.flows, health_);
      if (!(here < least)) continue;
      least = std::min(least, here + least_after<stage>(next, journey));
      if (least.idle()) break;
    }
    known = {searches_, least};
    return least;
  }

  /// Returns the next switch. Shuffling as it goes spreads a dead link's flows evenly over the
  /// others.
  template <Stage stage>
  std::uint32_t choose(std::uint32_t at, const Journey& journey, Path& path) {
    const Crowding least = least_from<stage>(at, journey);
    const std::span<const Step> steps = steps_from(stage, at);
    order_.assign(steps.begin(), steps.end());
    const auto count = static_cast<std::uint32_t>(steps.size());
    std::uint64_t hash = hash_at(stage, journey);
    for (std::uint32_t tried = 0;; hash = mix(hash, tried++)) {
      std::swap(order_[tried], order_[tried + pick(hash, count - tried)]);
      const auto [link, next] = order_[tried];
      const Crowding here = Crowding::of(link, journey.flows, health_);
      if (least < here || least < here + least_after<stage>(next, journey)) continue;
      path[stage] = link;
      return next;
    }
  }

  const ClosPlan& plan_;
  bool shared_hash_;
  std::uint32_t leaf_uplinks_;
  std::uint32_t spine_uplinks_;
  std::array<std::unordered_map<DuplexId, Fans>, arrived> fans_;  ///< By first uplink
  std::vector<std::uint32_t> reached_;                            ///< By hash: see Step::next
  std::vector<std::uint32_t> takers_;                             ///< By step of the stage: hashes
  std::uint64_t searches_ = 0;
  std::array<std::vector<Choice>, arrived> choices_;
  std::array<const Fans*, arrived> searched_fans_{};
  std::vector<Step> order_;
};

}  // namespace

std::unique_ptr<PathFinder> make_clos_paths(const ClosPlan& plan, const Network& network,
                                            const Health& health, bool shared_hash) {
  if (plan.access.sprayed) return std::make_unique<SprayedPaths>(plan, network, health);
  return std::make_unique<SinglePaths>(plan, network, health, shared_hash);
}

}  // namespace fabricsim
