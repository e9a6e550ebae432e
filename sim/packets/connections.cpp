#include "sim/packets/connections.hpp"

#include <algorithm>

#include "core/lists.hpp"

namespace fabricsim::packets {

Connections::Path Connections::path_over(std::span<const LinkShare> links) const {
  struct Reached {
    DeviceId device;
    Duration latency;
    Duration round_trip;
  };
  // A sprayed flow branches, and then its slowest way counts. A trunk follows the link before it.
  std::vector<Reached> reached = {{map_[map_.port_of(links.front().link)].from}};
  const bool branches = std::ranges::any_of(links, [](LinkShare on) { return on.fraction != 1; });
  for (const LinkShare& share : links) {
    const PortMap::Cabling& cable = map_[map_.port_of(share.link)];
    Reached from = branches ? Reached{} : reached.back();
    for (const Reached& each : reached) {
      if (branches && each.device == cable.from && each.latency >= from.latency) from = each;
    }
    const Duration sending = Bytes(settings_.full_packet() + control_bytes) / cable.rate;
    reached.push_back(
        {cable.to, from.latency + cable.latency, from.round_trip + 2 * cable.latency + sending});
  }
  const Reached& farthest = *std::ranges::max_element(reached, {}, &Reached::round_trip);
  return {links, farthest.latency, farthest.round_trip};
}

QueuePair& Connections::pair_for(const Owner& owner, const Path& path, PortId first) {
  std::uint64_t key = mix(mix(owner.connection, owner.traffic_class), first);
  // Where switches pick the path, only its ends are the connection's own.
  for (const LinkShare& share : settings_.routes_each_packet() ? path.links.last(1) : path.links) {
    const PortMap::Cabling& cable = map_[map_.port_of(share.link)];
    key =
        mix(key, settings_.routes_each_packet() && !map_.is_nic(cable.to) ? cable.to : share.link);
  }
  // A list of flows may have thousands between the same two ranks at once.
  constexpr std::size_t most_searched = 64;
  std::vector<Lease>& leases = leases_[key];
  Lease* idle = nullptr;
  for (Lease& lease : std::span(leases).last(std::min(leases.size(), most_searched))) {
    if (lease.pair->is_closed()) continue;
    if (lease.op == owner.op) return *lease.pair;
    if (!lease.pair->has_messages()) idle = &lease;
  }
  if (idle == nullptr) idle = &leases.emplace_back(Lease{&connect(owner, path, first, key)});
  idle->op = owner.op;
  return *idle->pair;
}

QueuePair& Connections::connect(const Owner& owner, const Path& path, PortId first,
                                std::uint64_t key) {
  Attachment attachment{.port = first,
                        .traffic_class = owner.traffic_class,
                        .hash = mix(mix(settings_.seed, key), network_.pairs().size()),
                        .line_rate = map_[first].rate,
                        .feed_rate = path.feed_rate / settings_.transport.payload_share(),
                        .round_trip = std::max(settings_.round_trip, path.round_trip)};
  Forwarding& forwarding = network_.forwarding();
  if (settings_.routes_each_packet()) {
    attachment.there = forwarding.towards(map_.port_of(path.links.back().link));
    attachment.back = forwarding.towards(opposite(first));
  } else {
    auto ports = mapped(path.links, [&](LinkShare share) { return map_.port_of(share.link); });
    attachment.there = forwarding.along(std::span(ports).subspan(1));
    std::ranges::reverse(ports);
    for (PortId& port : ports) port = opposite(port);
    attachment.back = forwarding.along(std::span(ports).subspan(1));
  }
  return network_.connect(attachment);
}

}  // namespace fabricsim::packets
