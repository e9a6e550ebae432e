#pragma once

#include <optional>
#include <vector>

#include "sim/packets/dcqcn.hpp"
#include "sim/packets/queue_pair.hpp"

namespace fabricsim::packets {

/// The reliable connection of InfiniBand and RoCE. On one path it recovers by go-back-N. Where each
/// packet is routed, the NIC is one that places packets out of order and resends only what is lost.
class ReliableConnection final : public QueuePair {
 public:
  ReliableConnection(const Settings& settings, const Attachment& attachment);

  [[nodiscard]] Tick ready_at(Tick now) override;
  void send(Packet& packet, Tick now) override;
  bool receive(Packet& packet) override;
  void receive_reply(const Packet& reply, Tick now) override;
  [[nodiscard]] Duration timeout(bool link_failed) const override;
  void time_out(const Packet& lost, Tick now) override;
  [[nodiscard]] Duration settling_time() const override;

 private:
  [[nodiscard]] Bandwidth rate(Tick now) {
    return dcqcn_ ? dcqcn_->rate(now) : attachment_.line_rate;
  }
  void go_back(const Packet& cause, Tick now);

  std::optional<Dcqcn> dcqcn_;
  std::optional<Bytes> window_;  ///< At line rate
  std::uint64_t acknowledged_ = 0;
  Tick went_back_at_ = 0;
  bool gap_reported_ = false;
  std::vector<std::uint32_t> to_resend_;
};

}  // namespace fabricsim::packets
