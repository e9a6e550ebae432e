#include "sim/packets/forwarding.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace fabricsim::packets {

Forwarding::Forwarding(const PortMap& map, const Settings& settings)
    : map_(map),
      fixed_(!settings.routes_each_packet()),
      adaptive_(settings.routing == Routing::adaptive),
      // Ultra Ethernet leaves it to the senders to avoid slow paths.
      weighted_(!settings.sprays_evenly && !settings.is(TransportType::uec)) {}

Way Forwarding::along(std::span<const PortId> ports) {
  const Way way{static_cast<std::uint32_t>(hops_.size())};
  hops_.insert(hops_.end(), ports.begin(), ports.end());
  hops_.push_back(no_port);
  return way;
}

Way Forwarding::towards(PortId last) {
  return map_.is_nic(map_[last].to) ? Way{map_[last].from, last} : Way{map_[last].to};
}

void Forwarding::learn(std::vector<double> health) {
  health_ = std::move(health);
  tables_.assign(map_.switch_count(), {});
}

void Forwarding::fill_table(DeviceId target) {
  constexpr std::uint32_t unreached = std::numeric_limits<std::uint32_t>::max();
  std::vector<std::uint32_t> distance(map_.switch_count(), unreached);
  // What each switch could pass on to the target, if it were alone.
  std::vector<Bandwidth> capacity(map_.switch_count());
  const auto usable = [&](PortId port) { return health_[port] > 0 && !map_.is_nic(map_[port].to); };
  const auto leads_closer = [&](PortId port) {
    return usable(port) && distance[map_[port].to] < distance[map_[port].from];
  };
  const auto capacity_by = [&](PortId port) {
    const Bandwidth rate = map_[port].rate * health_[port];
    return map_[port].to == target ? rate : std::min(rate, capacity[map_[port].to]);
  };

  distance[target] = 0;
  std::vector<DeviceId> reached = {target};
  for (std::size_t done = 0; done < reached.size(); ++done) {
    const DeviceId at = reached[done];
    for (const PortId port : map_.ports_from(at)) {
      if (leads_closer(port)) capacity[at] += capacity_by(port);
      if (!usable(port) || distance[map_[port].to] != unreached) continue;
      distance[map_[port].to] = distance[at] + 1;
      reached.push_back(map_[port].to);
    }
  }

  Table& table = tables_[target];
  for (DeviceId at = 0; at < map_.switch_count(); ++at) {
    table.firsts.push_back(static_cast<std::uint32_t>(table.hops.size()));
    Bandwidth best;
    for (const PortId port : map_.ports_from(at)) {
      if (leads_closer(port)) best = std::max(best, capacity_by(port));
    }
    for (const PortId port : map_.ports_from(at)) {
      if (!leads_closer(port)) continue;
      const double weight = weighted_ ? capacity_by(port) / best : 1;
      table.hops.push_back({port, static_cast<std::uint32_t>(weight * unreached)});
    }
  }
  table.firsts.push_back(static_cast<std::uint32_t>(table.hops.size()));
}

}  // namespace fabricsim::packets
