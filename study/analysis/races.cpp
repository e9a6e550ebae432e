#include "study/analysis/races.hpp"

#include <map>
#include <set>
#include <tuple>

namespace fabricsim {
namespace {

Standing standing_of_status(Status status) {
  if (status == Status::ok) return Standing::finished;
  return status == Status::unreachable ? Standing::ruled_out : Standing::unknown;
}

/// The median of the seeds that happened to finish would flatter a design that others cut off.
Entrant median_entrant(std::vector<Entrant> seeds) {
  for (const Standing standing : {Standing::ruled_out, Standing::unknown}) {
    const auto found = std::ranges::find(seeds, standing, &Entrant::standing);
    if (found != seeds.end()) return *found;
  }
  std::ranges::stable_sort(seeds, {}, &Entrant::time);
  Entrant middle = seeds[(seeds.size() - 1) / 2];
  middle.time = (middle.time + seeds[seeds.size() / 2].time) / 2;
  return middle;
}

/// An unknown time may be the least.
Entrant best_entrant(const std::vector<Entrant>& tunings) {
  return std::ranges::min(tunings, {}, [](const Entrant& entrant) {
    return std::tuple(entrant.standing != Standing::unknown, entrant.standing, entrant.time);
  });
}

class RaceBuilder {
 public:
  RaceBuilder(const Grid& grid, FactorFilter given) : grid_(grid), given_(std::move(given)) {}

  void enter(const Position& point, Entrant entrant) {
    const Position tuning = grid_.only(point, [](const Factor& of) { return !of.is_seed(); });
    if (entrant.standing == Standing::finished) {
      costs_[grid_.only(point, given_)].insert(costs_of(run_of(grid_, entrant)));
    }
    std::vector<Entrant>& seeds = entries_[grid_.only(point, given_)][entrant.rival][tuning];
    seeds.push_back(std::move(entrant));
  }

  [[nodiscard]] std::vector<Race> races() const {
    std::vector<Race> races;
    for (const auto& [given, rivals] : entries_) {
      Race race{given};
      race.mixed_costs = costs_.contains(given) && costs_.at(given).size() > 1;
      race.decided = !race.mixed_costs;
      for (const auto& [rival, tunings] : rivals) {
        Entrant best = best_entrant(
            mapped(tunings, [](const auto& tuning) { return median_entrant(tuning.second); }));
        if (best.row) best.time_range = range_around(best.time, run_of(grid_, best));
        (best.standing == Standing::finished ? race.finished : race.unfinished).push_back(best);
        if (best.standing == Standing::unknown) race.decided = false;
      }
      std::ranges::stable_sort(race.finished, {}, &Entrant::time);
      for (const Entrant& entrant : race.finished) {
        race.decided &= same_work(run_of(grid_, entrant), run_of(grid_, race.finished[0]));
      }
      races.push_back(std::move(race));
    }
    return races;
  }

 private:
  const Grid& grid_;
  FactorFilter given_;
  /// By problem, rival and tuning: an entrant for each seed.
  std::map<Position, std::map<Rival, std::map<Position, std::vector<Entrant>>>> entries_;
  std::map<Position, std::set<CostModel>> costs_;  ///< By problem, of the finished runs
};

std::vector<Race> algorithm_races(const Grid& grid, const FactorFilter& given) {
  const auto tried_one = [](const Result& result) { return result.candidates.empty(); };
  if (std::ranges::all_of(grid.results(), tried_one)) return {};
  RaceBuilder builder(grid, given);
  for (std::size_t row = 0; row < grid.results().size(); ++row) {
    const Result& result = grid.results()[row];
    for (const auto& [algorithm, protocol, status, time, inter_node] : result.candidates) {
      builder.enter(grid.position(row), {{{}, with_inter_node(algorithm, inter_node), protocol},
                                         standing_of_status(status),
                                         time,
                                         row});
    }
    if (tried_one(result) && standing_of(result) == Standing::unknown) {
      builder.enter(grid.position(row), {{}, Standing::unknown, Duration(), row});
    }
  }
  for (const Position& point : grid.missing()) builder.enter(point, {{}, Standing::unknown});
  return builder.races();
}

}  // namespace

Standing standing_of(const Result& result) {
  if (result.invalid ||
      std::ranges::count(result.warnings, out_of_memory_warning, &Warning::code) > 0)
    return Standing::ruled_out;
  return result.is_final() ? standing_of_status(result.status) : Standing::unknown;
}

std::vector<Rival> Race::winners() const {
  std::vector<Rival> rivals;
  for (const Entrant& entrant : finished) {
    if (decided && entrant.time <= finished[0].time * (1 + tie_margin)) {
      rivals.push_back(entrant.rival);
    }
  }
  std::sort(rivals.begin(), rivals.end());
  return rivals;
}

bool Race::in_doubt() const {
  const std::size_t won = winners().size();
  const auto is_near = [&](const Entrant& loser) { return within_doubt(finished[0], loser); };
  return won > 0 && std::ranges::any_of(std::span(finished).subspan(won), is_near);
}

const Entrant* Race::find(const Rival& rival) const {
  const auto found = std::ranges::find(finished, rival, &Entrant::rival);
  return found == finished.end() ? nullptr : &*found;
}

std::vector<Race> hold_races(const Grid& grid, const FactorFilter& given,
                             const FactorFilter& rival) {
  RaceBuilder builder(grid, given);
  for (std::size_t row = 0; row < grid.results().size(); ++row) {
    const Result& result = grid.results()[row];
    builder.enter(grid.position(row), {{grid.only(grid.position(row), rival)},
                                       standing_of(result),
                                       result.timing ? result.timing->time : Duration(),
                                       row});
  }
  for (const Position& point : grid.missing()) {
    builder.enter(point, {{grid.only(point, rival)}, Standing::unknown});
  }
  return builder.races();
}

std::vector<Race> main_races(const Grid& grid) {
  const auto given = [](const Factor& factor) { return !factor.contested && !factor.is_seed(); };
  if (std::ranges::none_of(grid.factors(), &Factor::contested)) return algorithm_races(grid, given);
  return hold_races(grid, given, &Factor::contested);
}

const Result& run_of(const Grid& grid, const Entrant& entrant) {
  return grid.results()[entrant.row.value_or(0)];
}

}  // namespace fabricsim
