#include "workloads/nccl/timing.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace fabricsim {
namespace {

/// How NCCL cuts a buffer up (src/enqueue.cc and src/init.cc), in the order of Protocol.
struct Chunking {
  Bytes per_channel;  ///< It uses one more channel for each such part of the buffer
  Bytes chunk;        ///< The most that a channel passes on at once
};
const std::array<Chunking, 3> chunkings = {{
    {8_KiB, 32_KiB},
    {8_KiB, 64_KiB},
    {32_KiB, 512_KiB},
}};
/// LL adds a channel only if each then has this much of a message.
constexpr Bytes least_ll_message = 4_KiB;
constexpr Bytes ring_slice = 1_MiB;
constexpr double nvls_channels_per_nic = 16;
constexpr double channels_in_one_node = 24;
constexpr double most_channels = 32;
/// A channel serves this many peers in one round of sends (src/graph/paths.cc).
constexpr double peers_per_round = 8;
/// In one node, a send takes more than its share of the channels only to keep its parts this small.
constexpr Bytes largest_send_part = 16_MiB;

class Pacing {
 public:
  Pacing(const NcclCandidate& candidate, const Costs& costs, Protocol protocol, Bytes size)
      : candidate_(candidate),
        group_(candidate.group),
        chain_(candidate.chain),
        costs_(costs),
        protocol_(protocol),
        hop_(costs.of(protocol).hop),
        chunking_(chunkings[static_cast<std::size_t>(protocol)]),
        size_(size),
        scale_(candidate.size > 0_B ? size / candidate.size : 1),
        launch_(launch()),
        efficiency_(efficiency()) {}

  [[nodiscard]] Pace pace() const {
    if (chain_.hops.empty()) return {.efficiency = {1, 1}};
    Pace pace = needs_loads(candidate_.kernel) ? forwarded() : between_pairs();
    pace.efficiency = efficiency_;
    pace.least += launch_;
    for (const bool remote : {false, true}) {
      pace.wait[remote] += launch_;
      if (chain_.rank_messages[remote] == 0) continue;
      pace.latency = std::max(pace.latency, pace.wait[remote] + longest(remote));
    }
    return pace;
  }

  [[nodiscard]] Duration drain() const {
    Duration most;
    for (const LinkWork& load : candidate_.loads.loads) {
      most = std::max(most, busy(load, false) + busy(load, true));
    }
    return most;
  }

  [[nodiscard]] Duration estimate() const {
    const Pace paced = pace();
    return std::max(paced.least, flows_end(paced));
  }

  [[nodiscard]] Duration slack() const {
    const Pace paced = pace();
    return std::max(paced.least - flows_end(paced), 0_s);
  }

 private:
  [[nodiscard]] Duration flows_end(const Pace& paced) const {
    Duration end = paced.latency;
    for (const LinkWork& load : candidate_.loads.loads) {
      // The link serves whichever class is ready.
      std::array<std::pair<Duration, Duration>, 2> classes;
      for (const bool remote : {false, true}) {
        classes[remote ? 1 : 0] = {paced.wait[remote] + longest(remote), busy(load, remote)};
      }
      std::ranges::sort(classes);
      Duration free;
      for (const auto& [ready, work] : classes) {
        if (work > 0_s) free = std::max(free, ready) + work;
      }
      end = std::max(end, free);
    }
    return end;
  }

  [[nodiscard]] Duration launch() const {
    if (candidate_.kernel == Kernel::nvls) return costs_.nvls_launch;
    const double ranks_walked = candidate_.kernel == Kernel::pat ? group_.ranks : 0;
    return costs_.of(protocol_).launch + ranks_walked * costs_.pat_per_rank;
  }

