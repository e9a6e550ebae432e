#include <algorithm>

#include <fmt/core.h>

#include "core/names.hpp"
#include "sim/op_waits.hpp"
#include "workloads/ops/groups.hpp"
#include "workloads/ops/plan.hpp"

namespace fabricsim {
namespace {

/// One op for each of the list's, over all its members. Only streams need to know who those are.
Workload outline_of(const OpsSpec& spec, std::size_t ranks) {
  const std::vector<std::uint32_t> streams = number_streams(spec);
  Workload outline;
  std::map<MembersKey, std::uint32_t> groups;
  for (const OpSpec& listed : spec.ops) {
    Op op{.stream = streams[outline.ops.size()],
          .after = listed.after,
          .after_local = listed.after_local};
    if (op.stream != Op::no_stream) {
      const auto [entry, is_new] = groups.try_emplace(members_key(listed), groups.size());
      if (is_new) outline.groups.push_back(members_of(listed, ranks));
      op.group = entry->second;
    }
    outline.ops.push_back(std::move(op));
  }
  return outline;
}

/// The waits of some cycle, in order; none if there is none.
std::vector<OpWait> find_cycle(const Workload& workload) {
  const std::size_t ops = workload.ops.size();
  std::vector<std::vector<std::uint32_t>> waiters(ops);
  std::vector<std::vector<OpWait>> waits(ops);
  for_each_wait(workload, [&](const OpWait& wait) {
    waiters[wait.earlier].push_back(wait.op);
    waits[wait.op].push_back(wait);
  });
  std::vector<std::size_t> waiting(ops);
  std::vector<std::uint32_t> ready;
  for (std::uint32_t op = 0; op < ops; ++op) {
    waiting[op] = waits[op].size();
    if (waiting[op] == 0) ready.push_back(op);
  }
  for (std::size_t next = 0; next < ready.size(); ++next) {
    for (const std::uint32_t waiter : waiters[ready[next]]) {
      if (--waiting[waiter] == 0) ready.push_back(waiter);
    }
  }
  if (ready.size() == ops) return {};

  // Going back from any stuck op for long enough ends up on a cycle.
  const auto stuck_wait = [&](std::uint32_t op) {
    return *std::ranges::find_if(waits[op],
                                 [&](const OpWait& wait) { return waiting[wait.earlier] > 0; });
  };
  std::uint32_t op = 0;
  while (waiting[op] == 0) ++op;
  for (std::size_t hop = 0; hop < ops; ++hop) op = stuck_wait(op).earlier;
  std::vector<OpWait> cycle = {stuck_wait(op)};
  while (cycle.back().earlier != op) cycle.push_back(stuck_wait(cycle.back().earlier));
  return cycle;
}

}  // namespace

std::vector<std::uint32_t> number_streams(const OpsSpec& spec) {
  constexpr std::size_t most_streams = 256;
  std::map<std::string_view, std::uint32_t> numbers = {{"", Op::no_stream}};
  std::vector<std::uint32_t> streams;
  for (const OpSpec& op : spec.ops) {
    const std::uint32_t number = numbers.try_emplace(op.stream, numbers.size()).first->second;
    if (number > most_streams) {
      throw KeyError(spec.field_of(streams.size()) + ".stream",
                     fmt::format("there are more than {} streams", most_streams),
                     "each rank has its own stream of each name, so ranks can share the names");
    }
    streams.push_back(number);
  }
  return streams;
}

void refuse_cycles(const OpsSpec& spec, std::size_t ranks) {
  const std::vector<OpWait> cycle = find_cycle(outline_of(spec, ranks));
  if (cycle.empty()) return;
  const auto name = [&](std::uint32_t op) { return in_quotes(spec.ops[op].name); };
  std::string hint = "break the cycle";
  if (const auto wait = std::ranges::find_if(cycle, &OpWait::by_stream); wait != cycle.end()) {
    hint = fmt::format(
        "{} follows {} on stream {}, so list a stream's ops in the order in which they are to run",
        name(wait->op), name(wait->earlier), in_quotes(spec.ops[wait->op].stream));
  }
  throw KeyError(spec.field_of(cycle[0].op),
                 fmt::format("{} would never start: it waits for itself, by way of {}",
                             name(cycle[0].op), name(cycle[0].earlier)),
                 hint);
}

}  // namespace fabricsim
