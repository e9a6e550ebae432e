// A mixture-of-experts layer: dispatch takes tokens to their experts, and combine brings the
// outputs back along the same paths.

#include "collectives/algorithms.hpp"
#include "collectives/algorithms/moe_traffic.hpp"

namespace fabricsim {
namespace {

/// Collects one rank's messages of one phase, joining neighbours of equal size into a range.
class Outbox {
 public:
  Outbox(const MoeSpec& moe, bool combines, std::vector<Message>& messages)
      : copy_(Bytes(combines ? moe.combine_bytes : moe.dispatch_bytes) * moe.hidden),
        combines_(combines),
        joins_(moe.balanced),
        messages_(messages),
        first_(messages.size()) {}

  bool combines() const { return combines_; }

  void send(Rank to, double copies) {
    if (copies == 0) return;
    const Bytes size = copy_ * copies;
    if (joins_ && messages_.size() > first_) {
      Message& last = messages_.back();
      if (last.size == size && last.to + last.fanout == to) {
        ++last.fanout;
        return;
      }
    }
    messages_.push_back({.to = to, .size = size, .reduces = combines_});
  }

 private:
  Bytes copy_;
  bool combines_;
  bool joins_;
  std::vector<Message>& messages_;
  std::size_t first_;
};

std::vector<Stage> moe_stages(std::uint32_t ranks, std::uint32_t steps_per_phase) {
  if (ranks == 1) return {};
  std::vector<Stage> stages(std::size_t{2} * steps_per_phase);
  stages[0].phase = "dispatch";
  stages[steps_per_phase] = {.phase = "combine", .barrier = true};
  return stages;
}

class DirectMoe final : public Schedule {
 public:
  DirectMoe(const Request& request, const Layout& layout)
      : moe_(request.moe),
        ranks_(layout.ranks()),
        copies_(direct_copies(moe_, layout, request.seed)) {}

  std::uint32_t rank_count() const override { return ranks_; }
  std::vector<Stage> stages() const override { return moe_stages(ranks_, 1); }

  void sends(std::uint32_t /*lane*/, std::uint32_t step, Rank sender,
             std::vector<Message>& messages) const override {
    Outbox outbox(moe_, step == 1, messages);
    for (Rank peer = 0; peer < ranks_; ++peer) {
      outbox.send(peer, outbox.combines() ? copies_.at(peer, sender) : copies_.at(sender, peer));
    }
  }

 private:
  MoeSpec moe_;
  std::uint32_t ranks_;
  CopyCounts copies_;
};

/// As in DeepSeek-V3: a token crosses the network once per node, to the GPU of the same local rank.
class ForwardedMoe final : public Schedule {
 public:
  ForwardedMoe(const Request& request, const Layout& layout)
      : moe_(request.moe),
        layout_(layout),
        copies_(forwarded_copies(moe_, layout, request.seed)),
        legs_in_turn_(request.serial_relay) {}

  std::uint32_t rank_count() const override { return layout_.ranks(); }
  std::vector<Stage> stages() const override {
    return moe_stages(layout_.ranks(), legs_in_turn_ ? 2 : 1);
  }

  void sends(std::uint32_t /*lane*/, std::uint32_t step, Rank sender,
             std::vector<Message>& messages) const override {
    Outbox outbox(moe_, step >= (legs_in_turn_ ? 2 : 1), messages);
    const bool outer_step = step == 0 || step == 3;
    if (!legs_in_turn_ || outer_step) send_between_nodes(sender, outbox);
    if (!legs_in_turn_ || !outer_step) send_inside_node(sender, outbox);
  }

 private:
  void send_between_nodes(Rank sender, Outbox& outbox) const {
    const std::uint32_t home = layout_.node_of(sender);
    const std::uint32_t position = sender - layout_.node_starts[home];
    for (std::uint32_t node = 0; node < layout_.nodes(); ++node) {
      if (node == home) continue;
      if (!outbox.combines()) {
        outbox.send(relay_of(layout_, node, position), copies_.to_node.at(sender, node));
        continue;
      }
      // A relay serves several ranks of a node that is fuller than its own.
      for (Rank origin = layout_.node_starts[node] + position;
           origin < layout_.node_starts[node + 1]; origin += layout_.ranks_in(home)) {
        outbox.send(origin, copies_.to_node.at(origin, home));
      }
    }
  }

  void send_inside_node(Rank sender, Outbox& outbox) const {
    const std::uint32_t home = layout_.node_of(sender);
    const Rank first = layout_.node_starts[home];
    for (Rank peer = first; peer < layout_.node_starts[home + 1]; ++peer) {
      outbox.send(peer, outbox.combines() ? copies_.in_node.at(peer, sender - first)
                                          : copies_.in_node.at(sender, peer - first));
    }
  }

  MoeSpec moe_;
  Layout layout_;
  ForwardedCopies copies_;
  bool legs_in_turn_;
};

}  // namespace

SchedulePtr make_direct_moe(const Request& request, const Layout& layout) {
  return std::make_shared<DirectMoe>(request, layout);
}

SchedulePtr make_forwarded_moe(const Request& request, const Layout& layout) {
  return std::make_shared<ForwardedMoe>(request, layout);
}

}  // namespace fabricsim
