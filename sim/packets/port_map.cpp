#include "sim/packets/port_map.hpp"

#include <algorithm>
#include <optional>

#include "fabrics/health.hpp"
#include "fabrics/port_view.hpp"

namespace fabricsim::packets {

PortMap::PortMap(const Fabric& fabric)
    : fabric_(fabric), first_ports_(fabric.link_count(), no_port) {
  const PortView view(fabric);
  const double payload_share = fabric.transport()->payload_share();
  std::vector<bool> cabled(view.devices().size());
  for (LinkId link = 0; link < fabric.link_count(); link += 2) {
    const std::uint32_t tier = fabric.tier_of(link);
    if (!is_network_tier(fabric.tier_names()[tier])) continue;
    first_ports_[link] = port_count();
    first_ports_[link + 1] = port_count() + 1;
    for (const auto& [from, to, rate, latency] : view.ports_of(link)) {
      ports_.push_back({from, to, link, tier, rate / payload_share, latency});
      ports_.push_back({to, from, link + 1, tier, rate / payload_share, latency});
      cabled[from] = cabled[to] = true;
    }
  }

  std::vector<DeviceId> ids(cabled.size());
  for (const bool nics : {false, true}) {
    switches_ = device_count();
    for (std::size_t index = 0; index < cabled.size(); ++index) {
      const auto& [name, kind] = view.devices()[index];
      if (!cabled[index] || (kind == "nic") != nics) continue;
      ids[index] = device_count();
      if (nics || kind == "gpu") hosts_.push_back(ids[index]);
      names_.push_back(name);
    }
  }
  ports_from_.resize(device_count());
  for (PortId port = 0; port < port_count(); ++port) {
    ports_[port].from = ids[ports_[port].from];
    ports_[port].to = ids[ports_[port].to];
    ports_from_[ports_[port].from].push_back(port);
  }
}

std::vector<double> PortMap::health_at(Duration date) const {
  std::vector<double> health(port_count(), 1);
  for (const Damage& damage : fabric_.damages()) {
    if (!damage.in_force(date)) continue;
    for (const Cable& cable : damage.parts.cables) {
      const PortId first = port_of(outward(cable.duplex));
      if (first == no_port) continue;
      const PortId port = first + 2 * cable.strand;
      health[port] = health[opposite(port)] = std::min(health[port], damage.left);
    }
  }
  return health;
}

std::vector<DeviceId> PortMap::islands(const std::vector<double>& health) const {
  std::vector<DeviceId> lowest(device_count(), device_count());
  for (DeviceId start = 0; start < switches_; ++start) {
    std::vector<DeviceId> open = {start};
    while (!open.empty()) {
      const DeviceId at = open.back();
      open.pop_back();
      if (is_nic(at) || lowest[at] <= start) continue;
      lowest[at] = start;
      for (const PortId port : ports_from_[at]) {
        if (health[port] > 0) open.push_back(ports_[port].to);
      }
    }
  }
  return lowest;
}

Duration PortMap::round_trip(Bytes size) const {
  if (hosts_.empty()) return {};
  // The host farthest from any host is an end of the longest path in a tree, and so in a Clos.
  DeviceId start = hosts_.front();
  Duration longest;
  for (int sweep = 0; sweep < 2; ++sweep) {
    std::vector<std::optional<Duration>> times(device_count());
    times[start] = Duration();
    std::vector<DeviceId> reached = {start};
    for (std::size_t done = 0; done < reached.size(); ++done) {
      const DeviceId at = reached[done];
      if (at != start && is_nic(at)) continue;
      for (const PortId port : ports_from_[at]) {
        const Cabling& cable = ports_[port];
        if (times[cable.to]) continue;
        times[cable.to] = times[at].value_or(Duration()) + 2 * cable.latency +
                          (size + Bytes(control_bytes)) / cable.rate;
        reached.push_back(cable.to);
      }
    }
    start = std::ranges::max(hosts_, {}, [&](DeviceId host) { return times[host]; });
    longest = std::max(longest, times[start].value_or(Duration()));
  }
  return longest;
}

}  // namespace fabricsim::packets
