#include "fabrics/health.hpp"

#include <algorithm>
#include <map>

namespace fabricsim {
namespace {

/// The strands of one duplex that failures touch.
struct HurtStrands {
  Cable trunk;
  std::map<std::uint32_t, double> left;

  void hurt(const Cable& cable, double share) {
    trunk = cable;
    double& worst = left.try_emplace(cable.strand, share).first->second;
    worst = std::min(worst, share);
  }

  [[nodiscard]] double share() const {
    auto sum = static_cast<double>(trunk.strands - left.size());
    double live = sum;
    double slowest = 1;
    for (const auto& strand : left) {
      if (strand.second == 0) continue;
      sum += strand.second;
      live += 1;
      slowest = std::min(slowest, strand.second);
    }
    return (trunk.evenly_loaded ? live * slowest : sum) / trunk.strands;
  }
};

}  // namespace

Health::Health(std::span<const Damage> damages, std::uint32_t links, std::uint32_t gpus)
    : damages_(damages) {
  if (perfect()) return;
  for (const Damage& damage : damages) {
    if (damage.at > Duration()) dates_.push_back(damage.at);
    if (damage.until) dates_.push_back(*damage.until);
  }
  std::sort(dates_.begin(), dates_.end());
  dates_.erase(std::unique(dates_.begin(), dates_.end()), dates_.end());
  left_.assign(duplex_of(links), 1);
  gpu_down_.resize(gpus);
  move_to(Duration());
}

std::vector<LinkId> Health::apply_next_change() { return move_to(dates_.at(changes_++)); }

std::vector<LinkId> Health::move_to(Duration date) {
  std::map<DuplexId, HurtStrands> hurt;
  gpu_down_.assign(gpu_down_.size(), false);
  for (const Damage& damage : damages_) {
    const double share = damage.in_force(date) ? damage.left : 1;
    for (const Cable& cable : damage.parts.cables) hurt[cable.duplex].hurt(cable, share);
    if (share > 0) continue;
    for (const GpuId gpu : damage.parts.gpus) gpu_down_[gpu] = true;
  }

  std::vector<LinkId> changed;
  for (const auto& [duplex, strands] : hurt) {
    const double share = strands.share();
    if (share == left_[duplex]) continue;
    left_[duplex] = share;
    changed.push_back(outward(duplex));
    changed.push_back(inward(duplex));
  }
  return changed;
}

}  // namespace fabricsim
