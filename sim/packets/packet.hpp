#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>

#include "core/units.hpp"

namespace fabricsim::packets {

/// Picoseconds. Whole numbers make ties exact, and cover 100 days.
using Tick = std::int64_t;
inline constexpr Tick never = std::numeric_limits<Tick>::max();
inline constexpr double ticks_per_second = 1e12;

[[nodiscard]] inline Tick to_ticks(Duration time) {
  return std::llround(time.seconds() * ticks_per_second);
}
[[nodiscard]] inline Duration to_duration(Tick ticks) {
  return Duration(static_cast<double>(ticks) / ticks_per_second);
}
[[nodiscard]] inline double ticks_per_byte(Bandwidth rate) {
  return ticks_per_second / rate.bytes_per_s();
}
/// Rounded up, but for noise, so that no link runs over its rate.
[[nodiscard]] inline Tick wire_time(std::uint32_t bytes, double per_byte) {
  return static_cast<Tick>(bytes * per_byte + 0.999);  // NOLINT(bugprone-incorrect-roundings)
}

/// The sending end of a cable. The two ends of one cable differ in the lowest bit.
using PortId = std::uint32_t;
inline constexpr PortId no_port = std::numeric_limits<PortId>::max();
[[nodiscard]] constexpr PortId opposite(PortId port) { return port ^ 1U; }

/// A switch, a NIC, or a GPU of a graph.
using DeviceId = std::uint32_t;

/// Of an acknowledgement, a trimmed packet or a pause: Ethernet's least frame.
inline constexpr std::uint32_t control_bytes = 64;

/// Where a packet is going. Only Forwarding reads it.
struct Way {
  std::uint32_t route = 0;
  PortId last = no_port;
};

class QueuePair;

struct alignas(64) Packet {
  enum class Kind : std::uint8_t { data, trimmed, probe, ack, nack };

  Packet* next = nullptr;  ///< In its queue
  QueuePair* pair = nullptr;
  Tick sent = 0;               ///< A reply echoes this, and the entropy and the mark
  std::uint64_t received = 0;  ///< In a reply: how much the receiver has in all
  Way way;
  std::uint32_t psn = 0;  ///< Packet sequence number
  std::uint32_t hash = 0;
  PortId came_by = no_port;
  std::uint16_t size = 0;     ///< On the wire
  std::uint16_t payload = 0;  ///< As it was sent
  Kind kind = Kind::data;
  std::uint8_t traffic_class = 0;
  std::uint8_t entropy = 0;
  bool marked = false;
  bool asks_for_ack = false;
  bool trimmed_at_last_hop = false;

  [[nodiscard]] bool is_reply() const { return kind >= Kind::ack; }
};

/// First in, first out, through the items' own `next`.
template <class Item>
class Fifo {
 public:
  [[nodiscard]] bool empty() const { return head_ == nullptr; }
  [[nodiscard]] Item* front() const { return head_; }
  [[nodiscard]] Item* back() const { return tail_; }

  void push(Item& item) {
    item.next = nullptr;
    (empty() ? head_ : tail_->next) = &item;
    tail_ = &item;
  }
  void push_front(Item& item) {
    if (empty()) tail_ = &item;
    item.next = std::exchange(head_, &item);
  }
  Item& pop() {
    __builtin_prefetch(head_->next);
    return *std::exchange(head_, head_->next);
  }

 private:
  Item* head_ = nullptr;
  Item* tail_ = nullptr;
};

}  // namespace fabricsim::packets
