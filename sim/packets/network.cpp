#include "sim/packets/network.hpp"

#include <bit>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "sim/packets/reliable_connection.hpp"
#include "sim/packets/uec_connection.hpp"

namespace fabricsim::packets {
namespace {

/// How far ahead most events are set: a full packet over the median link, with some to spare.
Tick usual_reach(const PortMap& map, const Settings& settings) {
  std::vector<Duration> hops = {100_ns};
  for (PortId port = 0; port < map.port_count(); ++port) {
    hops.push_back(map[port].latency + Bytes(2.0 * settings.full_packet()) / map[port].rate);
  }
  std::ranges::sort(hops);
  return to_ticks(hops[hops.size() / 2]);
}

constexpr std::uint16_t bit_of(std::uint32_t traffic_class) {
  return static_cast<std::uint16_t>(1U << traffic_class);
}

}  // namespace

void Tally::add(const Tally& more, double times) {
  sent += times * more.sent;
  for (std::size_t tier = 0; tier < tiers.size(); ++tier) tiers[tier].add(more.tiers[tier], times);
  for (PortId port = 0; port < carried.size(); ++port) carried[port] += times * more.carried[port];
}

PacketNetwork::PacketNetwork(const PortMap& map, const Settings& settings, std::size_t tiers)
    : map_(map),
      settings_(settings),
      classes_(settings.classes()),
      forwarding_(map, settings),
      events_(usual_reach(map, settings), /*expected=*/std::size_t{24} * map.port_count()),
      random_(settings.seed, /*stream=*/0x706b74),
      lanes_(std::size_t{map.port_count()} * classes_),
      tally_{0, std::vector<PortCounts>(tiers), std::vector<double>(map.port_count())} {
  for (PortId id = 0; id < map.port_count(); ++id) {
    ports_.push_back({.latency = to_ticks(map[id].latency),
                      .to = map[id].to,
                      .tier = static_cast<std::uint8_t>(map[id].tier)});
    for (std::uint32_t traffic_class = 0; traffic_class < classes_; ++traffic_class) {
      Lane& lane = lane_of(id, traffic_class);
      lane.input.headroom = headroom_of(settings, map[id]);
      if (settings.is(TransportType::infiniband)) {
        lane.credits = Credits(lane_buffer_of(settings, map, id));
      }
    }
  }
  for (DeviceId at = 0; at < map.switch_count() && settings.is(TransportType::roce); ++at) {
    buffers_.emplace_back(pool_of(settings, map, at));
  }
}

void PacketNetwork::run_until(Tick limit) {
  constexpr int most_events = 1 << 20;
  Event event;
  for (int events = 0; events < most_events; ++events) {
    if (!events_.pop(limit, now_, event)) {
      if (limit != never) now_ = std::max(now_, limit);
      return;
    }
    handle(event);
    if (!delivered_.empty()) limit = now_;
  }
}

void PacketNetwork::handle(const Event& event) {
  switch (event.kind) {
    case Event::Kind::arrival: {
      const DeviceId at = ports_[event.port].to;
      return forwarding_.has_arrived(*event.packet, at) ? reach_host(*event.packet)
                                                        : forward(*event.packet, at);
    }
    case Event::Kind::port_free:
      ports_[event.port].wakes = false;
      return serve(event.port);
    case Event::Kind::pause:
      return hold(event.port, event.traffic_class);
    case Event::Kind::credit:
      lane_of(event.port, event.traffic_class).credits.refund(event.size);
      if (!lane_of(event.port, event.traffic_class).credits.cover(settings_.full_packet())) return;
      [[fallthrough]];
    case Event::Kind::resume:
      return let_go(event.port, event.traffic_class);
    case Event::Kind::paced:
      return line_up(*event.pair, /*first=*/true);  // It has waited its turn already
    case Event::Kind::timeout: {
      QueuePair& pair = *event.packet->pair;
      --timeouts_due_;
      ++changes_;
      pair.time_out(*event.packet, now_);
      packets_.give_back(*event.packet);
      return offer(pair);
    }
  }
}

// Sending

QueuePair& PacketNetwork::connect(const Attachment& attachment) {
  if (settings_.is(TransportType::uec)) {
    return *pairs_.emplace_back(std::make_unique<UecConnection>(settings_, attachment));
  }
  return *pairs_.emplace_back(std::make_unique<ReliableConnection>(settings_, attachment));
}

void PacketNetwork::post(QueuePair& pair, std::uint32_t tag, Bytes size) {
  ++changes_;
  pair.post(tag, size);
  offer(pair);
}

Bytes PacketNetwork::withdraw(QueuePair& pair, std::uint32_t tag) {
  ++changes_;
  pair.close();
  return pair.undelivered(tag);
}

/// Puts a queue pair in line at its port, if it has anything to send.
void PacketNetwork::offer(QueuePair& pair) {
  if (!pair.is_scheduled && !pair.is_closed() && pair.ready_at(now_) != never) line_up(pair, false);
}

void PacketNetwork::line_up(QueuePair& pair, bool first) {
  pair.is_scheduled = true;
  const Attachment& attachment = pair.attachment();
  Fifo<QueuePair>& senders = lane_of(attachment.port, attachment.traffic_class).senders;
  first ? senders.push_front(pair) : senders.push(pair);
  ports_[attachment.port].waiting |= bit_of(attachment.traffic_class);
  serve(attachment.port);
}

void PacketNetwork::enqueue(PortId id, Packet& packet) {
  Port& port = ports_[id];
  Lane& lane = lane_of(id, packet.traffic_class);
  lane.queue.push(packet);
  lane.queued += packet.size;
  port.waiting |= bit_of(packet.traffic_class);
  serve(id);
  Bytes& deepest = tally_.tiers[port.tier].max_queue;
  deepest = std::max(deepest, Bytes(static_cast<double>(lane.queued)));
}

/// Sends from the highest class that may. A port that then has nothing more needs no event.
void PacketNetwork::serve(PortId id) {
  Port& port = ports_[id];
  if (port.wakes || port.ticks_per_byte == 0) return;
  while (const auto ready = static_cast<std::uint16_t>(port.waiting & ~port.held)) {
    if (port.free_at > now_) {
      port.wakes = true;
      return events_.push(port.free_at, {.kind = Event::Kind::port_free, .port = id});
    }
    if (Packet* const packet = next_packet(id, std::bit_width(ready) - 1U)) transmit(id, *packet);
  }
}

Packet* PacketNetwork::next_packet(PortId id, std::uint32_t traffic_class) {
  Port& port = ports_[id];
  Lane& lane = lane_of(id, traffic_class);
  if (settings_.is(TransportType::infiniband) && !lane.credits.cover(settings_.full_packet())) {
    hold(id, traffic_class);
    return nullptr;
  }
  Packet* packet = nullptr;
  if (!lane.senders.empty() && (lane.queue.empty() || lane.senders_turn)) {
    lane.senders_turn = false;
    packet = next_from_senders(lane);
  } else {
    packet = &lane.queue.pop();
    lane.queued -= packet->size;
    release(*packet);
    if (packet->kind == Packet::Kind::data) {
      lane.senders_turn = true;
      if (!packet->marked && port.limits.marks(lane.queued, random_)) {
        packet->marked = true;
        ++tally_.tiers[port.tier].marks;
      }
    }
  }
  if (lane.queue.empty() && lane.senders.empty()) port.waiting &= ~bit_of(traffic_class);
  return packet;
}

/// From the first in line, unless that cannot send yet.
Packet* PacketNetwork::next_from_senders(Lane& lane) {
  QueuePair& pair = lane.senders.pop();
  if (!lane.senders.empty()) lane.senders.front()->expect();
  const Tick ready = pair.is_closed() ? never : pair.ready_at(now_);
  if (ready > now_) {
    pair.is_scheduled = ready != never;
    if (pair.is_scheduled) events_.push(ready, {.kind = Event::Kind::paced, .pair = &pair});
    return nullptr;
  }
  Packet& packet = packets_.take();
  packet = {.pair = &pair,
            .sent = now_,
            .way = pair.attachment().there,
            .traffic_class = pair.attachment().traffic_class};
  pair.send(packet, now_);
  if (packet.kind == Packet::Kind::data) ++tally_.sent;
  pair.is_scheduled = pair.ready_at(now_) != never;
  if (pair.is_scheduled) lane.senders.push(pair);
  return &packet;
}

void PacketNetwork::transmit(PortId id, Packet& packet) {
  Port& port = ports_[id];
  if (settings_.is(TransportType::infiniband)) {
    lane_of(id, packet.traffic_class).credits.spend(packet.size);
  }
  if (packet.kind == Packet::Kind::data) tally_.carried[id] += packet.payload;
  if (map_.is_nic(port.to)) packet.pair->expect();
  packet.came_by = id;
  port.free_at = now_ + wire_time(packet.size, port.ticks_per_byte);
  events_.push(port.free_at + port.latency, {.port = id, .packet = &packet});
}

// Receiving

void PacketNetwork::forward(Packet& packet, DeviceId at) {
  if (!admit(packet, at)) return lose(packet, packet.came_by, false);
  const PortId id = forwarding_.next_port(packet, at, [&](PortId choice) {
    const Port& port = ports_[choice];
    std::int64_t ahead = 0;
    for (std::uint32_t higher = packet.traffic_class; higher < classes_; ++higher) {
      ahead += lane_of(choice, higher).queued;
    }
    if ((port.held & bit_of(packet.traffic_class)) != 0) ahead += settings_.full_packet();
    return std::max<Tick>(port.free_at - now_, 0) +
           static_cast<Tick>(static_cast<double>(ahead) * port.ticks_per_byte);
  });
  if (id == no_port || ports_[id].ticks_per_byte == 0) {
    release(packet);
    return id == no_port ? lose_without_path(packet, at) : lose(packet, id, true);
  }
  if (lane_of(id, packet.traffic_class).queued + packet.size > ports_[id].limits.trim_above) {
    return trim(id, packet);
  }
  enqueue(id, packet);
}

/// The packet has found its queue full.
void PacketNetwork::trim(PortId id, Packet& packet) {
  Lane& lane = lane_of(id, packet.traffic_class);
  // Half the time the last in the queue gives way instead, or senders in step would always win or
  // always lose. htsim does the same.
  if (Packet* const last = lane.queue.back(); packet.kind == Packet::Kind::data &&
                                              last->kind == packet.kind &&
                                              last->size >= packet.size && random_.below(2) == 0) {
    lane.queued += packet.size - last->size;
    std::swap(packet, *last);
    last->next = nullptr;
  }
  if (packet.kind == Packet::Kind::data) {
    ++tally_.tiers[ports_[id].tier].trims;
    packet.kind = Packet::Kind::trimmed;
    packet.size = control_bytes;
    packet.trimmed_at_last_hop = forwarding_.is_last_hop(packet, id);
  }
  packet.traffic_class = static_cast<std::uint8_t>(classes_ - 1);
  if (lane_of(id, packet.traffic_class).queued / 2 > ports_[id].limits.trim_above) {
    return lose(packet, id, false);
  }
  enqueue(id, packet);
}

void PacketNetwork::reach_host(Packet& packet) {
  if (settings_.is(TransportType::infiniband)) signal(Event::Kind::credit, packet);
  QueuePair& pair = *packet.pair;
  if (pair.is_closed()) return packets_.give_back(packet);
  if (packet.is_reply()) {
    pair.receive_reply(packet, now_);
    packets_.give_back(packet);
    return offer(pair);
  }
  const bool replies = pair.receive(packet);
  while (const auto tag = pair.take_delivered()) {
    delivered_.push_back(*tag);
    ++changes_;
  }
  if (!replies) {
    packets_.give_back(packet);
    return offer(pair);
  }
  const PortId back = opposite(std::exchange(packet.came_by, no_port));
  packet.way = pair.attachment().back;
  if (settings_.is(TransportType::uec)) {
    packet.traffic_class = static_cast<std::uint8_t>(classes_ - 1);
  }
  ports_[back].ticks_per_byte == 0 ? lose(packet, back, true) : enqueue(back, packet);
}

void PacketNetwork::lose(Packet& packet, PortId at, bool link_failed) {
  ++tally_.tiers[ports_[at].tier].drops;
  if (packet.pair->is_closed()) return packets_.give_back(packet);
  ++timeouts_due_;
  const bool has_own_timer = settings_.is(TransportType::uec) || settings_.transport.timeout;
  if (link_failed && reroutes_due_ > 0 && !has_own_timer) return stranded_.push(packet);
  time_out(packet, packet.pair->timeout(link_failed));
}

void PacketNetwork::time_out(Packet& lost, Duration after_sending) {
  const Tick noticed = std::min(lost.sent, now_) + to_ticks(after_sending);
  events_.push(std::max(noticed, now_), {.kind = Event::Kind::timeout, .packet = &lost});
}

/// At a reroute or a repair, so that an outage costs one delay whenever a packet met it.
void PacketNetwork::resend_stranded() {
  while (!stranded_.empty()) {
    Packet& packet = stranded_.pop();
    time_out(packet, packet.pair->attachment().round_trip);
  }
}

void PacketNetwork::lose_without_path(Packet& packet, DeviceId at) {
  if (!repair_due_ && packet.came_by == packet.pair->attachment().port &&
      !packet.pair->is_closed()) {
    throw Unreachable(
        fmt::format("{} cannot reach {}", map_.name_of(at), map_.name_of(packet.way.route)));
  }
  lose(packet, packet.came_by, true);
}

// Flow control

bool PacketNetwork::admit(const Packet& packet, DeviceId at) {
  if (!settings_.is(TransportType::roce)) return true;
  SharedBuffer::Input& input = lane_of(packet.came_by, packet.traffic_class).input;
  if (!buffers_[at].admit(input, packet.size)) return false;
  if (!input.pausing && buffers_[at].must_pause(input) && settings_.transport.pfc) {
    input.pausing = true;
    signal(Event::Kind::pause, packet);
  }
  return true;
}

/// The packet has left the buffer of the switch that it came to.
void PacketNetwork::release(const Packet& packet) {
  if (settings_.is(TransportType::uec) || packet.came_by == no_port) return;
  if (settings_.is(TransportType::infiniband)) return signal(Event::Kind::credit, packet);
  SharedBuffer& buffer = buffers_[ports_[packet.came_by].to];
  SharedBuffer::Input& input = lane_of(packet.came_by, packet.traffic_class).input;
  buffer.release(input, packet.size);
  if (input.pausing && buffer.may_resume(input)) {
    input.pausing = false;
    signal(Event::Kind::resume, packet);
  }
}

/// To the port that the packet came by. It overtakes all but the packet that is being sent, and
/// takes none of the link's time.
void PacketNetwork::signal(Event::Kind kind, const Packet& cause) {
  const Port& back = ports_[opposite(cause.came_by)];
  events_.push(std::max(now_, back.free_at) + back.latency,
               {kind, cause.traffic_class, cause.size, cause.came_by});
}

void PacketNetwork::hold(PortId id, std::uint32_t traffic_class) {
  ports_[id].held |= bit_of(traffic_class);
  lane_of(id, traffic_class).held_since = now_;
  ++tally_.tiers[ports_[id].tier].pauses;
}

void PacketNetwork::let_go(PortId id, std::uint32_t traffic_class) {
  Port& port = ports_[id];
  if ((port.held & bit_of(traffic_class)) == 0) return;
  port.held &= ~bit_of(traffic_class);
  tally_.tiers[port.tier].paused += to_duration(now_ - lane_of(id, traffic_class).held_since);
  serve(id);
}

// The whole network

void PacketNetwork::reroute(std::vector<double> health) {
  ++changes_;
  --reroutes_due_;
  forwarding_.learn(std::move(health));
  resend_stranded();
}

void PacketNetwork::set_health(const std::vector<double>& health) {
  ++changes_;
  ++reroutes_due_;
  resend_stranded();
  for (PortId id = 0; id < ports_.size(); ++id) {
    Port& port = ports_[id];
    const Bandwidth rate = map_[id].rate * health[id];
    port.ticks_per_byte = health[id] > 0 ? ticks_per_byte(rate) : 0;
    if (health[id] > 0) {
      port.limits = limits_of(settings_, map_, id, rate);
      serve(id);
      continue;
    }
    for (std::uint32_t traffic_class = 0; traffic_class < classes_; ++traffic_class) {
      Lane& lane = lane_of(id, traffic_class);
      while (!lane.queue.empty()) {
        Packet& packet = lane.queue.pop();
        release(packet);
        lose(packet, id, true);
      }
      lane.queued = 0;
      if (lane.senders.empty()) port.waiting &= ~bit_of(traffic_class);
    }
  }
}

Tally PacketNetwork::take_tally() {
  std::vector<Bytes> standing(tally_.tiers.size());
  for (PortId id = 0; id < ports_.size(); ++id) {
    const Port& port = ports_[id];
    if ((port.waiting | port.held) == 0) continue;
    for (std::uint32_t traffic_class = 0; traffic_class < classes_; ++traffic_class) {
      Lane& lane = lane_of(id, traffic_class);
      standing[port.tier] = std::max(standing[port.tier], Bytes(static_cast<double>(lane.queued)));
      if ((port.held & bit_of(traffic_class)) == 0) continue;
      tally_.tiers[port.tier].paused += to_duration(now_ - std::exchange(lane.held_since, now_));
    }
  }
  Tally taken = tally_;
  for (std::size_t tier = 0; tier < standing.size(); ++tier) {
    tally_.tiers[tier].max_queue = standing[tier];
  }
  return taken;
}

std::optional<std::string> PacketNetwork::deadlock() const {
  // A port that is held waits for the ports that hold the packets which it has sent.
  for (std::uint32_t traffic_class = 0; traffic_class < classes_; ++traffic_class) {
    std::vector<PortId> awaited(ports_.size(), no_port);
    PortId start = no_port;
    for (PortId id = 0; id < ports_.size(); ++id) {
      const Packet* packet = lane_of(id, traffic_class).queue.front();
      for (; packet != nullptr; packet = packet->next) {
        if (packet->came_by != no_port) awaited[start = packet->came_by] = id;
      }
    }
    for (std::size_t steps = 0; steps < ports_.size() && start != no_port; ++steps) {
      start = awaited[start];
    }
    if (start == no_port) continue;
    std::string cycle = map_.name_of(map_[start].from);
    PortId id = start;
    do {
      cycle += " -> " + map_.name_of(map_[id].to);
      id = awaited[id];
    } while (id != start);
    return cycle;
  }
  return std::nullopt;
}

}  // namespace fabricsim::packets
