#include "sim/packets/queue_pair.hpp"

#include <algorithm>
#include <span>

#include "core/lists.hpp"

namespace fabricsim::packets {

void QueuePair::post(std::uint32_t tag, Bytes size) {
  // A share of a buffer may be a rounding error over a whole number. An empty message still sends.
  const auto bytes = static_cast<std::uint64_t>(std::ceil(size.count() * (1 - 1e-14)));
  const std::uint64_t full = bytes == 0 ? 0 : (bytes - 1) / settings_.mtu;
  end_psn_ += full + 1;
  messages_.push_back(
      {end_psn_, full + 1, static_cast<std::uint32_t>(bytes - full * settings_.mtu), tag});
}

std::optional<std::uint32_t> QueuePair::take_delivered() {
  if (!has_messages() || messages_[oldest_].missing > 0) return std::nullopt;
  const Posted done = messages_[oldest_++];
  oldest_psn_ = done.end;
  if (!has_messages()) {
    messages_.clear();
    oldest_ = 0;
  }
  return done.tag;
}

std::vector<std::uint32_t> QueuePair::tags() const {
  return mapped(std::span(messages_.data() + oldest_, messages_.size() - oldest_), &Posted::tag);
}

Bytes QueuePair::undelivered(std::uint32_t tag) const {
  for (std::size_t index = oldest_; index < messages_.size(); ++index) {
    const Posted& message = messages_[index];
    if (message.tag != tag || message.missing == 0) continue;
    return Bytes(static_cast<double>((message.missing - 1) * settings_.mtu + message.last_payload));
  }
  return {};
}

std::uint64_t QueuePair::skippable() const {
  const std::uint64_t end = messages_[oldest_].end;
  return end > next_psn_ + 2 ? end - next_psn_ - 2 : 0;
}

void QueuePair::skip(std::uint64_t packets) {
  for (std::size_t index = oldest_; index < messages_.size(); ++index) {
    messages_[index].end -= packets;
  }
  messages_[oldest_].missing -= packets;
  end_psn_ -= packets;
  payload_received_ += static_cast<double>(packets * settings_.mtu);
}

std::uint32_t QueuePair::payload_of(std::uint64_t psn) const {
  const Posted& message = message_of(psn);
  return psn + 1 == message.end ? message.last_payload : settings_.mtu;
}

void QueuePair::load(Packet& packet, std::uint64_t psn, Tick now, Bandwidth rate) {
  packet.psn = static_cast<std::uint32_t>(psn);
  packet.payload = static_cast<std::uint16_t>(payload_of(psn));
  packet.size = static_cast<std::uint16_t>(std::max(packet.payload + settings_.header, 1U));
  packet.asks_for_ack = ends_message(psn);
  rate = std::min(rate, attachment_.feed_rate);
  if (rate < attachment_.line_rate) {
    paced_until_ = now + wire_time(packet.size, ticks_per_byte(rate));
  }
}

void QueuePair::accept(const Packet& packet) {
  --messages_[index_of(packet.psn)].missing;
  ++received_;
  payload_received_ += packet.payload;
}

}  // namespace fabricsim::packets
