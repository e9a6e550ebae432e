#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/packet_stats.hpp"
#include "sim/packets/buffers.hpp"
#include "sim/packets/forwarding.hpp"
#include "sim/packets/queue_pair.hpp"
#include "sim/packets/timing_wheel.hpp"

namespace fabricsim::packets {

/// Running totals of a network.
struct Tally {
  double sent = 0;                ///< Data packets
  std::vector<PortCounts> tiers;  ///< Like Fabric::tier_names()
  std::vector<double> carried;    ///< By port: bytes of payload

  void add(const Tally& more, double times);
};

/// Moves packets from port to port. Switches store and forward, and queue at their outputs, with a
/// queue for each traffic class. A NIC's port serves its queue pairs in turn, a packet at a time.
class PacketNetwork {
 public:
  /// Both must outlive it.
  PacketNetwork(const PortMap& map, const Settings& settings, std::size_t tiers);

  [[nodiscard]] Tick now() const { return now_; }
  [[nodiscard]] bool is_idle() const { return events_.empty(); }
  /// Runs up to `limit`, but stops after an instant that delivers a message, and now and then.
  void run_until(Tick limit);
  /// The tags of the messages delivered since the last call.
  [[nodiscard]] std::vector<std::uint32_t> take_delivered() {
    return std::exchange(delivered_, {});
  }
  [[nodiscard]] bool has_delivered() const { return !delivered_.empty(); }

  [[nodiscard]] Forwarding& forwarding() { return forwarding_; }
  [[nodiscard]] QueuePair& connect(const Attachment& attachment);
  [[nodiscard]] const std::vector<std::unique_ptr<QueuePair>>& pairs() const { return pairs_; }
  void post(QueuePair& pair, std::uint32_t tag, Bytes size);
  /// Closes the pair, and returns what it had not delivered of that message.
  Bytes withdraw(QueuePair& pair, std::uint32_t tag);

  /// Gives each port that share of its rate. One that goes down loses what it had queued.
  void set_health(const std::vector<double>& health);
  /// Switches learn that ports have those shares. One call follows each of set_health().
  void reroute(std::vector<double> health);
  /// No link will come back and switches know it, so a sender with no path never will have one.
  void expect_no_repair() { repair_due_ = false; }

  /// Grows whenever a message starts or ends, a link changes, or a packet is lost.
  [[nodiscard]] std::uint64_t changes() const { return changes_; }
  [[nodiscard]] bool awaits_timeout() const { return timeouts_due_ > 0; }
  [[nodiscard]] double packets_sent() const { return tally_.sent; }
  /// Up to now. The deepest queues are those since the last call.
  [[nodiscard]] Tally take_tally();

  /// The switches of a cycle of ports that each wait for the next, if there is one.
  [[nodiscard]] std::optional<std::string> deadlock() const;

 private:
  struct Event {
    enum class Kind : std::uint8_t { arrival, port_free, pause, resume, credit, paced, timeout };

    Kind kind = Kind::arrival;
    std::uint8_t traffic_class = 0;
    std::uint16_t size = 0;
    PortId port = no_port;
    union {
      Packet* packet = nullptr;
      QueuePair* pair;
    };

    void expect() const { __builtin_prefetch(packet); }
  };

  struct Port {
    Tick free_at = 0;
    Tick latency = 0;
    double ticks_per_byte = 0;  ///< Zero while it is down
    DeviceId to = 0;
    std::uint16_t waiting = 0;  ///< A bit for each class with something to send
    std::uint16_t held = 0;     ///< Likewise, for each that is paused or lacks credits
    std::uint8_t tier = 0;
    bool wakes = false;  ///< An event is set for `free_at`
    QueueLimits limits;
  };

  /// One traffic class of a port.
  struct Lane {
    Fifo<Packet> queue;
    std::int64_t queued = 0;  ///< Bytes
    Fifo<QueuePair> senders;
    bool senders_turn = false;  ///< A GPU of a graph both forwards and sends
    Tick held_since = 0;
    Credits credits;
    SharedBuffer::Input input;  ///< At the far end
  };

  [[nodiscard]] Lane& lane_of(PortId port, std::uint32_t traffic_class) {
    return lanes_[std::size_t{port} * classes_ + traffic_class];
  }
  [[nodiscard]] const Lane& lane_of(PortId port, std::uint32_t traffic_class) const {
    return lanes_[std::size_t{port} * classes_ + traffic_class];
  }

  void handle(const Event& event);

  // Sending
  void offer(QueuePair& pair);
  void line_up(QueuePair& pair, bool first);
  void enqueue(PortId id, Packet& packet);
  void serve(PortId id);
  Packet* next_packet(PortId id, std::uint32_t traffic_class);
  Packet* next_from_senders(Lane& lane);
  void transmit(PortId id, Packet& packet);

  // Receiving
  void forward(Packet& packet, DeviceId at);
  void trim(PortId id, Packet& packet);
  void reach_host(Packet& packet);
  void lose(Packet& packet, PortId at, bool link_failed);
  void lose_without_path(Packet& packet, DeviceId at);
  void time_out(Packet& lost, Duration after_sending);
  void resend_stranded();

  // Flow control
  bool admit(const Packet& packet, DeviceId at);
  void release(const Packet& packet);
  void signal(Event::Kind kind, const Packet& cause);
  void hold(PortId id, std::uint32_t traffic_class);
  void let_go(PortId id, std::uint32_t traffic_class);

  const PortMap& map_;
  const Settings& settings_;
  std::uint32_t classes_;
  Forwarding forwarding_;
  TimingWheel<Event> events_;
  Tick now_ = 0;
  Random random_;

  std::vector<Port> ports_;
  std::vector<Lane> lanes_;
  std::vector<SharedBuffer> buffers_;  ///< By switch, under RoCE
  FreeList<Packet> packets_;
  std::vector<std::unique_ptr<QueuePair>> pairs_;

  std::vector<std::uint32_t> delivered_;
  std::uint64_t changes_ = 0;
  std::uint64_t timeouts_due_ = 0;
  std::uint32_t reroutes_due_ = 0;
  Fifo<Packet> stranded_;  ///< Lost to a failure that switches do not know of yet
  bool repair_due_ = true;
  Tally tally_;
};

}  // namespace fabricsim::packets