  /// The first chunk of each channel is stored and forwarded down the chain, and the rest of the
  /// buffer streams behind it.
  [[nodiscard]] Pace forwarded() const {
    const ByPath<double> channels = channels_in_use();
    const double chunks = chunks_per_channel(channels);
    const double per_nic = channels.network * chain_.node_senders / group_.nic_owners;
    const Duration post = costs_.per_post + costs_.links.network.per_message;
    Duration whole;
    ByPath<Duration> filling;
    ByPath<Duration> one_hop;
    for (const Hops& hop : chain_.hops) {
      // A chunk that goes to several peers is read once.
      const Bytes sent = std::min(hop.step * scale_, size_) / channels[hop.remote] / chunks;
      const Duration time = latency(hop.path) + hop_[hop.remote].latency +
                            (hop.remote ? std::max(per_nic - 1, 0.0) * post : 0_s) +
                            std::max(sent / hop_[hop.remote].channel_rate,
                                     on_link(hop.on_link, hop.tier, hop.remote) / chunks);
      whole += hop.count * time;
      for (const bool remote : {false, true}) {
        if (!hop.overlaps[remote]) filling[remote] += hop.count * time;
      }
      if (hop.overlaps[hop.remote]) one_hop[hop.remote] = std::max(one_hop[hop.remote], time);
    }

    // The CPU posts the messages of a NIC's channels in turn; the last step's then travel.
    const double posts =
        std::max(chain_.node_messages - chain_.node_senders, 0.0) / chain_.node_senders * per_nic *
        (protocol_ == Protocol::simple && candidate_.kernel == Kernel::ring ? costs_.simple_posts
                                                                            : 1);
    Pace pace{.least = std::max(whole, one_hop.network + posts * post)};
    for (const bool remote : {false, true}) {
      pace.least = std::max(pace.least, filling[remote] + one_hop[remote] +
                                            on_channels(remote, channels[remote], chunks));
      Duration first_chunk;  // Its time on the links is part of the drain
      for (const LinkWork& load : candidate_.loads.loads) {
        first_chunk = std::max(first_chunk, busy(load, remote) / chunks);
      }
      pace.wait[remote] = std::max(
          hop_[remote].latency, filling[remote] + one_hop[remote] - first_chunk - longest(remote));
    }
    return pace;
  }

  /// Each step's sends start when the step before has arrived. Peers take different channels.
  [[nodiscard]] Pace between_pairs() const {
    Duration whole;
    ByPath<Bytes> largest;
    for (const Hops& hop : chain_.hops) {
      const Bytes message = hop.message * scale_ / (hop.remote ? candidate_.posts_per_message : 1);
      const Duration added = hop.remote ? costs_.send_latency : hop_.scale_up.latency;
      whole +=
          hop.count * (latency(hop.path) + added +
                       std::min(message, chunking_.per_channel) / hop_[hop.remote].channel_rate);
      largest[hop.remote] = std::max(largest[hop.remote], message);
    }
    const double phases = candidate_.phases;
    const Duration wait = std::max(whole / phases - std::max(longest(false), longest(true)), 0_s);
    // Later rounds of peers are posted while the first drains.
    const double first_round = std::min(remote_sends() / phases, peers_per_round);
    return {.wait = {wait, wait + std::max(first_round - 1, 0.0) * costs_.per_peer.network},
            .least = (whole + sending_time(largest)) / phases};
  }

  [[nodiscard]] double remote_sends() const {
    return chain_.rank_messages.network * candidate_.posts_per_message;
  }

  /// One send is as fast as the channels that it gets (src/enqueue.cc).
  [[nodiscard]] Duration on_own_channels(ByPath<Bytes> message) const {
    if (group_.nodes > 1) {
      // A peer keeps its second channel only while all peers fit in one round.
      const bool one_channel = 2 * std::ceil(group_.ranks / peers_per_round) >
                               costs_.sendrecv_channels_per_nic * group_.nic_owners;
      return one_channel ? message.network / costs_.sendrecv_channel_rate : 0_s;
    }
    double channels = std::max(most_channels / std::bit_ceil(group_.ranks), 1.0);
    while (channels < most_channels && message.scale_up > channels * largest_send_part)
      channels *= 2;
    return message.scale_up / (channels * hop_.scale_up.channel_rate);
  }

  [[nodiscard]] Duration sending_time(ByPath<Bytes> largest) const {
    if (candidate_.kernel == Kernel::sendrecv) return on_own_channels(largest);
    // The last send's own post is part of its latency.
    const double sends = remote_sends();
    return chain_.rank_messages.scale_up * costs_.per_peer.scale_up +
           std::max(sends - candidate_.phases, 0.0) * costs_.per_peer.network +
           (largest.network <= costs_.largest_inline_send ? sends * costs_.per_inline_send : 0_s);
  }

  /// Where each rank has a NIC to itself in every lane, the channels are shared out among them.
  [[nodiscard]] ByPath<double> channels_in_use() const {
    if (candidate_.channels > 0) return {1.0 * candidate_.channels, 1.0 * candidate_.channels};
    double channels = group_.nodes == 1
                          ? channels_in_one_node
                          : std::min(costs_.channels_per_nic * group_.nic_owners, most_channels);
    if (candidate_.kernel == Kernel::nvls) {
      channels = nvls_channels_per_nic * std::min(group_.ranks_per_node, 8U);
    }
    channels = std::min(channels, size_ / chunking_.per_channel);
    if (protocol_ == Protocol::ll) {
      const Bytes message = std::ranges::max(chain_.hops, {}, &Hops::message).message * scale_;
      channels = std::min(channels, message / least_ll_message);
    }
    return {std::max(channels, 1.0), std::max(channels / chain_.node_senders, 1.0)};
  }

