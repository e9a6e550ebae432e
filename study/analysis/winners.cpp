#include "study/analysis/winners.hpp"

#include <map>

namespace fabricsim {
namespace {

using RaceList = std::vector<const Race*>;

std::vector<Wins> reigns_of(const RaceList& races) {
  std::vector<Wins> reigns;
  for (const Race* race : races) {
    std::vector<Rival> winners = race->winners();
    if (reigns.empty() || reigns.back().winners != winners ||
        reigns.back().decided != race->decided) {
      reigns.push_back({std::move(winners), race->decided});
    }
    reigns.back().races.push_back(race);
  }
  return reigns;
}

/// Where `after`, which is ahead in the last of `races`, overtook `before`. Time is nearly linear
/// in size, a wait and then bytes at some rate, so two straight lines cross there.
std::optional<Bytes> crossing(const Grid& grid, std::size_t axis,
                              std::span<const Race* const> races, const Rival& before,
                              const Rival& after) {
  Bytes next_size;
  Duration next_lead;
  for (std::size_t left = races.size(); left > 0; --left) {
    const Race& race = *races[left - 1];
    const Entrant* old_leader = race.find(before);
    const Entrant* new_leader = race.find(after);
    if (old_leader == nullptr || new_leader == nullptr) break;
    const Bytes size(grid.factors()[axis].levels[race.given[axis]].number.value_or(0));
    const Duration lead = new_leader->time - old_leader->time;
    if (lead >= Duration()) return size + (next_size - size) * (lead / (lead - next_lead));
    next_size = size;
    next_lead = lead;
  }
  return std::nullopt;
}

/// A rival keeps the lead through ties, until a race that it does not win.
std::vector<Bytes> crossovers_of(const Grid& grid, std::size_t axis, const RaceList& races) {
  std::vector<Bytes> crossovers;
  std::vector<Rival> leaders;  // The winners of every race from `since` on
  std::size_t since = 0;
  for (std::size_t at = 0; at < races.size(); ++at) {
    const std::vector<Rival> winners = races[at]->winners();
    const auto lost = [&](const Rival& rival) { return std::ranges::count(winners, rival) == 0; };
    if (!std::ranges::all_of(leaders, lost)) {
      std::erase_if(leaders, lost);
      continue;
    }
    if (!leaders.empty() && !winners.empty()) {
      const Rival before = std::ranges::min(
          leaders, {}, [&](const Rival& rival) { return races[at - 1]->find(rival)->time; });
      const Rival& after = races[at]->finished[0].rival;
      const auto reign = std::span(races).subspan(since, at + 1 - since);
      if (const auto size = crossing(grid, axis, reign, before, after)) crossovers.push_back(*size);
    }
    leaders = winners;
    since = at;
  }
  return crossovers;
}

double lead_of(const Race& race) {
  const bool measurable = race.finished.size() > 1 && race.finished[0].time > Duration();
  return measurable ? race.finished[1].time / race.finished[0].time : 1;
}

}  // namespace

Winners find_winners(const Grid& grid, const std::vector<Race>& races) {
  const std::optional<std::size_t> axis = grid.axis();
  Winners found;
  std::map<Position, RaceList> along_axis;
  std::map<std::vector<Rival>, RaceList> won;
  for (const Race& race : races) {
    Position rest = race.given;
    if (axis) rest[*axis] = any_level;
    along_axis[rest].push_back(&race);
    won[race.winners()].push_back(&race);
    if (!race.decided) ++found.undecided;
  }

  for (const auto& [rest, series] : along_axis) {
    found.series.push_back({rest, reigns_of(series)});
    if (axis && grid.factors()[*axis].is_size()) {
      found.series.back().crossovers = crossovers_of(grid, *axis, series);
    }
  }
  for (const auto& [winners, wins] : won) {
    if (!winners.empty()) found.tally.push_back({winners, true, wins});
  }
  std::ranges::stable_sort(found.tally, std::greater(),
                           [](const Wins& wins) { return wins.races.size(); });
  const auto widest = std::ranges::max_element(races, {}, lead_of);
  if (found.undecided == 0 && widest != races.end() && lead_of(*widest) > 1 + tie_margin) {
    found.widest_lead = &*widest;
  }
  return found;
}

}  // namespace fabricsim
