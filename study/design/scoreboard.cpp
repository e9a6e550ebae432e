#include "study/design/scoreboard.hpp"

#include <cmath>

#include <fmt/core.h>

#include "study/analysis/grid.hpp"

namespace fabricsim {

double in_whole_cents(double usd) { return std::round(100 * usd) / 100; }

Scoreboard::Scoreboard(const DesignSpace& space, const DesignGoal& goal, Evaluator& evaluator)
    : space_(space),
      evaluator_(evaluator),
      attempts_(space.designs.size(), std::vector<Attempts>(space.workloads.size())),
      simulated_(space.designs.size()),
      first_runs_(space.workloads.size()) {
  for (const Design& design : space.designs) {
    const Inventory& inventory = design.fabric.inventory;
    const double usd = goal.whole_bill ? inventory.bill.total_cost_usd() : inventory.cost_usd;
    standings_.push_back({.cost_usd = in_whole_cents(usd), .yields_to = design.best_routed});
  }
}

void Scoreboard::offer(std::size_t design, std::size_t workload, const KeyValues& layout) {
  Attempts& attempts = attempts_[design][workload];
  // The scenario's own run covers every layout.
  const auto covers = [&](const Attempt& each) {
    return each.layout == layout || (each.layout.empty() && each.result && each.result->timing);
  };
  if (std::ranges::none_of(attempts, covers)) attempts.push_back({layout});
  update(design);
}

void Scoreboard::bound() {
  std::vector<Place> places;
  for (std::size_t design = 0; design < attempts_.size(); ++design) {
    for (std::size_t workload = 0; workload < space_.workloads.size(); ++workload) {
      const Attempts& attempts = attempts_[design][workload];
      for (std::size_t at = 0; at < attempts.size(); ++at) {
        if (!attempts[at].bound && !attempts[at].result) places.push_back({design, workload, at});
      }
    }
  }
  const auto bounds = evaluator_.bound(points_at(places));
  for (std::size_t index = 0; index < places.size(); ++index) {
    const auto [design, workload, at] = places[index];
    Attempt& attempt = attempts_[design][workload][at];
    attempt.bound = bounds[index];
    if (attempt.bound && !attempt.bound->invalid.empty()) {
      attempt.result =
          Result{.status = Status::refused, .message = attempt.bound->invalid, .invalid = true};
    }
    update(design);
  }
}

std::optional<Scoreboard::Place> Scoreboard::next_run(std::size_t design) const {
  std::vector<Place> open;
  for (std::size_t workload = 0; workload < space_.workloads.size(); ++workload) {
    const auto next = leaders(attempts_[design][workload]).next;
    if (next) open.push_back({design, workload, *next});
  }
  if (open.empty()) return std::nullopt;
  // One workload without a bound leaves the whole design without one.
  return std::ranges::min(open, {}, [&](const Place& place) {
    const Attempts& attempts = attempts_[design][place.workload];
    return std::tuple(attempts[place.attempt].work_in_vain, standing_of(attempts).time_s > 0,
                      -space_.workloads[place.workload].weight);
  });
}

void Scoreboard::advance(std::span<const std::size_t> designs, double most_work) {
  std::vector<Place> places;
  for (const std::size_t design : designs) {
    if (const std::optional<Place> next = next_run(design)) places.push_back(*next);
  }
  run(places, most_work);
}

double Scoreboard::work_in_vain(std::size_t design) const {
  const std::optional<Place> next = next_run(design);
  return next ? attempts_[design][next->workload][next->attempt].work_in_vain : 0;
}

void Scoreboard::run_in_full(std::span<const std::size_t> designs,
                             std::span<const std::size_t> workloads) {
  std::vector<Place> places;
  for (const std::size_t design : designs) {
    for (const std::size_t workload : workloads) {
      offer(design, workload, {});
      const Attempts& attempts = attempts_[design][workload];
      const auto own = std::ranges::find(attempts, KeyValues(), &Attempt::layout);
      places.push_back({design, workload, static_cast<std::size_t>(own - attempts.begin())});
    }
  }
  run(places, no_work_limit);
}

void Scoreboard::keep_what_finished() {
  for (std::size_t design = 0; design < attempts_.size(); ++design) {
    for (Attempts& attempts : attempts_[design]) {
      if (!leaders(attempts).fastest) continue;
      std::erase_if(attempts, [](const Attempt& each) { return !each.result; });
    }
    update(design);
  }
}

std::optional<DesignRun> Scoreboard::best(std::size_t design, std::size_t workload) const {
  const Attempts& attempts = attempts_[design][workload];
  const std::optional<std::size_t> fastest = leaders(attempts).fastest;
  if (!fastest) return std::nullopt;
  DesignRun found{attempts[*fastest].layout, attempts[*fastest].result.value_or(Result())};
  found.result.variant = space_.designs[design].fabric.variant;
  found.result.params = space_.designs[design].fabric.params;
  if (const auto& ranking = found.result.layouts; ranking && !ranking->best.empty()) {
    found.layout = {{"workload.training.layout", "null"}};
    for (const auto& [key, value] : ranking->best.front().settings) {
      found.layout.emplace_back("workload.training." + key, value);
    }
  }
  return found;
}

Result Scoreboard::failure(std::size_t design) const {
  for (const Attempts& attempts : attempts_[design]) {
    if (standing_of(attempts).state != standings_[design].state) continue;
    for (const Attempt& attempt : attempts) {
      if (attempt.result && !attempt.result->timing) return *attempt.result;
    }
  }
  return {};
}

std::size_t Scoreboard::simulated() const { return std::ranges::count(simulated_, true); }

Scoreboard::Leaders Scoreboard::leaders(const Attempts& attempts) const {
  Leaders found;
  Duration fastest;
  Duration least;
  for (std::size_t at = 0; at < attempts.size(); ++at) {
    const auto& [layout, bound, result, work_in_vain] = attempts[at];
    if (result && result->timing && (!found.fastest || result->timing->time <= fastest)) {
      found.fastest = at;
      fastest = result->timing->time;
    }
    const Duration hope = bound ? bound->time : Duration();
    if (!result && (!found.next || hope < least)) {
      found.next = at;
      least = hope;
    }
  }
  if (found.fastest && least * (1 + space_.tolerance) >= fastest) found.next.reset();
  return found;
}

DesignStanding Scoreboard::standing_of(const Attempts& attempts) const {
  using State = DesignStanding::State;
  if (attempts.empty()) return {};
  const auto [fastest, next] = leaders(attempts);
  DesignStanding standing{next ? State::bounded : fastest ? State::timed : State::ruled_out};
  bool first = true;
  const auto count = [&](Duration time, double token_usd) {
    standing.time_s = first ? time.seconds() : std::min(standing.time_s, time.seconds());
    double& price = standing.usd_per_million_tokens;
    price = std::exchange(first, false) ? token_usd : std::min(price, token_usd);
  };
  for (std::size_t at = 0; at < attempts.size(); ++at) {
    const auto& [layout, bound, result, work_in_vain] = attempts[at];
    const bool unfinished =
        !next && !fastest && result && !result->invalid && !is_settled(result->status);
    if (unfinished) standing.state = State::unfinished;
    if (at == fastest && result && result->timing) {
      count(result->timing->time, result->timing->usd_per_million_tokens.value_or(0));
    } else if (unfinished || (next && !result)) {
      count(bound ? bound->time : Duration(), bound ? bound->usd_per_million_tokens : 0);
    }
  }
  return standing;
}

std::vector<Point> Scoreboard::points_at(const std::vector<Place>& places) const {
  return mapped(places, [&](const Place& place) {
    const auto [design, workload, at] = place;
    return space_.designs[design].points[workload].with(attempts_[design][workload][at].layout);
  });
}

void Scoreboard::run(const std::vector<Place>& places, double most_work) {
  const auto results = evaluator_.run(points_at(places), most_work);
  for (std::size_t index = 0; index < places.size(); ++index) {
    const auto [design, workload, at] = places[index];
    const auto& [result, least_time] = results[index];
    if (!result) continue;
    Attempt& attempt = attempts_[design][workload][at];
    if (least_time) {
      attempt.work_in_vain = most_work;
      attempt.bound = attempt.bound.value_or(PointBound()).raised_to(*least_time);
    } else {
      attempt.result = result;
    }
    simulated_[design] = true;
    if (result->timing) require_same_work(places[index]);
    update(design);
  }
}

void Scoreboard::require_same_work(const Place& place) {
  std::optional<Place>& earlier = first_runs_[place.workload];
  if (!earlier) earlier = place;
  const auto& one = attempts_[earlier->design][earlier->workload][earlier->attempt].result;
  const auto& other = attempts_[place.design][place.workload][place.attempt].result;
  if (one && other && same_work(*one, *other)) return;
  const auto label = [&](std::size_t design) {
    const Inspection& fabric = space_.designs[design].fabric;
    return point_label(fabric.variant, fabric.params);
  };
  throw InputError(fmt::format("the designs ({}) and ({}) do different work, so neither is faster",
                               label(earlier->design), label(place.design)),
                   "give all the same ranks, size, model and batch; several kinds of work go "
                   "under `workloads`");
}

void Scoreboard::update(std::size_t design) {
  using State = DesignStanding::State;
  const auto parts =
      mapped(attempts_[design], [this](const Attempts& attempts) { return standing_of(attempts); });
  DesignStanding& standing = standings_[design];
  for (const State state :
       {State::timed, State::bounded, State::unfinished, State::waiting, State::ruled_out}) {
    if (std::ranges::count(parts, state, &DesignStanding::state) > 0) standing.state = state;
  }
  standing.time_s = weighted_mean(space_.workloads, mapped(parts, &DesignStanding::time_s));
  standing.usd_per_million_tokens =
      weighted_mean(space_.workloads, mapped(parts, &DesignStanding::usd_per_million_tokens));
}

}  // namespace fabricsim