  [[nodiscard]] Bytes largest_chunk(ByPath<double> channels) const {
    if (protocol_ != Protocol::simple) return chunking_.chunk;
    const Bytes per_channel = size_ / channels.scale_up;
    switch (candidate_.kernel) {
      case Kernel::nvls:
        return std::clamp(per_channel / 2, 32_KiB, group_.nodes >= 4 ? 64_KiB : 128_KiB);
      case Kernel::pat:
        return std::clamp(per_channel / 32, 64_KiB, chunking_.chunk);
      default:
        return candidate_.kernel == Kernel::ring && !group_.rooted() ? ring_slice : chunking_.chunk;
    }
  }

  [[nodiscard]] double chunks_per_channel(ByPath<double> channels) const {
    if (candidate_.chunks > 0) return candidate_.chunks;
    // Simple passes a block on in two slices.
    double chunks = protocol_ == Protocol::simple ? 2 : 1;
    for (const Hops& hop : chain_.hops) {
      chunks =
          std::max(chunks, hop.message * scale_ / channels[hop.remote] / largest_chunk(channels));
    }
    return chunks;
  }

  /// The time that the busiest channel needs after its first chunk. Left to itself, the library
  /// takes as many channels as fill the links, and only LL's long messages outlast that.
  [[nodiscard]] Duration on_channels(bool remote, double channels, double chunks) const {
    if (candidate_.channels == 0 && protocol_ != Protocol::ll) return {};
    if (candidate_.channels > 0) chunks *= std::max(chain_.rank_messages[remote], 1.0);
    return chain_.rank_bytes[remote] * scale_ * (1 - 1 / chunks) /
           (channels * hop_[remote].channel_rate);
  }

  [[nodiscard]] Duration latency(const PathSurvey& path) const {
    Duration latency = path.latency;
    for (const bool remote : {false, true}) {
      latency +=
          path.links[remote] * (costs_.links[remote].latency - candidate_.links[remote].latency);
    }
    return latency;
  }
  [[nodiscard]] Duration longest(bool remote) const { return latency(chain_.longest[remote]); }

  [[nodiscard]] Duration on_link(Duration surveyed, FittedTier tier, bool remote) const {
    const bool host = tier == FittedTier::host;
    const double refit = tier == FittedTier::other
                             ? 1
                             : candidate_.links[host].efficiency / costs_.links[host].efficiency;
    return surveyed * (scale_ * refit / efficiency_[remote]);
  }
  [[nodiscard]] Duration busy(const LinkWork& load, bool remote) const {
    return on_link(load.busy[remote], load.tier, remote);
  }

  [[nodiscard]] ByPath<double> efficiency() const {
    const ByPath<double> own =
        std::array{ByPath<double>{1, 1},
                   costs_.tree_efficiency,
                   costs_.nvls_efficiency,
                   ByPath<double>{costs_.pat_efficiency, costs_.pat_efficiency},
                   costs_.alltoall_efficiency,
                   costs_.sendrecv_efficiency}[static_cast<std::size_t>(candidate_.kernel)];
    return {own.scale_up * hop_.scale_up.efficiency, own.network * hop_.network.efficiency};
  }

  const NcclCandidate& candidate_;
  const Communicator& group_;
  const ChainSurvey& chain_;
  const Costs& costs_;
  Protocol protocol_;
  const ByPath<HopCosts>& hop_;
  const Chunking& chunking_;
  Bytes size_;
  double scale_;  ///< Over the size that was surveyed
  Duration launch_;
  ByPath<double> efficiency_;
};

}  // namespace

Pace pace_of(const NcclCandidate& candidate, const Costs& costs, Protocol protocol, Bytes size) {
  return Pacing(candidate, costs, protocol, size).pace();
}

Duration drain_of(const NcclCandidate& candidate, const Costs& costs, Protocol protocol,
                  Bytes size) {
  return Pacing(candidate, costs, protocol, size).drain();
}

Duration slack_of(const NcclCandidate& candidate, const Costs& costs, Protocol protocol) {
  return Pacing(candidate, costs, protocol, candidate.size).slack();
}

Duration estimate_of(const NcclCandidate& candidate, const Costs& costs, Protocol protocol,
                     Bytes size) {
  return Pacing(candidate, costs, protocol, size).estimate();
}

}  // namespace fabricsim
