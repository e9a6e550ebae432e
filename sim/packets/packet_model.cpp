#include "sim/packets/packet_model.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/format.hpp"

namespace fabricsim::packets {
namespace {

/// Well within what a Tick holds.
constexpr Duration longest_run = 30 * 86'400_s;

/// Each that the ops use is a traffic class, and takes its own headroom or credits.
std::vector<std::uint8_t> priorities_in(const Workload& workload) {
  std::set<std::uint8_t> used;
  for (const Op& op : workload.ops) {
    if (op.pattern != Op::no_pattern) used.insert(op.priority);
  }
  if (used.empty()) used.insert(0);
  return {used.begin(), used.end()};
}

Settings settings_of(const Simulation& simulation, const PortMap& map, std::size_t classes) {
  const Fabric& fabric = simulation.fabric;
  const TransportSpec& transport = *fabric.transport();
  return {.transport = transport,
          .routing = fabric.routing(),
          .sprays_evenly = fabric.sprays_evenly(),
          .data_classes = static_cast<std::uint32_t>(classes),
          .round_trip = map.round_trip(transport.mtu + transport.header_size()),
          .reroute_delay = simulation.model.reroute_delay,
          .seed = simulation.model.seed};
}

}  // namespace

void check_buffers(const Simulation& simulation) {
  if (!simulation.fabric.transport()->buffer) return;
  const PortMap map(simulation.fabric);
  const Settings settings = settings_of(simulation, map, priorities_in(simulation.workload).size());
  PacketNetwork(map, settings, simulation.fabric.tier_names().size())
      .set_health(map.health_at(Duration()));
}

PacketModel::PacketModel(const Simulation& simulation, MessageRouter& paths, WorkMeter& work)
    : simulation_(simulation),
      paths_(paths),
      work_(work),
      map_(simulation.fabric),
      priorities_(priorities_in(simulation.workload)),
      settings_(settings_of(simulation, map_, priorities_.size())),
      network_(map_, settings_, simulation.fabric.tier_names().size()),
      recorder_(network_),
      connections_(map_, settings_, network_),
      steady_(network_, recorder_, settings_, simulation.model.tolerance),
      fluid_(fluid_rates(), {}) {
  fluid_.report_to(*this);
}

/// The network's links only cap the fluid, so they keep their healthy rates.
std::vector<Bandwidth> PacketModel::fluid_rates() const {
  std::vector<Bandwidth> rates = paths_.rates();
  for (PortId port = 0; port < map_.port_count(); ++port) rates[map_[port].link] = map_[port].rate;
  return rates;
}

void PacketModel::run(const Action& begin) {
  follow_failures();
  call_at(Duration(), begin);
  run_simgrid(*this);
  if (stopped_) return;
  if (const auto cycle = network_.deadlock()) {
    throw Unfinished(
        fmt::format("{} deadlock: each link of {} waits for room on the next",
                    settings_.is(TransportType::roce) ? "PFC" : "credit", *cycle),
        "a lossless fabric needs routes whose links form no cycle; change the links or the "
        "failures, or use transport: uec");
  }
}

void PacketModel::follow_failures() {
  network_.set_health(map_.health_at(Duration()));
  network_.reroute(map_.health_at(Duration()));
  const std::vector<Duration> dates = paths_.router().change_dates();
  if (dates.empty()) network_.expect_no_repair();
  for (const Duration date : dates) {
    call_at(date, [this, date] {
      const std::vector<double> health = map_.health_at(date);
      network_.set_health(health);
      islands_ = map_.islands(health);
    });
    call_at(date + settings_.reroute_delay, [this, date, last = date == dates.back()] {
      network_.reroute(map_.health_at(date));
      if (last) network_.expect_no_repair();
    });
  }
}

std::optional<Duration> PacketModel::time_to_next_event() {
  if (stopped_) return std::nullopt;
  if (!delivering_) {
    const std::optional<Duration> wait = fluid_.time_to_next_event();
    run_packets(wait ? to_ticks(std::min(now() + *wait, longest_run)) : never);
    if (network_.has_delivered()) {
      delivering_ = true;
      call_at(std::max(now(), to_duration(recorder_.now())), [this] {
        delivering_ = false;
        end_parts(network_.take_delivered());
      });
    }
  }
  const std::optional<Duration> wait = fluid_.time_to_next_event();
  if (std::max(now() + wait.value_or(Duration()), to_duration(recorder_.now())) >= longest_run) {
    throw Refusal("the packet engine's clock ends after 30 days", "use --engine fast");
  }
  return wait;
}

void PacketModel::run_packets(Tick limit) {
  do {
    const Tick look = work_.may_skip() ? steady_.look(limit) : never;
    recorder_.run_until(std::min(limit, look));
    work_.note_packets(network_.packets_sent(), recorder_.packets_sent());
    // An idle network still has to reach the limit, so that what is posted then starts then.
  } while (!network_.has_delivered() && recorder_.now() < limit &&
           (limit != never || !network_.is_idle()) && recorder_.now() < to_ticks(longest_run));
}

void PacketModel::introduce(const BoundOp& op, const UnicastMessage& message) {
  const std::uint64_t ends =
      std::uint64_t{paths_.gpu_of(op, message.from)} << 32 | paths_.gpu_of(op, message.to);
  const auto place =
      std::ranges::lower_bound(priorities_.begin(), priorities_.end() - 1, op.priority);
  const auto ranks = static_cast<Rank>(op.members.size());
  next_.distance = (message.to + ranks - message.from) % ranks;
  next_.owner = {op.index, mix(mix(0, ends), message.lane),
                 static_cast<std::uint8_t>(place - priorities_.begin())};
}

FlowId PacketModel::launch(std::uint32_t tag, Duration wait, Bytes size,
                           std::span<const LinkShare> links) {
  const auto in_network = [this](const LinkShare& share) { return carries_packets(share.link); };
  const FlowId id = flows_.add({.tag = tag, .parts_left = 1});
  if (std::ranges::none_of(links, in_network)) {
    flows_[id].fluid = fluid_.launch(id, wait, size, links);
    work_.note_flow();
    return id;
  }

  std::vector<LinkShare> between;
  std::vector<LinkShare> inside;
  for (const LinkShare& share : links) (in_network(share) ? between : inside).push_back(share);
  Connections::Path path = connections_.path_over(between);
  path.feed_rate = Bandwidth(std::numeric_limits<double>::infinity());
  for (const auto [link, fraction] : inside) {
    path.feed_rate = std::min(path.feed_rate, paths_.router().rate(link) / fraction);
  }
  if (!inside.empty()) {
    // With its two NICs, the fluid takes no more of a node's links than the packets could use.
    inside.insert(inside.end(), {between.front(), between.back()});
    flows_[id].fluid = fluid_.launch(id, wait, size, inside);
    ++flows_[id].parts_left;
  }
  flows_[id].unposted = size;
  ++next_.owner.connection;
  // The wait includes the network's latency, which the packets pay as they go.
  call_at(now() + std::max(wait - path.latency, Duration()),
          [this,
           posting = Posting{id, next_.owner, next_.distance, path, std::move(between)}]() mutable {
            if (due_.empty()) call_at(now(), [this] { post_due(); });
            due_.push_back(std::move(posting));
          });
  return id;
}

/// Each rank starts with the rank after it, as NCCL does. In the order of the schedule, all would
/// send to rank 0 first, and an all-to-all would be a series of incasts.
void PacketModel::post_due() {
  std::vector<Posting> due = std::exchange(due_, {});
  std::ranges::stable_sort(
      due, {}, [](const Posting& each) { return std::pair(each.owner.op, each.distance); });
  for (Posting& posting : due) {
    posting.path.links = posting.links;
    if (!flows_[posting.id].cancelled) post(posting);
  }
}

/// A GPU of a graph may spray over several ports, each of which takes its share of the bytes.
void PacketModel::post(const Posting& posting) {
  const FlowId id = posting.id;
  const Connections::Path& path = posting.path;
  Flow& flow = flows_[id];
  const DeviceId source = map_[map_.port_of(path.links.front().link)].from;
  for (const auto [link, fraction] : path.links) {
    const PortId port = map_.port_of(link);
    if (map_[port].from != source) break;
    flow.pairs.push_back(&connections_.pair_for(posting.owner, path, port));
    network_.post(*flow.pairs.back(), id, fraction * flow.unposted);
  }
  flow.unposted = Bytes();
  flow.parts_left += static_cast<std::uint32_t>(flow.pairs.size()) - 1;
}

void PacketModel::drained(std::span<std::uint32_t> ids) {
  for (const FlowId id : ids) flows_[id].fluid.reset();
  end_parts(ids);
}

void PacketModel::end_parts(std::span<const FlowId> ids) {
  std::vector<std::uint32_t> tags;
  for (const FlowId id : ids) {
    if (flows_[id].cancelled || --flows_[id].parts_left > 0) continue;
    tags.push_back(flows_[id].tag);
    flows_.release(id);
  }
  if (!tags.empty()) listener_->drained(tags);
}

/// Its id is never reused, since a timer or a delivery may still name it.
Bytes PacketModel::cancel(FlowId id) {
  Flow& flow = flows_[id];
  flow.cancelled = true;
  Bytes left = flow.unposted;
  for (QueuePair* const pair : flow.pairs) {
    if (!pair->is_closed()) call_at(now(), [this, pair] { rescue(*pair); });
    left += network_.withdraw(*pair, id);
  }
  return flow.fluid ? std::max(left, fluid_.cancel(*flow.fluid)) : left;
}

/// Moves the messages that were not cancelled with the rest of their pair's to a new one.
void PacketModel::rescue(QueuePair& closed) {
  QueuePair* fresh = nullptr;
  for (const FlowId id : closed.tags()) {
    if (flows_[id].cancelled) continue;
    if (fresh == nullptr) fresh = &network_.connect(closed.attachment());
    std::ranges::replace(flows_[id].pairs, &closed, fresh);
    network_.post(*fresh, id, closed.undelivered(id));
  }
}

/// Packets go on over a link that is slower, and around a dead one where switches pick the path.
bool PacketModel::must_stop(std::span<const LinkShare> links,
                            std::span<const LinkId> changed) const {
  std::optional<DeviceId> first_switch;
  DeviceId last_switch = 0;
  for (const LinkShare& share : links) {
    if (!carries_packets(share.link)) {
      if (FlowModel::must_stop({&share, 1}, changed)) return true;
      continue;
    }
    const PortMap::Cabling& cable = map_[map_.port_of(share.link)];
    const bool avoidable = settings_.routes_each_packet() && joins_switches(share.link);
    if (!avoidable && paths_.router().rate(share.link) == Bandwidth()) return true;
    if (!first_switch) first_switch = cable.to;
    last_switch = cable.from;
  }
  return first_switch && islands_[*first_switch] != islands_[last_switch];
}

void PacketModel::set_rate(LinkId link, Bandwidth rate) {
  if (!carries_packets(link)) fluid_.set_rate(link, rate);
}

Duration PacketModel::settling_time() const {
  Duration longest;
  for (const auto& pair : network_.pairs()) longest = std::max(longest, pair->settling_time());
  return longest;
}

bool PacketModel::joins_switches(LinkId link) const {
  const PortId port = map_.port_of(link);
  return port != no_port && !map_.is_host(map_[port].from) && !map_.is_host(map_[port].to);
}

Duration PacketModel::storing_time(std::span<const LinkShare> links, Bytes size) const {
  const Bytes packet = std::min(size, settings_.transport.mtu) + Bytes(settings_.header);
  Duration all;
  Duration slowest;
  for (const auto [link, fraction] : links) {
    if (!carries_packets(link)) continue;
    const Duration sending = fraction * packet / map_[map_.port_of(link)].rate;
    all += sending;
    slowest = std::max(slowest, sending);
  }
  return all - slowest;
}

PacketStats PacketModel::stats(Duration end) {
  PacketStats stats = recorder_.stats(to_ticks(end));
  for (const auto& pair : network_.pairs()) stats.received += pair->payload_received();
  for (std::size_t tier = 0; tier < stats.tiers.size(); ++tier) {
    stats.tiers[tier].tier = simulation_.fabric.tier_names()[tier];
  }
  std::erase_if(stats.tiers, [](const TierPackets& each) { return !is_network_tier(each.tier); });
  return stats;
}

std::vector<Bytes> PacketModel::chosen_loads() {
  std::vector<Bytes> loads(simulation_.fabric.link_count());
  // On a Clos, spraying has a trunk for a link, and no choice of trunks.
  const bool trunks =
      settings_.routing == Routing::spray && simulation_.fabric.type_name() != "graph";
  if (!settings_.routes_each_packet() || trunks) return loads;
  const Tally total = recorder_.total();
  for (PortId port = 0; port < map_.port_count(); ++port) {
    const auto is_end = [&](DeviceId at) {
      return map_.is_nic(at) || map_.ports_from(at).size() == 1;
    };
    if (is_end(map_[port].from) || is_end(map_[port].to)) continue;
    // The least load tells a link that packets could have chosen from one that they could not.
    loads[map_[port].link] += Bytes(std::max(total.carried[port], 1e-30));
  }
  return loads;
}

}  // namespace fabricsim::packets
