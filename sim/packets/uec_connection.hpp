#pragma once

#include <vector>

#include "sim/packets/entropies.hpp"
#include "sim/packets/nscc.hpp"
#include "sim/packets/queue_pair.hpp"

namespace fabricsim::packets {

/// Ultra Ethernet's reliable unordered delivery. The receiver acknowledges bytes in all, and
/// answers a trimmed packet with a NACK, on which the sender resends that packet alone.
class UecConnection final : public QueuePair {
 public:
  UecConnection(const Settings& settings, const Attachment& attachment)
      : QueuePair(settings, attachment),
        nscc_(settings, attachment.line_rate, attachment.round_trip),
        entropies_(attachment.hash) {}

  [[nodiscard]] Tick ready_at(Tick now) override;
  void send(Packet& packet, Tick now) override;
  bool receive(Packet& packet) override;
  void receive_reply(const Packet& reply, Tick now) override;
  [[nodiscard]] Duration timeout(bool link_failed) const override;
  void time_out(const Packet& lost, Tick now) override;

 private:
  [[nodiscard]] bool window_is_open() const {
    return in_flight_ + settings_.full_packet() <= nscc_.window();
  }
  [[nodiscard]] double size_of(const Packet& packet) const {
    return packet.payload + settings_.header;
  }
  void resend(const Packet& packet);
  void judge_path(const Packet& packet, std::uint8_t penalty);

  // The sender
  Nscc nscc_;
  double in_flight_ = 0;  ///< Bytes on the wire, like the other sizes
  std::uint64_t acknowledged_ = 0;
  std::uint32_t under_way_ = 0;           ///< Packets and their replies
  std::vector<std::uint32_t> to_resend_;  ///< A heap, with the lowest on top

  // The receiver
  std::uint64_t received_bytes_ = 0;
  std::uint64_t reported_bytes_ = 0;
  std::uint64_t psns_seen_ = 0;  ///< One more than the highest
  bool ack_owed_ = false;        ///< For when the gaps before a request have closed

  Entropies entropies_;
};

}  // namespace fabricsim::packets
