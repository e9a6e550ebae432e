#pragma once

#include <span>
#include <vector>

#include "core/random.hpp"
#include "sim/packets/port_map.hpp"
#include "sim/packets/settings.hpp"

namespace fabricsim::packets {

/// Which port a packet leaves a switch by. Under ECMP it follows the path that the fabric's router
/// hashed its connection to. Otherwise each switch picks among its shortest live paths.
class Forwarding {
 public:
  Forwarding(const PortMap& map, const Settings& settings);

  /// Under ECMP. `ports` are those after the first.
  [[nodiscard]] Way along(std::span<const PortId> ports);
  /// Otherwise: to the far end of `last`, and by that port if it leads to a NIC.
  [[nodiscard]] Way towards(PortId last);

  /// From now on, switches know that ports have these shares of their rates.
  void learn(std::vector<double> health);

  [[nodiscard]] bool has_arrived(const Packet& packet, DeviceId at) const {
    if (fixed_) return hops_[packet.way.route] == no_port;
    return packet.way.last == no_port ? at == packet.way.route : packet.came_by == packet.way.last;
  }

  /// Where switches pick the path.
  [[nodiscard]] bool is_last_hop(const Packet& packet, PortId port) const {
    return packet.way.last == no_port ? map_[port].to == packet.way.route : port == packet.way.last;
  }

  /// no_port if there is no path. `backlog(port)` is how long a packet would wait there.
  template <class Backlog>
  [[nodiscard]] PortId next_port(Packet& packet, DeviceId at, Backlog&& backlog) {
    if (fixed_) return hops_[packet.way.route++];
    if (at == packet.way.route) return packet.way.last;
    const Table& table = tables_[packet.way.route];
    if (table.firsts.empty()) fill_table(packet.way.route);
    const NextHop* const hops = table.hops.data() + table.firsts[at];
    const std::uint32_t count = table.firsts[at + 1] - table.firsts[at];
    if (count <= 1) return count == 0 ? no_port : hops->port;

    std::uint64_t hash = mix(packet.hash, at);
    std::uint32_t index = pick(hash, count);
    if (adaptive_ && packet.kind == Packet::Kind::data) {
      PortId best = hops[index].port;
      Tick least = backlog(best);
      for (std::uint32_t left = count - 1; left > 0 && least > 0; --left) {
        index = index + 1 == count ? 0 : index + 1;
        if (const Tick wait = backlog(hops[index].port); wait < least) {
          least = wait;
          best = hops[index].port;
        }
      }
      return best;
    }
    while (static_cast<std::uint32_t>(hash) > hops[index].weight) {
      index = pick(hash = mix(hash, at), count);
    }
    return hops[index].port;
  }

 private:
  struct NextHop {
    PortId port;
    std::uint32_t weight;  ///< The chance that a draw of it stands, of the largest value
  };
  /// The ways to one switch.
  struct Table {
    std::vector<std::uint32_t> firsts;  ///< By switch: where its hops start. Empty until needed
    std::vector<NextHop> hops;
  };

  void fill_table(DeviceId target);

  const PortMap& map_;
  bool fixed_;
  bool adaptive_;
  bool weighted_;
  std::vector<PortId> hops_;  ///< The fixed paths, each ended by no_port
  std::vector<double> health_;
  std::vector<Table> tables_;  ///< By switch
};

}  // namespace fabricsim::packets
