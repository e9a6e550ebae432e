#pragma once

#include <cstdint>

#include "fabrics/spec.hpp"
#include "sim/packets/packet.hpp"

namespace fabricsim::packets {

/// What all the ports and queue pairs of one run share.
struct Settings {
  TransportSpec transport;
  Routing routing = Routing::ecmp;
  bool sprays_evenly = false;
  std::uint32_t data_classes = 1;  ///< A higher traffic class is served first
  Duration round_trip;             ///< See PortMap::round_trip()
  Duration reroute_delay;
  std::uint64_t seed = 1;

  std::uint32_t mtu = static_cast<std::uint32_t>(transport.mtu.count());
  std::uint32_t header = static_cast<std::uint32_t>(transport.header_size().count());

  [[nodiscard]] std::uint32_t full_packet() const { return mtu + header; }
  [[nodiscard]] bool is(TransportType type) const { return transport.type == type; }
  /// Whether the packets of one queue pair take several paths, and so arrive out of order.
  [[nodiscard]] bool routes_each_packet() const { return routing != Routing::ecmp; }
  /// Ultra Ethernet has one more, above the data, for replies and trimmed packets.
  [[nodiscard]] std::uint32_t classes() const {
    return data_classes + (is(TransportType::uec) ? 1 : 0);
  }
};

}  // namespace fabricsim::packets
