#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "fabrics/wiring.hpp"

namespace fabricsim {

/// What one failure takes with it.
struct Parts {
  std::vector<Cable> cables;
  std::vector<GpuId> gpus;
};

struct Damage {
  Parts parts;
  Duration at;
  std::optional<Duration> until;
  double left = 0;  ///< The share of each cable's rate

  [[nodiscard]] bool in_force(Duration date) const {
    return at <= date && (!until || date < *until);
  }
};

/// The share of its rate that each link has at one date. Where failures overlap, the worst counts.
class Health {
 public:
  /// The state at time zero. `damages` must outlive it.
  Health(std::span<const Damage> damages, std::uint32_t links, std::uint32_t gpus);

  [[nodiscard]] static const Health& flawless() {
    static const Health health({}, 0, 0);
    return health;
  }

  /// Whether nothing ever fails.
  [[nodiscard]] bool perfect() const { return damages_.empty(); }
  [[nodiscard]] double of(LinkId link) const { return perfect() ? 1 : left_[duplex_of(link)]; }
  [[nodiscard]] bool live(LinkId link) const { return of(link) > 0; }
  [[nodiscard]] bool gpu_live(GpuId gpu) const { return perfect() || !gpu_down_[gpu]; }

  [[nodiscard]] const std::vector<Duration>& change_dates() const { return dates_; }
  /// How many changes have been applied: what is cached for one state is stale in the next.
  [[nodiscard]] std::uint32_t changes() const { return changes_; }
  /// Returns the links whose share changed.
  std::vector<LinkId> apply_next_change();

 private:
  std::vector<LinkId> move_to(Duration date);

  std::span<const Damage> damages_;
  std::vector<Duration> dates_;
  std::uint32_t changes_ = 0;
  std::vector<double> left_;  ///< By DuplexId
  std::vector<bool> gpu_down_;
};

}  // namespace fabricsim
