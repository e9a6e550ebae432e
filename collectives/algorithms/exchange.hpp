#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "collectives/algorithms.hpp"

namespace fabricsim {

/// An all-reduce over the ranks of one axis that sends whole running sums, which live in slot 0.
class AxisExchange {
 public:
  virtual ~AxisExchange() = default;

  [[nodiscard]] virtual std::uint32_t step_count() const = 0;
  virtual void sends(std::uint32_t step, Rank rank, Bytes buffer,
                     std::vector<Message>& messages) const = 0;
  /// After `done` steps, whether another rank stands in for this one.
  [[nodiscard]] virtual bool folded_away(std::uint32_t /*done*/, Rank /*rank*/) const {
    return false;
  }

  // Scratch slots count from 1.
  [[nodiscard]] virtual std::uint32_t scratch_slots() const { return 0; }
  virtual void moves(std::uint32_t step, std::uint32_t index, std::vector<Move>& moves) const = 0;
  virtual void local_moves(std::uint32_t /*step*/, std::vector<Move>& /*moves*/) const {}
};

/// Pairwise exchanges among a power of two of ranks. Each rank beyond those first hands its buffer
/// to a partner, who returns the result in a last step.
class FoldedExchange : public AxisExchange {
 public:
  explicit FoldedExchange(std::uint32_t size);

  std::uint32_t step_count() const final;
  void sends(std::uint32_t step, Rank rank, Bytes buffer,
             std::vector<Message>& messages) const final;
  bool folded_away(std::uint32_t done, Rank rank) const final;
  void moves(std::uint32_t step, std::uint32_t index, std::vector<Move>& moves) const final;

 protected:
  [[nodiscard]] std::uint32_t survivors() const { return survivors_; }
  [[nodiscard]] std::uint32_t extras() const { return extras_; }

 private:
  [[nodiscard]] virtual bool survives(Rank rank) const = 0;
  [[nodiscard]] virtual std::optional<Rank> partner(Rank rank) const = 0;
  [[nodiscard]] virtual Rank peer(std::uint32_t exchange, Rank survivor) const = 0;

  [[nodiscard]] bool returns(std::uint32_t step) const {
    return extras_ > 0 && step + 1 == step_count();
  }

  std::uint32_t survivors_;
  std::uint32_t extras_;
};

/// A latency-optimal algorithm.
struct ExchangePlan {
  std::unique_ptr<const AxisExchange> (*make)(std::uint32_t size, bool mirrored) = nullptr;
  bool with_mirrors = true;
  bool axis_by_axis = false;  ///< See TorusLanes::itinerary()
};

template <class Exchange>
std::unique_ptr<const AxisExchange> exchange_of(std::uint32_t size, bool mirrored) {
  return std::make_unique<Exchange>(size, mirrored);
}

[[nodiscard]] SchedulePtr make_exchange(const Request& request, const Layout& layout,
                                        const ExchangePlan& plan);

}  // namespace fabricsim
