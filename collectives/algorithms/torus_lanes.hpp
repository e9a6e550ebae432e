#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "collectives/layout.hpp"
#include "collectives/request.hpp"
#include "collectives/schedule.hpp"

namespace fabricsim {

/// One step of one lane.
struct Visit {
  std::optional<std::uint32_t> axis;  ///< Unset while the lane waits for the others
  std::vector<std::uint32_t> done;    ///< By axis: how many of its steps came before

  [[nodiscard]] std::uint32_t axis_step() const { return done[*axis]; }
};

/// Spreads a one-dimensional algorithm over the axes of a torus. Lane c starts on axis c, and
/// where there are mirrored lanes they follow the plain ones. Other layouts have one axis.
class TorusLanes {
 public:
  TorusLanes(const Request& request, const Layout& layout, bool with_mirrors);

  [[nodiscard]] std::uint32_t ranks() const { return sides_[0] * strides_[0]; }
  [[nodiscard]] std::uint32_t count() const { return count_; }
  [[nodiscard]] std::uint32_t axes() const { return static_cast<std::uint32_t>(sides_.size()); }
  [[nodiscard]] std::uint32_t side(std::uint32_t axis) const { return sides_[axis]; }
  [[nodiscard]] bool mirrored(std::uint32_t lane) const { return lane >= axes(); }

  [[nodiscard]] std::uint32_t coordinate(Rank rank, std::uint32_t axis) const {
    return rank / strides_[axis] % sides_[axis];
  }

  /// Turns the messages from index `first` on, addressed by coordinate on `axis`, into ranks.
  void address(std::uint32_t lane, std::uint32_t axis, Rank sender, std::vector<Message>& messages,
               std::size_t first) const;

  /// The lane's steps, given how many each axis needs. It moves on to the next axis after each
  /// step, or with `axis_by_axis` once it has finished an axis.
  [[nodiscard]] std::vector<Visit> itinerary(std::uint32_t lane,
                                             const std::vector<std::uint32_t>& axis_steps,
                                             bool axis_by_axis) const;

 private:
  std::vector<std::uint32_t> sides_;
  std::vector<std::uint32_t> strides_;
  std::uint32_t count_;
  bool on_torus_;
};

[[nodiscard]] inline bool is_multiport(const Request& request, const Layout& layout) {
  return request.multiport.value_or(layout.on_torus());
}

/// Two ranks alone on a torus axis are joined twice; a mirrored lane takes the second link.
inline constexpr NicIndex parallel_link = 1;

}  // namespace fabricsim
