#include "workloads/trace/timeline.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/lists.hpp"

namespace fabricsim::traces {
namespace {

/// The spans in which some node of those activities runs, in order.
std::vector<Span> busy_spans(const RankTrace& own, const std::vector<Span>& spans,
                             std::initializer_list<Activity> activities) {
  std::vector<Span> busy;
  for (std::size_t node = 0; node < spans.size(); ++node) {
    if (std::ranges::count(activities, own.nodes[node].activity) > 0) busy.push_back(spans[node]);
  }
  std::ranges::stable_sort(busy, {}, &Span::start);
  std::size_t kept = 0;
  for (const Span span : busy) {
    if (kept > 0 && span.start <= busy[kept - 1].end) {
      busy[kept - 1].end = std::max(busy[kept - 1].end, span.end);
    } else {
      busy[kept++] = span;
    }
  }
  busy.resize(kept);
  return busy;
}

Duration length_of(const std::vector<Span>& busy) {
  return sum_of(busy, [](Span span) { return span.end - span.start; });
}

std::string cells_of(const std::vector<Span>& busy, Duration step) {
  constexpr int cells = 480;
  std::vector<double> shares(cells);
  for (const auto [start, end] : busy) {
    if (step <= Duration()) break;
    const double from = std::clamp(start / step, 0.0, 1.0) * cells;
    const double to = std::clamp(end / step, 0.0, 1.0) * cells;
    for (int cell = static_cast<int>(from); cell < to; ++cell)
      shares[cell] += std::min(to, cell + 1.0) - std::max(from, 1.0 * cell);
  }
  std::string digits;
  for (const double share : shares)
    digits += static_cast<char>('0' + std::clamp(std::ceil(9 * share - 1e-6), 0.0, 9.0));
  return digits;
}

GpuTimes times_of(const RankTrace& own, const std::vector<Span>& spans, Duration step) {
  using enum Activity;
  const std::vector<Span> computing = busy_spans(own, spans, {compute});
  const Duration kernels = length_of(busy_spans(own, spans, {compute, communication}));
  const Duration busy = length_of(busy_spans(own, spans, {compute, communication, copy}));
  const auto or_zero = [](Duration time) { return std::max(time, Duration()); };
  return {length_of(computing),      or_zero(kernels - length_of(computing)),
          or_zero(busy - kernels),   or_zero(step - busy),
          cells_of(computing, step), cells_of(busy_spans(own, spans, {communication}), step)};
}

}  // namespace

std::vector<Span> predicted_spans(const TracePlan& plan, std::uint32_t trace,
                                  const Outcome& outcome) {
  const Replay& replay = *plan.replay;
  const Replay::Ties& ties = replay.ties[trace];
  std::vector<Span> spans(ties.order.size());
  for (const std::uint32_t node : ties.order) {
    std::optional<Duration> ready;
    replay.for_each_wait({trace, node}, [&](const Wait& wait) {
      const Duration date = wait.lag + (wait.node == no_index ? ties.offset : spans[wait.node].end);
      ready = std::max(ready.value_or(date), date);
    });
    const Duration start = ready.value_or(ties.offset);
    const std::uint32_t exchange = replay.exchange_of({trace, node});
    if (exchange == no_index) {
      spans[node] = {start, start + replay.node({trace, node}).time};
      continue;
    }
    const Span sent = outcome.ops[plan.last_ops[exchange]];
    // A receive that holds nothing up is often posted at the start, and is no work until it is
    // sent.
    spans[node] = {replay.holds_up_exchange({trace, node}) ? start : std::max(start, sent.start),
                   std::max(start, sent.end)};
  }
  return spans;
}

std::vector<Span> recorded_spans(const Replay& replay, std::uint32_t trace) {
  const Duration offset = replay.ties[trace].offset;
  return mapped(replay.recording.ranks[trace].nodes, [&](const Node& node) {
    return Span{offset + node.start, offset + node.start + node.time};
  });
}

TraceResult result_of(const TracePlan& plan, std::uint32_t ranks, const Outcome& outcome) {
  const Recording& recording = plan.replay->recording;
  const RankTrace& own = recording.ranks[0];
  TraceResult result{
      .format = std::string(format_names[static_cast<std::size_t>(recording.format)]),
      .step = recording.step,
      .ranks = ranks,
      .recorded_ranks = static_cast<std::uint32_t>(recording.ranks.size()),
      .rank = own.rank,
      .measured = recording.measured,
      .predicted = times_of(own, predicted_spans(plan, 0, outcome), outcome.time)};
  std::map<Operation, OperationCount> counts;
  for (const Communication& made : own.communications) {
    const Bytes size = made.size.value_or(Bytes());
    OperationCount& count = counts[made.operation];
    count = {std::string(text_of(made.operation)), count.count + 1, count.bytes + size};
    if (is_transfer(made.operation)) continue;
    ++result.collectives;
    result.bytes += size;
  }
  for (auto& [operation, count] : counts) result.operations.push_back(std::move(count));
  if (recording.has_dates()) {
    result.recorded = times_of(own, recorded_spans(*plan.replay, 0), *recording.measured);
    result.compute = result.recorded->compute;
  } else {
    result.compute = own.compute;
  }
  return result;
}

}  // namespace fabricsim::traces
