#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "fabrics/fabric.hpp"
#include "fabrics/wiring.hpp"

namespace fabricsim {

/// The sending end of one cable.
struct EgressPort {
  std::uint32_t from = 0;  ///< Index into PortView::devices()
  std::uint32_t to = 0;
  Bandwidth rate;  ///< Usable, while healthy
  Duration latency;
};

/// A fabric as packets see it: the ports that each link of a Route stands for. Between two links
/// in hop order, a path may cross attachments, which have no rate or latency.
class PortView {
 public:
  /// Takes time and memory in proportion to the links.
  explicit PortView(const Fabric& fabric) : ports_(fabric.link_count()) {
    Wiring wiring = fabric.wiring();
    for (const auto& [from, to, cable, link] : wiring.edges) {
      ports_[outward(cable.duplex)].push_back({from, to, link.usable(), link.latency});
      ports_[inward(cable.duplex)].push_back({to, from, link.usable(), link.latency});
    }
    devices_ = std::move(wiring.devices);
    attachments_ = std::move(wiring.attachments);
  }

  /// Device i is GPU i while there are GPUs.
  [[nodiscard]] std::span<const Wiring::Device> devices() const { return devices_; }
  [[nodiscard]] std::span<const Wiring::Attachment> attachments() const { return attachments_; }
  /// One port, or under spraying one for each cable of the trunk.
  [[nodiscard]] std::span<const EgressPort> ports_of(LinkId link) const { return ports_[link]; }

 private:
  std::vector<Wiring::Device> devices_;
  std::vector<Wiring::Attachment> attachments_;
  std::vector<std::vector<EgressPort>> ports_;  ///< By LinkId
};

}  // namespace fabricsim
