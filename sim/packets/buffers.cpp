#include "sim/packets/buffers.hpp"

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/format.hpp"

namespace fabricsim::packets {
namespace {

std::int64_t whole(Bytes size) { return std::llround(std::min(size.count(), 1e18)); }

void check_buffer(const Settings& settings, const PortMap& map, DeviceId device, Bytes least) {
  if (settings.transport.buffer.value_or(least) >= least) return;
  throw Refusal(fmt::format("fabric.transport.buffer is too small for the {} ports of {}",
                            map.ports_from(device).size(), map.name_of(device)),
                fmt::format("give at least {:.0f}KiB, or leave it out", std::ceil(least / 1_KiB)));
}

/// The part of a stated buffer that each class of each port gets, which must hold two packets.
Bytes share_of_buffer(const Settings& settings, const PortMap& map, DeviceId device, Bytes buffer) {
  const auto queues = static_cast<double>(map.ports_from(device).size() * settings.data_classes);
  check_buffer(settings, map, device, queues * Bytes(2.0 * settings.full_packet()));
  return buffer / queues;
}

}  // namespace

std::int64_t headroom_of(const Settings& settings, const PortMap::Cabling& port) {
  if (!settings.transport.pfc) return 0;
  // HPCC's ns-3 allots three one-way delays. A short link needs more: the round trip, the packet
  // that set the pause off, one ahead of the pause, and two that are under way when it lands.
  const Bytes one_way = port.rate * port.latency;
  return whole(std::max(3 * one_way, 2 * one_way + Bytes(4.0 * settings.full_packet() + 128)));
}

std::int64_t pool_of(const Settings& settings, const PortMap& map, DeviceId device) {
  Bytes set_aside;
  Bandwidth fastest;
  for (const PortId port : map.ports_from(device)) {
    const auto each = static_cast<double>(headroom_of(settings, map[port]) + SharedBuffer::reserve);
    set_aside += Bytes(each * settings.data_classes);
    fastest = std::max(fastest, map[port].rate);
  }
  const Bytes least = set_aside + Bytes(16.0 * settings.full_packet());
  check_buffer(settings, map, device, least);
  const Bytes usual = std::max(TransportSpec::usual_buffer(fastest), 2 * least);
  return whole(settings.transport.buffer.value_or(usual) - set_aside);
}

std::int64_t lane_buffer_of(const Settings& settings, const PortMap& map, PortId port) {
  const PortMap::Cabling& cable = map[port];
  if (const auto buffer = settings.transport.buffer; buffer && !map.is_nic(cable.to)) {
    return whole(share_of_buffer(settings, map, cable.to, *buffer));
  }
  // A lane can advertise 2,048 blocks. A long link is taken to have what its round trip needs.
  const Bytes block(Credits::block);
  const Bytes packet(settings.full_packet());
  const double packets = 2.05 * cable.rate * cable.latency / packet + 4;
  return whole(block * std::max(2048.0, packets * std::ceil(packet / block)));
}

QueueLimits limits_of(const Settings& settings, const PortMap& map, PortId port, Bandwidth rate) {
  const TransportSpec& transport = settings.transport;
  const EcnSpec& ecn = transport.ecn;
  if (map.is_nic(map[port].from)) return {};
  if (transport.congestion_control == CongestionControl::dcqcn) {
    const Bytes least = transport.dcqcn_threshold(rate);
    return {whole(least), whole(ecn.max.value_or(4 * least)), ecn.probability.value_or(0.2)};
  }
  if (!settings.is(TransportType::uec)) return {};
  // As in htsim, a queue holds one bandwidth-delay product, and marks from 20% to 80% of it.
  const Bytes packet(settings.full_packet());
  const Bytes room = transport.buffer
                         ? share_of_buffer(settings, map, map[port].from, *transport.buffer)
                         : std::max(rate * settings.round_trip, 5 * packet);
  const auto packets = [&](double share) { return packet * std::ceil(share * room / packet); };
  const Bytes full = packets(1);
  return {whole(ecn.min.value_or(packets(0.2))), whole(ecn.max.value_or(packets(0.8))),
          ecn.probability.value_or(1), whole(transport.buffer ? room : full)};
}

}  // namespace fabricsim::packets
