#include "study/design/goal.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

namespace fabricsim {
namespace {

/// Times that differ by less are equal.
constexpr double time_rounding = 1e-9;

/// The timed designs and those in `also`, cheapest first. At one price the timed ones lead.
std::vector<std::size_t> by_price(std::span<const DesignStanding> standings,
                                  DesignStanding::State also) {
  std::vector<std::size_t> order;
  for (std::size_t index = 0; index < standings.size(); ++index) {
    const DesignStanding::State state = standings[index].state;
    if (state == DesignStanding::State::timed || state == also) order.push_back(index);
  }
  std::ranges::stable_sort(order, {}, [&](std::size_t index) {
    const DesignStanding& design = standings[index];
    return std::tuple(design.cost_usd, design.state != DesignStanding::State::timed, design.time_s);
  });
  return order;
}

bool is_eligible(const DesignStanding& design, const DesignGoal& goal) {
  return !design.fragile && design.cost_usd <= goal.budget_usd.value_or(design.cost_usd);
}

bool can_set_pace(const DesignStanding& design, const DesignGoal& goal) {
  return !goal.budget_usd || is_eligible(design, goal);
}

bool keeps_pace(const DesignStanding& design, const DesignStanding& pace, const DesignGoal& goal) {
  return design.time_s <= pace.time_s * (1 + goal.within + time_rounding);
}

}  // namespace

bool may_upset(const DesignStanding& bounds, std::span<const DesignStanding> standings,
               const DesignVerdict& verdict, const DesignGoal& goal, double tolerance) {
  const bool eligible = is_eligible(bounds, goal);
  const bool in_margin = !verdict.pace || keeps_pace(bounds, standings[*verdict.pace], goal);
  if (!verdict.choice) return eligible && (goal.cheapest_tokens || in_margin);
  const DesignStanding& choice = standings[*verdict.choice];
  if (goal.cheapest_tokens) {
    const double tie = bounds.cost_usd < choice.cost_usd ? 0 : tolerance;
    return eligible && bounds.usd_per_million_tokens * (1 + tie) < choice.usd_per_million_tokens;
  }
  const double lead = std::max(goal.within, tolerance) + time_rounding;
  return (eligible && in_margin && bounds.cost_usd < choice.cost_usd) ||
         (can_set_pace(bounds, goal) && bounds.time_s * (1 + lead) < choice.time_s);
}

DesignVerdict decide(std::span<const DesignStanding> standings, const DesignGoal& goal,
                     double tolerance) {
  std::vector<std::size_t> timed = by_price(standings, DesignStanding::State::timed);
  std::erase_if(timed, [&](std::size_t design) {
    const DesignStanding& own = standings[design];
    if (!own.yields_to) return false;
    const DesignStanding& other = standings[*own.yields_to];
    return other.state == own.state && !other.fragile &&
           other.time_s <= own.time_s * (1 + tolerance);
  });
  const auto beats = [&](std::size_t design, std::optional<std::size_t> other,
                         double DesignStanding::*figure) {
    return !other || standings[design].*figure * (1 + time_rounding) < standings[*other].*figure;
  };
  DesignVerdict verdict;
  for (const std::size_t design : timed) {
    if (beats(design, verdict.fastest, &DesignStanding::time_s)) {
      verdict.front.push_back(design);
      verdict.fastest = design;
    }
    if (can_set_pace(standings[design], goal) &&
        beats(design, verdict.pace, &DesignStanding::time_s)) {
      verdict.pace = design;
    }
  }
  for (const std::size_t design : timed) {
    if (!is_eligible(standings[design], goal) || !verdict.pace) continue;
    if (goal.cheapest_tokens
            ? beats(design, verdict.choice, &DesignStanding::usd_per_million_tokens)
            : !verdict.choice && keeps_pace(standings[design], standings[*verdict.pace], goal)) {
      verdict.choice = design;
    }
  }
  if (!verdict.choice) return verdict;
  const DesignStanding& choice = standings[*verdict.choice];
  for (const std::size_t design : verdict.front) {
    const DesignStanding& other = standings[design];
    if (other.cost_usd < choice.cost_usd) verdict.next_cheaper = design;
    if (!verdict.next_dearer && other.cost_usd > choice.cost_usd &&
        other.time_s * (1 + tolerance) < choice.time_s) {
      verdict.next_dearer = design;
    }
  }
  return verdict;
}

std::vector<std::size_t> contenders(std::span<const DesignStanding> standings,
                                    DesignStanding::State state, const DesignGoal& goal,
                                    double tolerance) {
  const DesignVerdict verdict = decide(standings, goal, tolerance);
  std::vector<std::size_t> open;
  double front_s = std::numeric_limits<double>::infinity();  // At the price reached so far
  for (const std::size_t index : by_price(standings, state)) {
    const DesignStanding& design = standings[index];
    if (design.state == DesignStanding::State::timed) {
      front_s = std::min(front_s, design.time_s);
    } else if (design.time_s * (1 + tolerance + time_rounding) < front_s ||
               may_upset(design, standings, verdict, goal, tolerance)) {
      open.push_back(index);
    }
  }
  return open;
}

}  // namespace fabricsim
