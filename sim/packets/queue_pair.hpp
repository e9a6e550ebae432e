#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "sim/packets/packet.hpp"
#include "sim/packets/settings.hpp"

namespace fabricsim::packets {

/// How one queue pair is joined to the network.
struct Attachment {
  PortId port = no_port;  ///< That it sends by
  Way there;
  Way back;
  std::uint8_t traffic_class = 0;
  std::uint64_t hash = 0;
  Bandwidth line_rate;
  Bandwidth feed_rate;  ///< The most that the links inside the two nodes let through
  Duration round_trip;  ///< The fabric's, or its own if that is longer
};

/// Both ends of a connection. It sends its messages in turn, in numbered packets, and a message is
/// delivered when the receiver has it and all before it. A protocol derives from this.
class QueuePair {
 public:
  QueuePair(const Settings& settings, const Attachment& attachment)
      : settings_(settings), attachment_(attachment) {}
  virtual ~QueuePair() = default;

  // The protocol

  /// When the sender could send a packet, as things stand; perhaps never.
  [[nodiscard]] virtual Tick ready_at(Tick now) = 0;
  /// Fills in that packet.
  virtual void send(Packet& packet, Tick now) = 0;
  /// At the receiver. Returns true if it has turned the packet into a reply.
  virtual bool receive(Packet& packet) = 0;
  /// At the sender.
  virtual void receive_reply(const Packet& reply, Tick now) = 0;
  /// How long the sender takes to notice that a packet is lost.
  [[nodiscard]] virtual Duration timeout(bool link_failed) const = 0;
  /// It has noticed. Timers are set only for real losses, so none expires needlessly.
  virtual void time_out(const Packet& lost, Tick now) = 0;
  /// How long its rate must hold still before it can be taken as steady.
  [[nodiscard]] virtual Duration settling_time() const { return 4 * attachment_.round_trip; }

  // Its messages

  void post(std::uint32_t tag, Bytes size);
  /// The tag of the next message, if it has been delivered.
  [[nodiscard]] std::optional<std::uint32_t> take_delivered();
  [[nodiscard]] bool has_messages() const { return oldest_ < messages_.size(); }
  [[nodiscard]] std::vector<std::uint32_t> tags() const;
  [[nodiscard]] Bytes undelivered(std::uint32_t tag) const;
  /// Gives its messages up for good. Packets still under way are ignored.
  void close() { closed_ = true; }
  [[nodiscard]] bool is_closed() const { return closed_; }

  [[nodiscard]] std::uint64_t packets_sent() const { return next_psn_; }
  [[nodiscard]] std::uint64_t packets_received() const { return received_; }
  [[nodiscard]] Bytes payload_received() const { return Bytes(payload_received_); }
  /// How many packets of the oldest message could be taken out, as if they had been delivered.
  [[nodiscard]] std::uint64_t skippable() const;
  void skip(std::uint64_t packets);

  [[nodiscard]] const Attachment& attachment() const { return attachment_; }

  /// Asks for its memory early, with the start of the protocol's own.
  void expect() const {
    for (std::size_t line = 0; line < 7; ++line) {
      __builtin_prefetch(reinterpret_cast<const char*>(this) + 64 * line);
    }
  }

  // For the port that it sends by.
  QueuePair* next = nullptr;
  bool is_scheduled = false;  ///< It is in line there, or has a timer that will put it in line

 protected:
  [[nodiscard]] bool has_unsent() const { return next_psn_ < end_psn_; }
  [[nodiscard]] std::uint64_t oldest_psn() const { return oldest_psn_; }
  [[nodiscard]] std::uint32_t payload_of(std::uint64_t psn) const;
  [[nodiscard]] bool ends_message(std::uint64_t psn) const {
    return message_of(psn).end == psn + 1;
  }

  /// Makes `packet` the data packet of that number, and lets the next follow at `rate` at most.
  void load(Packet& packet, std::uint64_t psn, Tick now, Bandwidth rate);
  /// Counts a packet that the receiver did not have before.
  void accept(const Packet& packet);
  static void turn_into(Packet& packet, Packet::Kind kind) {
    packet.kind = kind;
    packet.size = control_bytes;
  }

  const Settings& settings_;
  Attachment attachment_;
  std::uint64_t next_psn_ = 0;
  std::uint64_t received_ = 0;  ///< Packets
  Tick paced_until_ = 0;

 private:
  struct Posted {
    std::uint64_t end;  ///< The PSN after its last
    std::uint64_t missing;
    std::uint32_t last_payload;
    std::uint32_t tag;
  };

  [[nodiscard]] std::size_t index_of(std::uint64_t psn) const {
    std::size_t index = oldest_;
    while (messages_[index].end <= psn) ++index;
    return index;
  }
  [[nodiscard]] const Posted& message_of(std::uint64_t psn) const {
    return messages_[index_of(psn)];
  }

  boost::container::small_vector<Posted, 1> messages_;
  std::size_t oldest_ = 0;  ///< Of those not delivered
  std::uint64_t oldest_psn_ = 0;
  std::uint64_t end_psn_ = 0;
  double payload_received_ = 0;
  bool closed_ = false;
};

}  // namespace fabricsim::packets
