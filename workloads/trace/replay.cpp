#include "workloads/trace/replay.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "core/format.hpp"

namespace fabricsim::traces {

Replay make_replay(Recording recording) {
  Replay replay{std::move(recording)};
  replay.ties.resize(replay.recording.ranks.size());
  match_ranks(replay);
  if (replay.recording.has_dates()) align_clocks(replay);
  find_milestones(replay, order_nodes(replay));
  return replay;
}

/// Hosts' clocks differ, but a collective ends on all its ranks at about one instant.
void align_clocks(Replay& replay) {
  const auto end_of = [&](NodeId id) { return replay.node(id).start + replay.node(id).time; };
  std::vector<bool> aligned(replay.ties.size());
  aligned[0] = true;
  for (bool more = true; more;) {
    std::map<std::uint32_t, std::vector<Duration>> offsets;
    for (const Exchange& exchange : replay.exchanges) {
      const auto known =
          std::ranges::find_if(exchange.parts, [&](NodeId id) { return aligned[id.trace]; });
      if (known == exchange.parts.end()) continue;
      const Duration end = replay.ties[known->trace].offset + end_of(*known);
      for (const NodeId id : exchange.parts) {
        if (!aligned[id.trace]) offsets[id.trace].push_back(end - end_of(id));
      }
    }
    for (auto& [trace, found] : offsets) {
      std::ranges::sort(found);
      replay.ties[trace].offset = found[found.size() / 2];
      aligned[trace] = true;
    }
    more = !offsets.empty();
  }

  constexpr double noticeable = 0.03;
  const auto last = std::ranges::max_element(replay.ties, {}, &Replay::Ties::offset);
  Recording& recording = replay.recording;
  if (last->offset <= noticeable * recording.measured.value_or(Duration())) return;
  recording.warnings.push_back(
      {"trace-assumed",
       fmt::format("rank {} began the step {} after rank {}, whose step is timed; the replay keeps "
                   "that lead, and the wait for it counts as communication",
                   recording.ranks[last - replay.ties.begin()].rank, to_text(last->offset),
                   recording.ranks[0].rank)});
}

}  // namespace fabricsim::traces
