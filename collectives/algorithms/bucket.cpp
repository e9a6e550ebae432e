// The ring of a torus: a whole ring reduce-scatter along each axis in turn, and back.

#include "collectives/algorithms/arithmetic.hpp"
#include "collectives/algorithms/scatter_gather.hpp"

namespace fabricsim {
namespace {

class AxisRing final : public AxisScatter {
 public:
  AxisRing(std::uint32_t size, bool mirrored) : size_(size), direction_(mirrored ? -1 : 1) {}

  std::uint32_t step_count() const override { return size_ - 1; }
  std::uint32_t block_count() const override { return size_; }

  void traffic(std::uint32_t /*step*/, Rank rank, bool arriving, Bytes block,
               std::vector<Message>& messages) const override {
    const Rank peer = wrap(arriving ? rank - direction_ : rank + direction_, size_);
    messages.push_back({.to = peer, .size = block, .reduces = true});
  }

  bool holds(std::uint32_t done, Rank rank, std::uint32_t block) const override {
    const std::uint32_t leaving_step = wrap(direction_ * (std::int64_t{rank} - block) - 1, size_);
    return leaving_step >= done;
  }
  std::uint32_t held_count(std::uint32_t done, Rank /*rank*/) const override {
    return size_ - done;
  }

 private:
  std::uint32_t size_;
  std::int64_t direction_;
};

std::unique_ptr<const AxisScatter> forward_ring(std::uint32_t size, bool mirrored) {
  return std::make_unique<AxisRing>(size, mirrored);
}

/// Replayed backwards, this one keeps the data going round the same way.
std::unique_ptr<const AxisScatter> backward_ring(std::uint32_t size, bool mirrored) {
  return forward_ring(size, !mirrored);
}

}  // namespace

SchedulePtr make_bucket(const Request& request, const Layout& layout) {
  return make_scatter_gather(request, layout,
                             {.scatter = forward_ring, .gather = backward_ring, .bucket = true});
}

}  // namespace fabricsim
