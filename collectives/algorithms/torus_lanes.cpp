#include "collectives/algorithms/torus_lanes.hpp"

namespace fabricsim {

TorusLanes::TorusLanes(const Request& request, const Layout& layout, bool with_mirrors)
    : sides_(layout.sides()),
      strides_(sides_.size(), 1),
      count_(is_multiport(request, layout) ? axes() * (with_mirrors ? 2 : 1) : 1),
      on_torus_(layout.on_torus()) {
  for (std::uint32_t axis = axes() - 1; axis > 0; --axis) {
    strides_[axis - 1] = strides_[axis] * sides_[axis];
  }
}

void TorusLanes::address(std::uint32_t lane, std::uint32_t axis, Rank sender,
                         std::vector<Message>& messages, std::size_t first) const {
  const Rank line_start = sender - coordinate(sender, axis) * strides_[axis];
  const bool parallel = on_torus_ && sides_[axis] == 2 && mirrored(lane);
  for (std::size_t index = first; index < messages.size(); ++index) {
    messages[index].to = line_start + messages[index].to * strides_[axis];
    if (parallel) messages[index].nic = parallel_link;
  }
}

std::vector<Visit> TorusLanes::itinerary(std::uint32_t lane,
                                         const std::vector<std::uint32_t>& axis_steps,
                                         bool axis_by_axis) const {
  std::vector<Visit> visits;
  std::vector<std::uint32_t> done(axes());
  for (std::uint32_t axis = lane % axes(); done != axis_steps; axis = (axis + 1) % axes()) {
    while (done[axis] < axis_steps[axis]) {
      visits.push_back({axis, done});
      ++done[axis];
      if (!axis_by_axis) break;
    }
  }
  return visits;
}

}  // namespace fabricsim
