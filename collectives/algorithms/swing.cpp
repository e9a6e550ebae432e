// Swing: De Sensi, Bonato, Saam and Hoefler, NSDI 2024.

#include "collectives/algorithms/arithmetic.hpp"
#include "collectives/algorithms/exchange.hpp"
#include "collectives/algorithms/scatter_gather.hpp"

namespace fabricsim {
namespace {

/// Signed distance to an even rank's partner: +1, -1, +3, -5, +11, ...
constexpr std::int64_t swing_offset(std::uint32_t step, bool mirrored) {
  const std::int64_t power = std::int64_t{2} << step;
  const std::int64_t offset = (1 + (step % 2 == 0 ? power : -power)) / 3;
  return mirrored ? -offset : offset;
}

std::unique_ptr<const AxisScatter> swing_pairs(std::uint32_t size, bool mirrored) {
  PeerPattern pattern{.alternating = true};
  for (std::uint32_t step = 0; step < ceil_log2(size); ++step) {
    pattern.offsets.push_back({swing_offset(step, mirrored)});
  }
  return scatter_by_block_rule(size, std::move(pattern));
}

/// The last rank has no partner, so it swaps one block with each other rank: with half of those
/// still waiting in each step, and with all of them in the last.
class OddSwing final : public AxisScatter {
 public:
  OddSwing(std::uint32_t size, bool mirrored)
      : loner_(size - 1), others_(swing_pairs(loner_, mirrored)) {}

  std::uint32_t step_count() const override { return others_->step_count(); }
  std::uint32_t block_count() const override { return loner_ + 1; }

  void traffic(std::uint32_t step, Rank rank, bool arriving, Bytes block,
               std::vector<Message>& messages) const override {
    if (rank == loner_) {
      for (Rank other = served(step); other < served(step + 1); ++other) {
        messages.push_back({.to = other, .size = block, .reduces = true});
      }
      return;
    }
    others_->traffic(step, rank, arriving, block, messages);
    if (served(step) <= rank && rank < served(step + 1)) {
      messages.push_back({.to = loner_, .size = block, .reduces = true});
    }
  }

  bool carries(std::uint32_t step, Rank from, Rank to, std::uint32_t block) const override {
    if (from == loner_ || to == loner_) return block == to;
    return block != loner_ && others_->carries(step, from, to, block);
  }

  bool holds(std::uint32_t done, Rank rank, std::uint32_t block) const override {
    if (rank == loner_) return block >= served(done);
    return block == loner_ ? rank >= served(done) : others_->holds(done, rank, block);
  }

  std::uint32_t held_count(std::uint32_t done, Rank rank) const override {
    if (rank == loner_) return block_count() - served(done);
    return others_->held_count(done, rank) + (rank >= served(done) ? 1 : 0);
  }

 private:
  /// Ranks below this one have had their swap.
  Rank served(std::uint32_t done) const {
    return done == step_count() ? loner_ : loner_ - (loner_ >> done);
  }

  Rank loner_;
  std::unique_ptr<const AxisScatter> others_;
};

std::unique_ptr<const AxisScatter> swing_scatter(std::uint32_t size, bool mirrored) {
  if (size % 2 == 1 && size > 1) return std::make_unique<OddSwing>(size, mirrored);
  return swing_pairs(size, mirrored);
}

/// The ranks past the power of two fold onto those just below it.
class SwingExchange final : public FoldedExchange {
 public:
  SwingExchange(std::uint32_t size, bool mirrored) : FoldedExchange(size), mirrored_(mirrored) {}

 private:
  bool survives(Rank rank) const override { return rank < survivors(); }

  std::optional<Rank> partner(Rank rank) const override {
    if (!survives(rank)) return rank - extras();
    if (!survives(rank + extras())) return rank + extras();
    return std::nullopt;
  }

  Rank peer(std::uint32_t exchange, Rank survivor) const override {
    const std::int64_t offset = swing_offset(exchange, mirrored_);
    return wrap(survivor % 2 == 0 ? survivor + offset : survivor - offset, survivors());
  }

  bool mirrored_;
};

}  // namespace

SchedulePtr make_swing(const Request& request, const Layout& layout) {
  return make_scatter_gather(request, layout, {.scatter = swing_scatter});
}

SchedulePtr make_swing_latency(const Request& request, const Layout& layout) {
  return make_exchange(request, layout, {.make = exchange_of<SwingExchange>});
}

}  // namespace fabricsim
