#include "hwprobe/peer/findings.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "core/format.hpp"
#include "hwprobe/peer/plan.hpp"
#include "hwprobe/sampling.hpp"

namespace fabricsim {
namespace {

constexpr double slow_share = 0.8;          // of the class's median
constexpr double clearly_faster = 1.1;      // beyond run-to-run noise
constexpr std::size_t fewest_members = 3;   // with two, nothing says which is the odd one
constexpr Bytes kernel_copy_limit = 1_MiB;  // up to here, issuing a copy costs more than the link

using Members = std::vector<const MeasuredTransfer*>;

std::optional<Bandwidth> rate_at(const MeasuredTransfer& measured, Bytes size) {
  const auto sample = std::ranges::find(measured.samples, size, &PeerSample::size);
  if (sample == measured.samples.end()) return std::nullopt;
  return total_rate(measured.transfer, *sample);
}

/// The members' rates at the largest size that all were measured at.
struct CommonRates {
  Bytes size;
  std::vector<double> bytes_per_s;  ///< empty if there is no such size
};

CommonRates common_rates(const Members& members) {
  CommonRates common;
  for (const PeerSample& sample : members[0]->samples) {
    std::vector<double> rates;
    for (const MeasuredTransfer* member : members) {
      if (const auto rate = rate_at(*member, sample.size)) rates.push_back(rate->bytes_per_s());
    }
    if (rates.size() == members.size()) common = {sample.size, rates};
  }
  return common;
}

std::map<LinkClass, Members> classes_of(const PeerResult& result, TransferKind kind) {
  std::map<LinkClass, Members> classes;
  for (const MeasuredTransfer& measured : result.transfers) {
    if (measured.transfer.kind == kind && !measured.samples.empty()) {
      classes[measured.link].push_back(&measured);
    }
  }
  return classes;
}

void flag_slow_members(PeerResult& result, const std::string& title, const Members& members) {
  const CommonRates common = common_rates(members);
  if (common.bytes_per_s.empty()) {
    result.notes.push_back(fmt::format("Not compared, having no size in common: {}.", title));
    return;
  }
  const Bandwidth median(median_of(common.bytes_per_s));
  for (std::size_t i = 0; i < members.size(); ++i) {
    const Bandwidth rate(common.bytes_per_s[i]);
    if (rate >= slow_share * median) continue;
    result.flags.push_back(fmt::format("{} is slow: {} at {}, {:.0f}% of the median for {}.",
                                       route_text(members[i]->transfer), to_text(rate),
                                       to_text(common.size), 100 * (rate / median), title));
  }
}

void flag_slow_transfers(PeerResult& result) {
  std::vector<std::string> too_small;
  for (const TransferKind kind : {TransferKind::one_way, TransferKind::both_ways,
                                  TransferKind::host_to_device, TransferKind::device_to_host}) {
    for (const auto& [link, members] : classes_of(result, kind)) {
      const std::string title = members[0]->transfer.peers.empty()
                                    ? std::string(name_of(kind))
                                    : fmt::format("{} {}", name_of(link), name_of(kind));
      if (members.size() < fewest_members) {
        too_small.push_back(fmt::format("{} ({})", title, members.size()));
      } else {
        flag_slow_members(result, title, members);
      }
    }
  }
  if (!too_small.empty()) {
    result.notes.push_back(fmt::format("Not compared, having fewer than three members: {}.",
                                       fmt::join(too_small, ", ")));
  }
}

void flag_idle_direct_links(PeerResult& result) {
  const std::map<LinkClass, Members> classes = classes_of(result, TransferKind::one_way);
  if (!classes.contains(LinkClass::direct)) return;
  const Members& direct = classes.at(LinkClass::direct);
  Members all;
  for (const auto& [link, members] : classes) all.insert(all.end(), members.begin(), members.end());
  const auto [size, rates] = common_rates(all);
  if (rates.size() <= direct.size() || size <= kernel_copy_limit) return;
  const auto others = rates.begin() + std::ssize(direct);
  const Bandwidth direct_rate(median_of({rates.begin(), others}));
  const Bandwidth other_rate(median_of({others, rates.end()}));
  if (direct_rate >= clearly_faster * other_rate) return;
  result.flags.push_back(fmt::format(
      "Direct pairs are no faster than the rest: {} against {} at {}. Their links may be unused.",
      to_text(direct_rate), to_text(other_rate), to_text(size)));
}

/// Through a switch a GPU's copies share its one port; in a mesh each has a link of its own.
void find_scale_up_shape(PeerResult& result) {
  constexpr double margin = 0.25;
  std::vector<double> over_fastest, over_sum;
  for (const MeasuredTransfer& fan : result.transfers) {
    if (fan.transfer.peers.size() < 2 || fan.samples.empty() || !fan.peer_access) continue;
    const PeerSample& largest = fan.samples.back();
    std::map<int, Bandwidth> alone;
    for (const MeasuredTransfer& pair : result.transfers) {
      const auto rate = rate_at(pair, largest.size);
      if (rate && pair.transfer.kind == TransferKind::one_way &&
          pair.transfer.gpu == fan.transfer.gpu &&
          std::ranges::count(fan.transfer.peers, pair.transfer.peers[0]) > 0) {
        alone[pair.transfer.peers[0]] = *rate;
      }
    }
    if (alone.size() != fan.transfer.peers.size() || largest.size <= kernel_copy_limit) continue;
    Bandwidth fastest, slowest = alone.begin()->second;
    for (const auto& [peer, rate] : alone) {
      fastest = std::max(fastest, rate);
      slowest = std::min(slowest, rate);
    }
    // A fan-out ends with its slowest copy, so only even links tell the two shapes apart.
    if (slowest < slow_share * fastest) continue;
    const Bandwidth total = total_rate(fan.transfer, largest);
    over_fastest.push_back(total / fastest);
    over_sum.push_back(total / (slowest * copy_count(fan.transfer)));
  }
  if (over_sum.empty()) return;
  const double gain = median_of(over_fastest);
  if (gain < 1 + margin) {
    result.scale_up = "switch";
  } else if (median_of(over_sum) > 1 - margin) {
    result.scale_up = "mesh";
  }
  result.notes.push_back(
      fmt::format("A GPU sends {:.2f} times as fast to all its peers as to one: {}.", gain,
                  result.scale_up ? "it behaves as on a " + *result.scale_up
                                  : "more than a switch allows, but less than a full mesh"));
}

}  // namespace

void class_transfers(PeerResult& result, const NodeTopology& node) {
  const auto link_between = [&](int src, int dst) {
    const auto find = [&](int gpu) {
      return std::ranges::find(node.gpus, result.gpus.at(static_cast<std::size_t>(gpu)).bus_id,
                               &NodeGpu::bus_id);
    };
    const auto from = find(src), to = find(dst);
    if (from == node.gpus.end() || to == node.gpus.end()) return LinkClass::unknown;
    return node.pair(from->index, to->index).link;
  };
  for (MeasuredTransfer& measured : result.transfers) {
    if (measured.link != LinkClass::unknown) continue;
    measured.link = LinkClass::direct;
    for (const int peer : measured.transfer.peers) {
      measured.link = std::max(measured.link, link_between(measured.transfer.gpu, peer));
    }
  }
}

void add_findings(PeerResult& result) {
  std::vector<std::string> staged, unheld;
  for (const MeasuredTransfer& measured : result.transfers) {
    const Transfer& transfer = measured.transfer;
    if (!measured.error.empty()) {
      result.flags.push_back(fmt::format("{} failed: {}.", route_text(transfer), measured.error));
    } else if (transfer.kind == TransferKind::one_way && !measured.peer_access) {
      staged.push_back(route_text(transfer));
    }
    if (measured.verified && !measured.held) unheld.push_back(route_text(transfer));
  }
  if (!unheld.empty()) {
    result.notes.push_back(
        fmt::format("The runtime would not queue these copies ahead, so a small one's time is the "
                    "host's cost of issuing it: {}.",
                    fmt::join(unheld, ", ")));
  }
  if (!staged.empty()) {
    result.notes.push_back(fmt::format("With no peer access, these went through the host: {}.",
                                       fmt::join(staged, ", ")));
  }
  flag_slow_transfers(result);
  flag_idle_direct_links(result);
  find_scale_up_shape(result);
  result.notes.emplace_back(
      "Copies are compared only with each other, so a uniformly slow machine passes.");
}

}  // namespace fabricsim
