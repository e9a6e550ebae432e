#include <algorithm>

#include <fmt/core.h>

#include "collectives/step_messages.hpp"
#include "sim/steps/step_scheduler.hpp"

namespace fabricsim {
namespace {

class DependencyScheduler final : public StepScheduler {
 public:
  DependencyScheduler(const BoundOp& op, Transport& transport, RankListener& listener)
      : StepScheduler(op, transport, listener, 1), sent_by_(op.members.size()) {
    for (std::uint32_t lane = 0; lane < op.schedule().lane_count(); ++lane) {
      for_each_step(op.schedule(), lane, [&](std::uint32_t, const std::vector<SentMessage>& sent) {
        for (const auto& [id, message] : sent) {
          sent_by_[id.sender].push_back(static_cast<std::uint32_t>(nodes_.size()));
          nodes_.push_back({id, message});
          ++open_[id.sender];
          ++open_[message.to];
        }
      });
    }
    link_prerequisites();
  }

  void enter(Rank rank) override {
    for (const std::uint32_t index : sent_by_[rank]) unblock(index);
    close_one(rank);
    pass_on_arrivals();
  }

  void delivered(const UnicastMessage& message) override {
    arrived_.push_back(static_cast<std::uint32_t>(message.token));
    pass_on_arrivals();
  }

  [[nodiscard]] std::optional<std::string> stuck() const override {
    const auto first =
        std::ranges::find_if(nodes_, [](const Node& node) { return node.blocks > 0; });
    if (first == nodes_.end()) return std::nullopt;
    return fmt::format("the message from rank {} to rank {} in step {} of lane {}",
                       op().members[first->id.sender].number(),
                       op().members[first->message.to].number(), first->id.step, first->id.lane);
  }

 private:
  struct Node {
    MessageId id;
    Message message;
    std::uint32_t blocks = 1;  ///< Its sender's entry, and its prerequisites
    std::vector<std::uint32_t> followers;
  };

  void link_prerequisites() {
    std::vector<MessageId> earlier;
    for (std::uint32_t index = 0; index < nodes_.size(); ++index) {
      earlier.clear();
      op().schedule().prerequisites(nodes_[index].id, earlier);
      for (const MessageId& id : earlier) {
        ++nodes_[index].blocks;
        const auto found = std::ranges::lower_bound(nodes_, id, {}, &Node::id);
        if (found != nodes_.end() && found->id == id) found->followers.push_back(index);
      }
    }
  }

  void unblock(std::uint32_t index) {
    Node& node = nodes_[index];
    if (--node.blocks > 0) return;
    if (node.message.to == node.id.sender) {
      arrived_.push_back(index);
      return;
    }
    UnicastMessage message = unicast_of(node.message, node.id, node.message.to);
    message.token = index;
    transport_.send(*this, message, 1);
  }

  void pass_on_arrivals() {
    while (!arrived_.empty()) {
      const Node& node = nodes_[arrived_.back()];
      arrived_.pop_back();
      for (const std::uint32_t follower : node.followers) unblock(follower);
      close_one(node.id.sender);
      close_one(node.message.to);
    }
  }

  std::vector<Node> nodes_;  ///< Sorted by id
  std::vector<std::vector<std::uint32_t>> sent_by_;
  std::vector<std::uint32_t> arrived_;
};

}  // namespace

std::unique_ptr<StepScheduler> make_dependency_scheduler(const BoundOp& op, Transport& transport,
                                                         RankListener& listener) {
  return std::make_unique<DependencyScheduler>(op, transport, listener);
}

}  // namespace fabricsim
