#include "fabrics/routing/route_writer.hpp"

namespace fabricsim {

void RouteWriter::fuse_flows(double total) {
  Route::Flow fused{.first_link = leg_flows().front().first_link, .leg = leg_};
  LinkShare* const first = route_.links.data() + fused.first_link;
  LinkShare* last = first;  // Never ahead of the link being read, so this can work in place
  for (const Route::Flow& flow : leg_flows()) {
    fused.latency = std::max(fused.latency, flow.latency);
    for (const LinkShare share : route_.links_of(flow)) {
      LinkShare* const same =
          std::find_if(first, last, [&](const LinkShare& seen) { return seen.link == share.link; });
      if (same == last) *last++ = {share.link, 0};
      same->fraction += share.fraction * flow.share;
    }
  }
  // Dividing last keeps the fraction of a link that every flow crosses a whole number.
  for (LinkShare& share : std::span(first, last)) share.fraction /= total;

  fused.link_count = static_cast<std::uint32_t>(last - first);
  route_.links.resize(fused.first_link + fused.link_count);
  route_.flows.resize(leg_start_);
  route_.flows.push_back(fused);
  open_flow();
}

}  // namespace fabricsim
