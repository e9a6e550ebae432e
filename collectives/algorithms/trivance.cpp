// Trivance: Jürß, Addanki and Schmid, 2026. Each step sends both ways and triples the reach.

#include <algorithm>

#include "collectives/algorithms/arithmetic.hpp"
#include "collectives/algorithms/exchange.hpp"
#include "collectives/algorithms/scatter_gather.hpp"

namespace fabricsim {
namespace {

/// How many ranks a running sum covers before the last step.
std::uint32_t last_window(std::uint32_t size) {
  return size == 1 ? 1 : power_of_three(ceil_log3(size) - 1);
}

std::unique_ptr<const AxisScatter> trivance_scatter(std::uint32_t size, bool /*mirrored*/) {
  PeerPattern pattern{.split_by_side = true};
  const std::uint32_t steps = ceil_log3(size);
  for (std::uint32_t step = 0; step < steps; ++step) {
    const std::int64_t distance =
        step + 1 < steps ? power_of_three(step) : (size - last_window(size) + 1) / 2;
    pattern.offsets.push_back({distance, -distance});
  }
  return scatter_by_block_rule(size, std::move(pattern));
}

/// Off powers of three the last step must bring only the ranks still missing on each side, since
/// whole running sums would overlap. So each rank also builds an "end sum" per side: the sum over
/// that many ranks at that end of its window, one base-3 digit of the count per step.
class TrivanceExchange final : public AxisExchange {
 public:
  TrivanceExchange(std::uint32_t size, bool /*mirrored*/) : size_(size), steps_(ceil_log3(size)) {
    if (steps_.empty()) return;
    const std::uint32_t window = last_window(size);
    const std::array missing = {(size - window + 1) / 2, (size - window) / 2};
    for (std::uint32_t step = 0; step + 1 < step_count(); ++step) {
      const std::int64_t width = power_of_three(step);
      steps_[step].sends = {{-width, {{sum, sum, true}}}, {width, {{sum, sum, true}}}};
      for (const std::uint32_t side : {above, below}) extend_end_sum(step, side, missing[side]);
    }
    for (const std::uint32_t side : {above, below}) {
      if (missing[side] == 0) continue;
      const std::uint32_t from = missing[side] == window ? sum : end_sum(step_count() - 1, side);
      const std::int64_t distance = missing[side];
      steps_.back().sends.push_back({side == above ? -distance : distance, {{from, sum, true}}});
    }
  }

  std::uint32_t step_count() const override { return static_cast<std::uint32_t>(steps_.size()); }

  void sends(std::uint32_t step, Rank rank, Bytes buffer,
             std::vector<Message>& messages) const override {
    for (const Send& send : steps_[step].sends) {
      messages.push_back(
          {.to = wrap(rank + send.offset, size_), .size = buffer * send.buffers, .reduces = true});
    }
  }

  std::uint32_t scratch_slots() const override { return 2 * step_count(); }

  void moves(std::uint32_t step, std::uint32_t index, std::vector<Move>& moves) const override {
    std::ranges::copy(steps_[step].sends[index].moves, std::back_inserter(moves));
  }

  void local_moves(std::uint32_t step, std::vector<Move>& moves) const override {
    std::ranges::copy(steps_[step].local, std::back_inserter(moves));
  }

 private:
  static constexpr std::uint32_t sum = 0;  ///< The running sum's slot
  // Sides of a window. They also index a step's sends by where the receiver sees them come from.
  static constexpr std::uint32_t above = 0;
  static constexpr std::uint32_t below = 1;

  struct Send {
    std::int64_t offset = 0;
    std::vector<Move> moves;
    std::uint32_t buffers = 1;
  };
  struct Step {
    std::vector<Send> sends;
    std::vector<Move> local;
  };

  /// The slot of a side's end sum as `step` begins.
  static std::uint32_t end_sum(std::uint32_t step, std::uint32_t side) {
    return 1 + 2 * step + side;
  }

  /// The new window is three old ones: outer, own and inner. The new end sum takes as many of them
  /// whole as the digit says, and the old end sum of the next.
  void extend_end_sum(std::uint32_t step, std::uint32_t side, std::uint32_t missing) {
    const std::uint32_t width = power_of_three(step);
    const std::uint32_t digit = missing / width % 3;
    const std::uint32_t extended = end_sum(step + 1, side);
    Send& outer = steps_[step].sends[side];
    Send& inner = steps_[step].sends[1 - side];
    if (digit >= 1) outer.moves.push_back({sum, extended, true});
    if (digit == 2) steps_[step].local.push_back({sum, extended, true});
    if (missing % width == 0) return;

    const Move rest{end_sum(step, side), extended, true};
    if (digit == 1) {
      steps_[step].local.push_back(rest);
    } else {
      Send& carrier = digit == 0 ? outer : inner;
      carrier.moves.push_back(rest);
      ++carrier.buffers;
    }
  }

  std::uint32_t size_;
  std::vector<Step> steps_;
};

}  // namespace

SchedulePtr make_trivance(const Request& request, const Layout& layout) {
  return make_scatter_gather(request, layout, {.scatter = trivance_scatter, .with_mirrors = false});
}

SchedulePtr make_trivance_latency(const Request& request, const Layout& layout) {
  // A step on one axis would leave another axis's end sums behind.
  const bool no_end_sums = std::ranges::all_of(
      layout.sides(), [](std::uint32_t side) { return side == power_of_three(ceil_log3(side)); });
  return make_exchange(
      request, layout,
      {.make = exchange_of<TrivanceExchange>, .with_mirrors = false, .axis_by_axis = !no_end_sums});
}

}  // namespace fabricsim
