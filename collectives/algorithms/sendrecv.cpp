#include "collectives/algorithms.hpp"

namespace fabricsim {
namespace {

class SendRecv final : public Schedule {
 public:
  SendRecv(const Request& request, std::uint32_t ranks)
      : ranks_(ranks), shift_(request.shift % ranks), size_(request.size) {}

  std::uint32_t rank_count() const override { return ranks_; }
  std::vector<Stage> stages() const override { return std::vector<Stage>(shift_ > 0 ? 1 : 0); }

  void sends(std::uint32_t /*lane*/, std::uint32_t /*step*/, Rank sender,
             std::vector<Message>& messages) const override {
    messages.push_back({.to = (sender + shift_) % ranks_, .size = size_});
  }

  Blocks blocks(std::uint32_t /*lane*/) const override { return {.count = ranks_}; }
  void moves(MessageId id, Rank /*receiver*/, std::vector<Move>& moves) const override {
    moves.push_back({id.sender, id.sender});
  }

 private:
  std::uint32_t ranks_;
  std::uint32_t shift_;
  Bytes size_;
};

}  // namespace

SchedulePtr make_sendrecv(const Request& request, const Layout& layout) {
  return std::make_shared<SendRecv>(request, layout.ranks());
}

}  // namespace fabricsim
