#include "sim/packets/uec_connection.hpp"

#include <algorithm>
#include <functional>

namespace fabricsim::packets {

Tick UecConnection::ready_at(Tick /*now*/) {
  if (to_resend_.empty() && !has_unsent()) return never;
  // With a closed window and no reply to come, it must ask for one.
  return window_is_open() || under_way_ == 0 ? paced_until_ : never;
}

void UecConnection::send(Packet& packet, Tick now) {
  ++under_way_;
  packet.entropy = entropies_.next();
  packet.hash = static_cast<std::uint32_t>(mix(attachment_.hash, packet.entropy));
  if (!window_is_open()) return turn_into(packet, Packet::Kind::probe);

  const bool again = !to_resend_.empty();
  load(packet, again ? to_resend_.front() : next_psn_++, now, attachment_.line_rate);
  if (again) {
    std::ranges::pop_heap(to_resend_, std::greater());
    to_resend_.pop_back();
  }
  in_flight_ += size_of(packet);
  packet.asks_for_ack |= again || !window_is_open();
}

bool UecConnection::receive(Packet& packet) {
  if (packet.kind == Packet::Kind::trimmed) {
    turn_into(packet, Packet::Kind::nack);
    return true;
  }
  if (packet.kind == Packet::Kind::data) {
    accept(packet);
    received_bytes_ += packet.payload + settings_.header;
    psns_seen_ = std::max<std::uint64_t>(psns_seen_, packet.psn + 1);
    ack_owed_ |= packet.asks_for_ack;
    const bool caught_up = received_ == psns_seen_ && std::exchange(ack_owed_, false);
    if (!packet.marked && !packet.asks_for_ack && !caught_up && received_ > 1 &&
        received_bytes_ - reported_bytes_ < Nscc::bytes_per_ack) {
      --under_way_;
      return false;
    }
  } else {
    packet.sent = never;  // A probe is too short to measure delay with
  }
  turn_into(packet, Packet::Kind::ack);
  packet.received = reported_bytes_ = received_bytes_;
  return true;
}

void UecConnection::receive_reply(const Packet& reply, Tick now) {
  --under_way_;
  const std::uint8_t for_mark = reply.marked ? Entropies::mark_penalty : 0;
  if (reply.kind == Packet::Kind::nack) {
    nscc_.on_nack(size_of(reply), now - reply.sent, in_flight_, now);
    resend(reply);
    // No other path avoids the last hop.
    return judge_path(reply, reply.trimmed_at_last_hop ? for_mark : Entropies::trim_penalty);
  }
  const std::uint64_t before =
      std::exchange(acknowledged_, std::max(acknowledged_, reply.received));
  const auto newly = static_cast<double>(acknowledged_ - before);
  in_flight_ -= newly;
  if (reply.sent == never) return;
  judge_path(reply, for_mark);
  nscc_.on_ack(newly, reply.marked, now - reply.sent, in_flight_, now);
}

Duration UecConnection::timeout(bool /*link_failed*/) const {
  // As in htsim: 15 us, and six times what a full queue takes to drain.
  return std::max(settings_.transport.timeout.value_or(15_us + 6 * attachment_.round_trip),
                  attachment_.round_trip);
}

void UecConnection::time_out(const Packet& lost, Tick /*now*/) {
  --under_way_;
  // The next acknowledgement makes up for a lost one.
  if (lost.kind == Packet::Kind::ack || lost.kind == Packet::Kind::probe) return;
  nscc_.on_timeout(size_of(lost));
  resend(lost);
  judge_path(lost, Entropies::timeout_penalty);
}

void UecConnection::resend(const Packet& packet) {
  in_flight_ -= size_of(packet);
  to_resend_.push_back(packet.psn);
  std::ranges::push_heap(to_resend_, std::greater());
}

void UecConnection::judge_path(const Packet& packet, std::uint8_t penalty) {
  if (settings_.sprays_evenly) return;
  penalty == 0 ? entropies_.recycle(packet.entropy) : entropies_.penalise(packet.entropy, penalty);
}

}  // namespace fabricsim::packets
