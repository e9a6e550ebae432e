#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "core/format.hpp"
#include "core/lists.hpp"
#include "core/names.hpp"
#include "hwprobe/results.hpp"
#include "validate/readers/readers.hpp"
#include "validate/statistics.hpp"

namespace fabricsim {
namespace {

/// The times of several pairs, by size.
using PooledTimes = std::map<Bytes, std::vector<Duration>>;

std::vector<Sample> medians_of(const PooledTimes& times) {
  return mapped(times, [](const auto& of) { return Sample{of.first, median_of(of.second)}; });
}

/// HIP copies up to 1 MiB with a kernel, at a rate of its own. The smallest still show the latency.
bool shows_kernel_rate(const PeerResult& result, Bytes size) {
  return result.runtime == "hip" && size > 16_KiB && size <= 1_MiB;
}

/// A host issues a copy in a few microseconds, which one this long hides.
constexpr Duration hides_issuing = 100_us;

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
  std::erase_if(pairs, [&](const MeasuredTransfer* pair) { return pair->link != best; });
  const bool held = std::ranges::any_of(pairs, &MeasuredTransfer::held);
  PooledTimes times;
  for (const MeasuredTransfer* pair : pairs) {
    for (const PeerSample& sample : pair->samples) {
      if (pair->held == held && !shows_kernel_rate(result, sample.size))
        times[sample.size].push_back(sample.time.median);
    }
  }
  std::vector<Sample> samples = medians_of(times);
  if (!held && std::erase_if(
                   samples, [](const Sample& sample) { return sample.time < hides_issuing; }) > 0) {
    warnings.push_back(log.warning("left-out", 0,
                                   "copies under " + to_text(hides_issuing) +
                                       " left out: their streams were not held, so they time the "
                                       "host's cost of issuing them, not a link's latency"));
  }
  log.add_pair(held ? Timed::message : Timed::peak, false, samples, warnings);
}

/// One NIC's series of the operation that NCCL would use, as far as the file tells: writes where
/// the NIC has them.
const NetSeries* series_to_fit(const NetResult& result, Log& log) {
  const auto alone = [&](NetOperation operation) {
    const auto found = std::ranges::find_if(result.series, [&](const NetSeries& series) {
      return series.operation == operation && series.nics.size() == 1 && !series.samples.empty();
    });
    return found == result.series.end() ? nullptr : &*found;
  };
  const NetSeries *sends = alone(NetOperation::send), *writes = alone(NetOperation::write);
  if (sends == nullptr || writes == nullptr) return sends == nullptr ? writes : sends;
  if (result.emulated_writes.value_or(result.provider == "efa")) {
    log.leave_out(0, fmt::format("writes left out: they {} emulated, and NCCL then uses sends",
                                 result.emulated_writes ? "are" : "may be"));
    return sends;
  }
  if (writes->samples.size() < sends->samples.size()) {
    log.leave_out(0, "writes left out: they lack sizes that the sends have");
    return sends;
  }
  log.leave_out(0, "sends left out: NCCL uses writes where the NIC has them");
  return writes;
}

/// The time from one message of a stream to the next. A window of W takes W - 1 such gaps, one
/// message's whole way, and the way back of a one-byte answer.
std::vector<Sample> message_gaps(const NetSeries& series, int window) {
  const NetSample& smallest = series.samples.front();
  if (window < 2 || !smallest.latency) return {};
  Bandwidth best;
  for (const NetSample& sample : series.samples) best = std::max(best, total_rate(series, sample));
  const Duration answer = std::max(0_s, smallest.latency->median - smallest.size / best);
  std::vector<Sample> gaps;
  for (const NetSample& sample : series.samples) {
    if (!sample.latency) continue;
    const Duration round_trip = sample.latency->median + answer;
    const Duration rest = window * sample.stream.median - round_trip;
    // Less is lost in the round trip's own scatter.
    if (rest > round_trip / 10) gaps.push_back({sample.size, rest / (window - 1)});
  }
  return gaps;
}

Warnings net_warnings(const NetResult& result, NetOperation operation, const Log& log) {
  Warnings warnings;
  const auto warn_if = [&](bool holds, const char* code, const std::string& problem) {
    if (holds) warnings.push_back(log.warning(code, 0, problem));
  };
  warn_if(result.loopback, "loopback", "both ends ran on one machine, so no network was measured");
  warn_if(result.memory == "host", "host-memory",
          "measured from host memory; a GPU's may be slower");
  warn_if(result.gpu_direct == false, "gpudirect",
          "GPUDirect does not work on that node, so a job's data would also cross host memory");
  warn_if(result.memory != "host" && !result.gpu_direct, "gpudirect",
          "nothing shows that GPUDirect worked, so the data may have been copied through the host");
  warn_if(operation == NetOperation::write && result.emulated_writes == true, "emulated-writes",
          "libfabric emulated these writes; NCCL would use sends, so measure those");
  const NicScaling scaling = nic_scaling(result, operation).value_or(NicScaling());
  warn_if(scaling.capped, "injection-ceiling",
          scaling.sentence + ", and only one NIC's figures are used");
  return warnings;
}

void add_probe_result(const NetResult& result, Log& log) {
  const NetSeries* series = series_to_fit(result, log);
  if (series == nullptr) return log.leave_out(0, "left out: it has no figures of one NIC alone");
  Warnings warnings = net_warnings(result, series->operation, log);
  std::vector<Sample> messages;
  for (const NetSample& sample : series->samples) {
    if (sample.latency) messages.push_back({sample.size, sample.latency->median});
  }
  log.add_pair(Timed::message, true, messages, warnings);
  const std::vector<Sample> gaps = message_gaps(*series, result.window);
  if (gaps.size() < series->samples.size()) {
    warnings.push_back(
        log.warning("left-out", 0,
                    fmt::format("{} of {} streams left out: a window took hardly longer than its "
                                "round trip; use a larger --window",
                                series->samples.size() - gaps.size(), series->samples.size())));
  }
  log.add_pair(Timed::stream, true, gaps, warnings);
}

}  // namespace

bool is_probe_result(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  return first != text.npos && text[first] == '{' && contains(text, "\"probe\"") &&
         !is_nccl_tests(text);
}

void read_probe_log(Log& log) {
  std::visit(
      [&](const auto& result) {
        if (result.error) log.leave_out(0, "the probe stopped early: " + printable(*result.error));
        add_probe_result(result, log);
      },
      read_probe_result(log.text(), log.file()));
}

}  // namespace fabricsim
