#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "core/lists.hpp"
#include "hwprobe/results.hpp"
#include "validate/readers/readers.hpp"
#include "validate/statistics.hpp"

namespace fabricsim {
namespace {

/// The times of several pairs or NICs, by size.
using PooledTimes = std::map<Bytes, std::vector<Duration>>;

std::vector<Sample> medians_of(const PooledTimes& times) {
  return mapped(times, [](const auto& of) { return Sample{of.first, median_of(of.second)}; });
}

/// HIP copies up to 1 MiB with a kernel, at a rate of its own. The smallest still show the latency.
bool shows_kernel_rate(const PeerResult& result, Bytes size) {
  return result.runtime == "hip" && size > 16_KiB && size <= 1_MiB;
}

void add_probe_result(const PeerResult& result, Log& log) {
  std::vector<const MeasuredTransfer*> pairs;
  Warnings warnings;
  for (const MeasuredTransfer& measured : result.transfers) {
    const Transfer& transfer = measured.transfer;
    if (transfer.kind != TransferKind::one_way || transfer.peers.empty()) continue;
    if (!measured.verified) {
      warnings.push_back(log.warning(
          "left-out", 0,
          fmt::format("GPU {} to GPU {} left out: the copy failed or failed its data check",
                      transfer.gpu, transfer.peers.front())));
    } else if (measured.peer_access) {
      pairs.push_back(&measured);
    }
  }
  if (pairs.empty()) {
    log.add_pair(Timed::message, false, {}, warnings);
    return log.leave_out(0, "left out: no copy went straight from one GPU to another");
  }

  const LinkClass best = std::ranges::min(pairs, {}, &MeasuredTransfer::link)->link;
  PooledTimes times;
  for (const MeasuredTransfer* pair : pairs) {
    for (const PeerSample& sample : pair->samples) {
      if (pair->link == best && !shows_kernel_rate(result, sample.size)) {
        times[sample.size].push_back(sample.time.median);
      }
    }
  }
  log.add_pair(Timed::message, false, medians_of(times), warnings);
}

void add_probe_result(const NetResult& result, Log& log) {
  Warnings warnings;
  if (result.loopback) {
    warnings.push_back(
        log.warning("loopback", 0, "both ends ran on one machine, so no network was measured"));
  }
  if (result.memory == "host") {
    warnings.push_back(
        log.warning("host-memory", 0, "measured from host memory; a GPU's may be slower"));
  }
  PooledTimes messages;
  PooledTimes streams;
  for (const NetSeries& series : result.series) {
    for (const NetSample& sample : series.samples) {
      if (sample.latency) messages[sample.size].push_back(sample.latency->median);
      streams[sample.size].push_back(sample.stream.median);
    }
  }
  log.add_pair(Timed::message, true, medians_of(messages), warnings);
  log.add_pair(Timed::stream, true, medians_of(streams), warnings);
}

}  // namespace

bool is_probe_result(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  return first != text.npos && text[first] == '{' && contains(text, "\"probe\"") &&
         !is_nccl_tests(text);
}

void read_probe_log(Log& log) {
  std::visit([&](const auto& result) { add_probe_result(result, log); },
             read_probe_result(log.text(), log.file()));
}

}  // namespace fabricsim
