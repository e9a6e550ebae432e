// Recursive doubling and halving-doubling, folded off powers of two as Open MPI folds them.

#include <bit>

#include "collectives/algorithms/arithmetic.hpp"
#include "collectives/algorithms/exchange.hpp"
#include "collectives/algorithms/scatter_gather.hpp"

namespace fabricsim {
namespace {

/// The first ranks pair up until a power of two is left. The even rank of a pair survives, and
/// survivors are the corners of a hypercube, in order.
class Hypercube {
 public:
  Hypercube(std::uint32_t size, bool mirrored)
      : corners_(std::bit_floor(size)), pairs_(size - corners_), mirrored_(mirrored) {}

  std::uint32_t corners() const { return corners_; }
  std::uint32_t pairs() const { return pairs_; }
  bool paired(Rank rank) const { return rank < 2 * pairs_; }
  bool survives(Rank rank) const { return !paired(rank) || rank % 2 == 0; }
  std::uint32_t corner_of(Rank rank) const { return paired(rank) ? rank / 2 : rank - pairs_; }

  Rank peer(std::uint32_t dimension, Rank survivor) const {
    const std::uint32_t corner = reflect(reflect(corner_of(survivor)) ^ (1U << dimension));
    return corner < pairs_ ? 2 * corner : corner + pairs_;
  }

 private:
  std::uint32_t reflect(std::uint32_t corner) const {
    return mirrored_ ? (corners_ - corner) & (corners_ - 1) : corner;
  }

  std::uint32_t corners_;
  std::uint32_t pairs_;
  bool mirrored_;
};

class DoublingExchange final : public FoldedExchange {
 public:
  DoublingExchange(std::uint32_t size, bool mirrored)
      : FoldedExchange(size), cube_(size, mirrored) {}

 private:
  bool survives(Rank rank) const override { return cube_.survives(rank); }
  std::optional<Rank> partner(Rank rank) const override {
    return cube_.paired(rank) ? std::optional(rank ^ 1) : std::nullopt;
  }
  Rank peer(std::uint32_t exchange, Rank survivor) const override {
    return cube_.peer(exchange, survivor);
  }

  Hypercube cube_;
};

enum class Fold : std::uint8_t {
  by_halves,   ///< A pair swaps halves, and the odd rank then hands over the half that it reduced
  whole,       ///< The odd rank hands over its buffer
  for_owners,  ///< As `whole`, but with a block per rank, which the odd rank gets in a last step
};

class Halving final : public AxisScatter {
 public:
  Halving(std::uint32_t size, bool mirrored, Fold fold)
      : cube_(size, mirrored),
        fold_(cube_.pairs() == 0 ? Fold::whole : fold),
        first_halving_(cube_.pairs() == 0 ? 0 : (fold == Fold::by_halves ? 2 : 1)),
        halvings_end_(first_halving_ + ceil_log2(cube_.corners())) {}

  std::uint32_t step_count() const override { return halvings_end_ + (owned() ? 1 : 0); }
  std::uint32_t block_count() const override {
    return cube_.corners() + (owned() ? cube_.pairs() : 0);
  }

  void traffic(std::uint32_t step, Rank rank, bool arriving, Bytes block,
               std::vector<Message>& messages) const override {
    const std::optional<Rank> peer = counterpart(step, rank);
    if (!peer) return;
    const std::uint32_t blocks = blocks_sent(step, arriving ? *peer : rank);
    const bool hands_over = step == halvings_end_ || (fold_ == Fold::by_halves && step == 1);
    if (blocks > 0)
      messages.push_back({.to = *peer, .size = block * blocks, .reduces = !hands_over});
  }

  bool holds(std::uint32_t done, Rank rank, std::uint32_t block) const override {
    if (done > halvings_end_) return block == rank;
    if (done < first_halving_) {
      return !has_half(done, rank) || (2 * block >= cube_.corners()) == (rank % 2 == 1);
    }
    const std::uint32_t corner = owned() ? cube_.corner_of(block) : block;
    return cube_.survives(rank) && (corner - cube_.corner_of(rank)) % stride(done) == 0;
  }

  std::uint32_t held_count(std::uint32_t done, Rank rank) const override {
    if (done > halvings_end_) return 1;
    if (done < first_halving_) return block_count() / (has_half(done, rank) ? 2 : 1);
    if (!cube_.survives(rank)) return 0;
    const std::uint32_t every = stride(done);
    const std::uint32_t first = cube_.corner_of(rank) % every;
    const std::uint32_t of_odd_ranks = owned() ? (cube_.pairs() + every - 1 - first) / every : 0;
    return cube_.corners() / every + of_odd_ranks;
  }

 private:
  bool owned() const { return fold_ == Fold::for_owners; }
  bool has_half(std::uint32_t done, Rank rank) const { return done == 1 && cube_.paired(rank); }
  /// A survivor holds the blocks of corners that are a multiple of this away from its own.
  std::uint32_t stride(std::uint32_t done) const { return 1U << (done - first_halving_); }

  std::optional<Rank> counterpart(std::uint32_t step, Rank rank) const {
    if (step < first_halving_ || step == halvings_end_) {
      return cube_.paired(rank) ? std::optional(rank ^ 1) : std::nullopt;
    }
    if (!cube_.survives(rank)) return std::nullopt;
    return cube_.peer(step - first_halving_, rank);
  }

  std::uint32_t blocks_sent(std::uint32_t step, Rank rank) const {
    const std::uint32_t before = held_count(step, rank);
    return before - std::min(before, held_count(step + 1, rank));
  }

  Hypercube cube_;
  Fold fold_;
  std::uint32_t first_halving_;
  std::uint32_t halvings_end_;
};

template <Fold fold>
std::unique_ptr<const AxisScatter> halving_scatter(std::uint32_t size, bool mirrored) {
  return std::make_unique<Halving>(size, mirrored, fold);
}

}  // namespace

SchedulePtr make_halving_doubling(const Request& request, const Layout& layout) {
  if (request.collective != Collective::allreduce) {
    return make_scatter_gather(request, layout, {.scatter = halving_scatter<Fold::for_owners>});
  }
  return make_scatter_gather(
      request, layout,
      {.scatter = halving_scatter<Fold::by_halves>, .gather = halving_scatter<Fold::whole>});
}

SchedulePtr make_recursive_doubling(const Request& request, const Layout& layout) {
  return make_exchange(request, layout, {.make = exchange_of<DoublingExchange>});
}

}  // namespace fabricsim
