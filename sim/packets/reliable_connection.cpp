#include "sim/packets/reliable_connection.hpp"

#include <algorithm>

#include "core/random.hpp"

namespace fabricsim::packets {

ReliableConnection::ReliableConnection(const Settings& settings, const Attachment& attachment)
    : QueuePair(settings, attachment) {
  const TransportSpec& transport = settings.transport;
  if (transport.congestion_control == CongestionControl::dcqcn) {
    dcqcn_.emplace(transport.dcqcn, attachment.line_rate);
  }
  if (transport.window.kind == WindowSpec::Kind::fixed) window_ = transport.window.size;
  if (transport.window.kind == WindowSpec::Kind::bdp) {
    window_ = attachment.line_rate * attachment.round_trip;
  }
}

Tick ReliableConnection::ready_at(Tick now) {
  if (!to_resend_.empty()) return paced_until_;
  // After going back, the sender may learn that what it was to resend had arrived after all.
  next_psn_ = std::max({next_psn_, acknowledged_, oldest_psn()});
  if (!has_unsent()) return never;
  const Bytes in_flight(static_cast<double>((next_psn_ - acknowledged_) * settings_.mtu));
  if (window_ && in_flight >= *window_ * (rate(now) / attachment_.line_rate)) return never;
  return paced_until_;
}

void ReliableConnection::send(Packet& packet, Tick now) {
  constexpr std::uint32_t packets_per_ack = 64;
  if (to_resend_.empty()) {
    load(packet, next_psn_++, now, rate(now));
  } else {
    load(packet, to_resend_.back(), now, rate(now));
    to_resend_.pop_back();
  }
  // Only a window needs each packet acknowledged.
  packet.asks_for_ack |= window_ || packet.psn % packets_per_ack == packets_per_ack - 1;
  packet.hash = static_cast<std::uint32_t>(mix(attachment_.hash, now));
}

bool ReliableConnection::receive(Packet& packet) {
  Packet::Kind reply = Packet::Kind::ack;
  if (settings_.routes_each_packet() || packet.psn == received_) {
    accept(packet);
    gap_reported_ = false;
  } else if (packet.psn > received_) {
    if (!std::exchange(gap_reported_, true)) reply = Packet::Kind::nack;
    packet.asks_for_ack = reply == Packet::Kind::nack;
  }
  // A reply to a marked packet is the congestion notification.
  if (!packet.asks_for_ack && !packet.marked) return false;
  turn_into(packet, reply);
  packet.received = received_;
  return true;
}

void ReliableConnection::receive_reply(const Packet& reply, Tick now) {
  acknowledged_ = std::max(acknowledged_, reply.received);
  if (reply.marked && dcqcn_) dcqcn_->notify(now);
  if (reply.kind == Packet::Kind::nack) go_back(reply, now);
}

Duration ReliableConnection::timeout(bool link_failed) const {
  const Duration usual = link_failed ? settings_.reroute_delay : 1_ms;
  return std::max(settings_.transport.timeout.value_or(usual), attachment_.round_trip);
}

void ReliableConnection::time_out(const Packet& lost, Tick now) {
  if (lost.is_reply()) {
    receive_reply(lost, now);
  } else if (settings_.routes_each_packet()) {
    to_resend_.push_back(lost.psn);
  } else if (lost.psn >= std::max(acknowledged_, oldest_psn())) {
    go_back(lost, now);
  }
}

void ReliableConnection::go_back(const Packet& cause, Tick now) {
  if (cause.sent < went_back_at_) return;  // It has been sent again since
  went_back_at_ = now;
  next_psn_ = std::max(acknowledged_, oldest_psn());
}

Duration ReliableConnection::settling_time() const {
  // Between two increases, a rate that is still recovering looks steady.
  constexpr double increases = 32;
  if (dcqcn_ && dcqcn_->is_throttled()) {
    return increases * settings_.transport.dcqcn.increase_period;
  }
  return QueuePair::settling_time();
}

}  // namespace fabricsim::packets
