#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/random.hpp"

namespace fabricsim::packets {

/// The value that switches hash for each packet of Ultra Ethernet. As in htsim's default, one that
/// came back unmarked is used again (REPS, Bonato et al.). Otherwise the sender goes round them
/// all, and passes over those that met congestion. With no feedback, that is oblivious spraying.
class Entropies {
 public:
  // In turns that an entropy sits out.
  static constexpr std::uint8_t mark_penalty = 1;
  static constexpr std::uint8_t trim_penalty = 4;
  static constexpr std::uint8_t timeout_penalty = 15;

  explicit Entropies(std::uint64_t seed) : random_(seed) {}

  std::uint8_t next() {
    if (taken_ != kept_) return good_[taken_++ % count];
    std::uint8_t entropy = next_in_turn();
    if (penalties_[entropy] > 0) --penalties_[entropy];
    for (std::uint32_t tried = 0; tried < count && penalties_[entropy] > 0; ++tried) {
      entropy = next_in_turn();
    }
    return entropy;
  }

  void recycle(std::uint8_t entropy) {
    if (kept_ - taken_ == count) ++taken_;
    good_[kept_++ % count] = entropy;
  }
  void penalise(std::uint8_t entropy, std::uint8_t turns) {
    penalties_[entropy] = std::min<std::uint8_t>(penalties_[entropy] + turns, timeout_penalty);
  }

 private:
  static constexpr std::uint32_t count = 64;

  /// Each round has an order of its own.
  std::uint8_t next_in_turn() {
    if (turn_ % count == 0) shuffle_ = random_.below(count);
    return static_cast<std::uint8_t>((turn_++ % count) ^ shuffle_);
  }

  Random random_;
  std::uint32_t turn_ = 0;
  std::uint32_t shuffle_ = 0;
  std::uint32_t kept_ = 0;
  std::uint32_t taken_ = 0;
  std::array<std::uint8_t, count> good_{};
  std::array<std::uint8_t, count> penalties_{};
};

}  // namespace fabricsim::packets
