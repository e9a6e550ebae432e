#include "collectives/algorithms/arithmetic.hpp"
#include "collectives/algorithms/scatter_gather.hpp"

namespace fabricsim {
namespace {

/// Radix 3, with both peers on the same side.
std::unique_ptr<const AxisScatter> bruck_scatter(std::uint32_t size, bool mirrored) {
  PeerPattern pattern;
  for (std::uint32_t step = 0; step < ceil_log3(size); ++step) {
    const std::int64_t near = (mirrored ? -1 : 1) * std::int64_t{power_of_three(step)};
    pattern.offsets.push_back({near, 2 * near});
  }
  return scatter_by_block_rule(size, std::move(pattern));
}

}  // namespace

SchedulePtr make_bruck(const Request& request, const Layout& layout) {
  return make_scatter_gather(request, layout, {.scatter = bruck_scatter});
}

}  // namespace fabricsim
