// NCCL's parallel aggregated trees (src/include/collectives.h), with buffers of any size.

#include "collectives/algorithms/arithmetic.hpp"
#include "collectives/algorithms/scatter_gather.hpp"

namespace fabricsim {
namespace {

/// Each block goes to its owner up a binomial tree. In step d a rank sends 2^d ahead the blocks
/// whose distance to their owner has d as its lowest set bit, so the farthest peer gets the least.
class BinomialTrees final : public AxisScatter {
 public:
  BinomialTrees(std::uint32_t size, bool mirrored) : size_(size), direction_(mirrored ? -1 : 1) {}

  std::uint32_t step_count() const override { return ceil_log2(size_); }
  std::uint32_t block_count() const override { return size_; }

  void traffic(std::uint32_t step, Rank rank, bool arriving, Bytes block,
               std::vector<Message>& messages) const override {
    const std::int64_t offset = (arriving ? -direction_ : direction_) * (1U << step);
    const std::uint32_t blocks = held_count(step, rank) - held_count(step + 1, rank);
    messages.push_back({.to = wrap(rank + offset, size_), .size = block * blocks, .reduces = true});
  }

  bool holds(std::uint32_t done, Rank rank, std::uint32_t block) const override {
    return wrap(direction_ * (std::int64_t{block} - rank), size_) % (1U << done) == 0;
  }
  std::uint32_t held_count(std::uint32_t done, Rank /*rank*/) const override {
    return ((size_ - 1) >> done) + 1;
  }

 private:
  std::uint32_t size_;
  std::int64_t direction_;
};

std::unique_ptr<const AxisScatter> binomial_scatter(std::uint32_t size, bool mirrored) {
  return std::make_unique<BinomialTrees>(size, mirrored);
}

}  // namespace

SchedulePtr make_pat(const Request& request, const Layout& layout) {
  return make_scatter_gather(request, layout, {.scatter = binomial_scatter});
}

}  // namespace fabricsim
