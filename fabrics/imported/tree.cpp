#include <algorithm>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/format.hpp"
#include "core/lists.hpp"
#include "fabrics/imported/cluster.hpp"
#include "fabrics/wiring.hpp"

namespace fabricsim {
namespace {

class TreeCabler {
 public:
  TreeCabler(const SchedulingTree& tree, const TreeCabling& cabling, ClusterMap& map)
      : tree_(tree), cabling_(cabling), map_(map), copies_(tree.switches.size()) {}

  /// A host that is listed under several leaves has its rails dealt among them.
  void add_hosts() {
    std::map<std::string, std::vector<std::uint32_t>> leaves_of;
    for (std::uint32_t leaf = 0; leaf < tree_.switches.size(); ++leaf) {
      for (const std::string& host : tree_.switches[leaf].hosts) leaves_of[host].push_back(leaf);
    }
    if (const std::uint64_t ports = leaves_of.size() * cabling_.nics;
        ports > most_searched_cables) {
      throw KeyError("from", "that makes " + grouped(ports) + " host links",
                     "this fabric may have up to " + grouped(most_searched_cables));
    }
    bool warned = false;
    for (const auto& [name, leaves] : leaves_of) {
      add_host(name, leaves);
      if (leaves.size() <= cabling_.rails || std::exchange(warned, true)) continue;
      map_.warnings.push_back(
          {"unused-adapters", fmt::format("some hosts lie under more leaves than fabric.rails, and "
                                          "use only the first: {} lies under {}",
                                          name, leaves.size())});
    }
    for (const std::vector<std::uint32_t>& copies : copies_) {
      for (std::size_t rail = 0; rail < copies.size() && copies.size() > 1; ++rail) {
        map_.switches[copies[rail]] += fmt::format("@rail{}", rail);
      }
    }
  }

  void add_uplinks() {
    // A leaf that is not full has the uplinks of one that is.
    const Bandwidth usual = down_.empty() ? Bandwidth() : commonest(down_);
    for (Bandwidth& below : down_) below = std::max(below, usual);
    std::vector<std::uint32_t> parents(tree_.switches.size());
    for (const SchedulingTree::Switch& parent : tree_.switches) {
      for (const std::uint32_t child : parent.children) ++parents[child];
    }
    std::vector<std::size_t> heights(tree_.switches.size());
    for (std::uint32_t parent = 0; parent < tree_.switches.size(); ++parent) {
      for (const std::uint32_t child : tree_.switches[parent].children) {
        const std::size_t tier = heights[child];
        const std::vector<double>& ratios = cabling_.oversubscription;
        const double ratio = tier < ratios.size() ? ratios[tier] : 1;
        for (const std::uint32_t from : copies_[child]) {
          const std::uint32_t to = copy_of(parent, 0);
          map_.links.push_back({from, to, down_[from] / ratio / parents[child]});
          down_[to] += map_.links.back().rate;
          heights[parent] = std::max(heights[parent], tier + 1);
        }
      }
    }
  }

 private:
  void add_host(const std::string& name, const std::vector<std::uint32_t>& leaves) {
    const std::size_t used = std::min<std::size_t>(leaves.size(), cabling_.rails);
    map_.hosts.push_back({name});
    for (std::uint32_t nic = 0; nic < cabling_.nics; ++nic) {
      const std::size_t rail = nic * cabling_.rails / cabling_.nics;
      const std::size_t listed = rail * used / cabling_.rails;
      const std::uint32_t leaf =
          copy_of(leaves[listed], rail - ceil_div(listed * cabling_.rails, used));
      map_.hosts.back().ports.push_back({fmt::format("nic{}", nic), leaf, cabling_.port_rate});
      down_[leaf] += cabling_.port_rate;
    }
  }

  /// Made when first used, so that a switch with no host below it is left out.
  std::uint32_t copy_of(std::uint32_t original, std::size_t rail) {
    std::vector<std::uint32_t>& copies = copies_[original];
    if (rail == copies.size()) {
      copies.push_back(static_cast<std::uint32_t>(map_.switches.size()));
      map_.switches.push_back(tree_.switches[original].name);
      down_.emplace_back();
    }
    return copies[rail];
  }

  const SchedulingTree& tree_;
  const TreeCabling& cabling_;
  ClusterMap& map_;
  std::vector<std::vector<std::uint32_t>> copies_;  ///< By the tree's switch
  std::vector<Bandwidth> down_;                     ///< By the map's
};

}  // namespace

ClusterMap cable_tree(SchedulingTree tree, const TreeCabling& cabling) {
  if (cabling.nics % cabling.rails != 0) {
    throw KeyError("rails",
                   fmt::format("{} does not divide a host's {} NICs", cabling.rails, cabling.nics),
                   fmt::format("use 1 or {}", cabling.nics));
  }
  ClusterMap map{.pooled = true};
  if (tree.of_blocks) {
    map.blocks = mapped(tree.switches, &SchedulingTree::Switch::hosts);
    SchedulingTree::Switch root{"@root"};
    for (std::uint32_t block = 0; block < tree.switches.size(); ++block)
      root.children.push_back(block);
    if (root.children.size() > 1) tree.switches.push_back(root);
  } else {
    map.switch_count = tree.switches.size();
    map.cable_count = sum_of(tree.switches, [](const SchedulingTree::Switch& each) {
      return each.hosts.size() + each.children.size();
    });
  }
  TreeCabler cabler(tree, cabling, map);
  cabler.add_hosts();
  cabler.add_uplinks();
  if (!map.links.empty()) {
    map.warnings.push_back(
        {"scheduling-tree",
         fmt::format(
             "{}, and pooled, so flows collide less than under ECMP and the time may be too short",
             tree.of_blocks
                 ? "Slurm's blocks say nothing of the network, so each gets its own leaves "
                   "under one root, and is a scale-up domain only if the node is a rack of trays. "
                   "Uplinks are sized by fabric.oversubscription"
                 : "Slurm's tree lists no cables, so uplinks are sized by "
                   "fabric.oversubscription, at 1:1 in tiers that it does not list")});
  }
  return map;
}

}  // namespace fabricsim
