// NCCL's double binary tree over the nodes, with a chain or a reducing switch inside each.

#include <algorithm>

#include "collectives/algorithms/arithmetic.hpp"
#include "collectives/algorithms/channels.hpp"
#include "collectives/algorithms/pipeline.hpp"

namespace fabricsim {
namespace {

std::uint32_t binary_tree_parent(std::uint32_t vertex, std::uint32_t size) {
  const std::uint32_t low_bit = vertex & -vertex;
  const std::uint32_t parent = (vertex - low_bit) | (2 * low_bit);
  return parent < size ? parent : vertex - low_bit;
}

struct TreeNode {
  std::uint32_t parent = 0;
  std::uint32_t depth = 0;
  std::vector<std::uint32_t> children;
};

/// The second tree is relabelled so that its inner nodes are the first tree's leaves. It hangs from
/// `root` if that is given.
std::vector<TreeNode> binary_tree(std::uint32_t size, bool second,
                                  std::optional<std::uint32_t> root) {
  const auto label = [&](std::uint32_t vertex) {
    if (!second) return vertex;
    return size % 2 == 0 ? size - 1 - vertex : (vertex + 1) % size;
  };
  std::vector<TreeNode> tree(size);
  for (std::uint32_t vertex = 1; vertex < size; ++vertex) {
    const std::uint32_t parent = label(binary_tree_parent(vertex, size));
    tree[parent].children.push_back(label(vertex));
    tree[label(vertex)].children.push_back(parent);
  }
  for (std::vector pending = {root.value_or(label(0))}; !pending.empty();) {
    const std::uint32_t node = pending.back();
    pending.pop_back();
    for (const std::uint32_t child : tree[node].children) {
      std::erase(tree[child].children, node);
      tree[child].parent = node;
      tree[child].depth = tree[node].depth + 1;
      pending.push_back(child);
    }
  }
  return tree;
}

/// In each node the gate, which owns the channel's NIC, talks to the other nodes. The node's ranks
/// hang from the gate, or in the root's node from the root.
class DoubleTree final : public Forest {
 public:
  DoubleTree(const Request& request, const Layout& layout, bool through_switch)
      : channels_(request, layout, false), through_switch_(through_switch) {
    std::optional<std::uint32_t> root_node;
    if (request.collective != Collective::allreduce) {
      root_ = request.root;
      root_node = layout.node_of(request.root);
    }
    trees_.push_back(binary_tree(layout.nodes(), false, root_node));
    if (layout.nodes() > 1) trees_.push_back(binary_tree(layout.nodes(), true, root_node));
    for (std::uint32_t lane = 0; lane < lane_count(); ++lane) {
      for (std::uint32_t node = 0; node < layout.nodes(); ++node) {
        height_ = std::max(height_, depth(lane, rank_at(lane, node, layout.ranks_in(node) - 1)));
      }
    }
  }

  std::uint32_t lane_count() const override { return channels_.count() * tree_count(); }
  double share(std::uint32_t lane) const override {
    return channels_.share(channel(lane)) / tree_count();
  }
  std::uint32_t height() const override { return height_; }

  std::uint32_t depth(std::uint32_t lane, Rank rank) const override {
    const Seat seat = seat_of(lane, rank);
    const std::uint32_t inside = through_switch_ ? std::min(seat.place, 1U) : seat.place;
    if (!root_ || seat.links.depth == 0) return seat.links.depth + inside;
    const std::uint32_t root_node = channels_.layout().node_of(*root_);
    return seat_of(lane, gate(lane, root_node)).place + seat.links.depth + inside;
  }

  TreeEdge parent(std::uint32_t lane, Rank rank) const override {
    const Seat seat = seat_of(lane, rank);
    if (seat.place == 0) return to_node(lane, rank, seat.links.parent);
    if (!through_switch_) return {rank_at(lane, seat.node, seat.place - 1)};
    return {.rank = gate(lane, seat.node),
            .reach = seat.place == 1 ? Reach::whole_path : Reach::up_to_switch};
  }

  std::uint32_t child_count(std::uint32_t lane, Rank rank) const override {
    const Seat seat = seat_of(lane, rank);
    const std::size_t remote = rank == gate(lane, seat.node) ? seat.links.children.size() : 0;
    return local_children(seat) + static_cast<std::uint32_t>(remote);
  }

  TreeEdge child(std::uint32_t lane, Rank rank, std::uint32_t index) const override {
    const Seat seat = seat_of(lane, rank);
    const std::uint32_t local = local_children(seat);
    if (index >= local) return to_node(lane, rank, seat.links.children[index - local]);
    return {.rank = rank_at(lane, seat.node, seat.place + 1 + index),
            .reach = index == 0 ? Reach::whole_path : Reach::down_from_switch};
  }

 private:
  struct Seat {
    std::uint32_t node;
    std::uint32_t place;  ///< 0 for the rank that the node's others hang from
    const TreeNode& links;
  };

  std::uint32_t tree_count() const { return static_cast<std::uint32_t>(trees_.size()); }
  std::uint32_t channel(std::uint32_t lane) const { return lane / tree_count(); }
  Rank gate(std::uint32_t lane, std::uint32_t node) const {
    return channels_.rank_at(channel(lane), node, 0);
  }

  /// Where on the channel's path through the node its top rank is.
  std::uint32_t top(std::uint32_t lane, std::uint32_t node) const {
    const bool has_root = root_ && channels_.layout().node_of(*root_) == node;
    return has_root ? channels_.place(channel(lane), node, *root_) : 0;
  }

  Seat seat_of(std::uint32_t lane, Rank rank) const {
    const std::uint32_t node = channels_.layout().node_of(rank);
    const std::int64_t along = channels_.place(channel(lane), node, rank);
    return {node, wrap(along - top(lane, node), channels_.layout().ranks_in(node)),
            trees_[lane % tree_count()][node]};
  }

  Rank rank_at(std::uint32_t lane, std::uint32_t node, std::uint32_t place) const {
    return channels_.rank_at(channel(lane), node, top(lane, node) + place);
  }

  std::uint32_t local_children(const Seat& seat) const {
    const std::uint32_t further = channels_.layout().ranks_in(seat.node) - 1 - seat.place;
    if (through_switch_) return seat.place == 0 ? further : 0;
    return std::min(further, 1U);
  }

  TreeEdge to_node(std::uint32_t lane, Rank from, std::uint32_t node) const {
    const Rank to = gate(lane, node);
    return {to, channels_.nic(channel(lane), from, to)};
  }

  Channels channels_;
  bool through_switch_;
  std::optional<Rank> root_;
  std::vector<std::vector<TreeNode>> trees_;
  std::uint32_t height_ = 0;
};

}  // namespace

SchedulePtr make_tree(const Request& request, const Layout& layout) {
  return make_pipeline(request, layout.ranks(),
                       std::make_unique<DoubleTree>(request, layout, false));
}

SchedulePtr make_nvls_tree(const Request& request, const Layout& layout) {
  return make_pipeline(request, layout.ranks(),
                       std::make_unique<DoubleTree>(request, layout, true));
}

}  // namespace fabricsim
