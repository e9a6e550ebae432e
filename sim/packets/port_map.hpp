#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "fabrics/fabric.hpp"
#include "sim/packets/packet.hpp"

namespace fabricsim::packets {

/// The devices and ports that carry packets: a fabric without the links inside its nodes.
class PortMap {
 public:
  struct Cabling {
    DeviceId from = 0;
    DeviceId to = 0;
    LinkId link = 0;
    std::uint32_t tier = 0;  ///< Index into Fabric::tier_names()
    Bandwidth rate;          ///< While healthy, with room for headers
    Duration latency;
  };

  /// The fabric must have a transport, and outlive this.
  explicit PortMap(const Fabric& fabric);

  [[nodiscard]] std::uint32_t port_count() const { return static_cast<PortId>(ports_.size()); }
  [[nodiscard]] const Cabling& operator[](PortId port) const { return ports_[port]; }
  /// The first, if it is a trunk; no_port if it is inside a node.
  [[nodiscard]] PortId port_of(LinkId link) const {
    return link < first_ports_.size() ? first_ports_[link] : no_port;
  }

  [[nodiscard]] std::uint32_t device_count() const { return static_cast<DeviceId>(names_.size()); }
  /// The devices that may forward come first, and the NICs after them.
  [[nodiscard]] std::uint32_t switch_count() const { return switches_; }
  [[nodiscard]] bool is_nic(DeviceId device) const { return device >= switches_; }
  /// A NIC, or a GPU of a graph.
  [[nodiscard]] bool is_host(DeviceId device) const {
    return std::ranges::binary_search(hosts_, device);
  }
  [[nodiscard]] const std::string& name_of(DeviceId device) const { return names_[device]; }
  [[nodiscard]] std::span<const PortId> ports_from(DeviceId device) const {
    return ports_from_[device];
  }

  /// By port: the share of its rate that failures leave it.
  [[nodiscard]] std::vector<double> health_at(Duration date) const;
  /// By device: the lowest switch that live links join it to.
  [[nodiscard]] std::vector<DeviceId> islands(const std::vector<double>& health) const;

  /// On the idle fabric, between two of the farthest hosts: `size` there and a reply back.
  [[nodiscard]] Duration round_trip(Bytes size) const;

 private:
  const Fabric& fabric_;
  std::vector<Cabling> ports_;
  std::vector<PortId> first_ports_;  ///< By LinkId
  std::vector<std::string> names_;
  std::vector<DeviceId> hosts_;
  std::uint32_t switches_ = 0;
  std::vector<std::vector<PortId>> ports_from_;
};

}  // namespace fabricsim::packets
