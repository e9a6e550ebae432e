#include "report/text/design_findings.hpp"

#include <cmath>

#include <fmt/core.h>

#include "core/format.hpp"
#include "report/text/figures.hpp"

namespace fabricsim {
namespace {

std::string design_param_text(const Param& param) {
  const std::string& text = param.text;
  std::string_view key = param.key;
  if (key == "fabric.type" || key == "fabric.routing" || key == "fabric.link.bandwidth")
    return text;
  if (key == "fabric.tiers") return text + (text == "1" ? " tier" : " tiers");
  if (key == "fabric.planes") return text + (text == "1" ? " plane" : " planes");
  if (key == "fabric.oversubscription") {
    if (param.number) return fmt::format("{:g}:1", *param.number);
    if (text.starts_with("[1, ")) return text.substr(4, text.size() - 5) + ":1 at the spines";
  }
  for (const std::string_view section : {"fabric.", "workload.", "training."}) {
    if (key.starts_with(section)) key.remove_prefix(section.size());
  }
  return fmt::format("{} {}", key, text);
}

bool all_train(const std::vector<DesignRun>& runs) {
  return std::ranges::all_of(
      runs, [](const DesignRun& run) { return run.result.timing && run.result.timing->training; });
}

std::string weighted_time_text(const DesignAnswer& answer, std::size_t design) {
  const bool approximate = std::ranges::any_of(answer.runs.at(design), [](const DesignRun& run) {
    return run.result.timing && run.result.timing->approximate;
  });
  return (approximate ? "~" : "") + to_text(Duration(answer.standings[design].time_s));
}

double time_lag(double time_s, double other_s) { return other_s > 0 ? time_s / other_s - 1 : 0; }

std::string goal_text(const DesignAnswer& answer) {
  const DesignGoal& goal = answer.goal;
  const std::string budget = goal.budget_usd ? " for at most " + cost_text(*goal.budget_usd) : "";
  const std::string held = answer.robust ? " that holds under stress" : "";
  if (goal.cheapest_tokens) return "design with the cheapest tokens" + budget + held;
  if (goal.within == 0)
    return (goal.budget_usd ? "fastest design" + budget : "fastest design") + held;
  return fmt::format("cheapest design within {:g}% of the fastest{}{}", 100 * goal.within, budget,
                     held);
}

std::string layout_text(const DesignRun& run) {
  return joined(run.layout, ", ", [](const auto& setting) {
    const auto& [key, value] = setting;
    return value == "null" ? "" : key.substr(key.rfind('.') + 1) + " " + value;
  });
}

DesignTopic workloads_topic(const DesignAnswer& answer, std::size_t choice) {
  DesignTopic topic{"workloads", "The work on it"};
  const std::vector<DesignRun>& runs = answer.runs.at(choice);
  const std::vector<DesignRun>& fastest = answer.runs.at(answer.verdict.fastest.value_or(choice));
  topic.headings = {"workload", "weight", "time", "on the fastest", "$/M tokens"};
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const auto& [name, weight] = answer.space.workloads[index];
    const RunTiming timing = runs[index].result.timing.value_or(RunTiming());
    const auto price = timing.usd_per_million_tokens;
    if (runs.size() > 1) {
      topic.rows.push_back({printable(name), percent_text(weight), time_text(timing),
                            time_text(fastest[index].result.timing.value_or(RunTiming())),
                            price ? token_price_text(*price) : ""});
    }
    if (runs[index].layout.empty()) continue;
    topic.sentences.push_back(fmt::format(
        "Layout{}: {}.", name.empty() ? "" : " of " + printable(name), layout_text(runs[index])));
  }
  return topic;
}

DesignTopic front_topic(const DesignAnswer& answer) {
  const DesignVerdict& verdict = answer.verdict;
  DesignTopic topic{"front", "The front of cost against time"};
  if (!verdict.fastest) return topic;
  topic.headings = {"design", "cost", "time", "over fastest", "$/M tokens", ""};
  std::vector<std::size_t> shown = verdict.front;
  if (verdict.choice && std::ranges::count(shown, verdict.choice) == 0) {
    shown.push_back(*verdict.choice);
    std::ranges::stable_sort(shown, {}, [&](auto each) { return answer.standings[each].cost_usd; });
  }
  for (const std::size_t design : shown) {
    const DesignStanding& own = answer.standings[design];
    const std::array marks{design == verdict.choice ? "choice" : "",
                           design == verdict.fastest ? "fastest" : "",
                           own.fragile ? "fragile" : ""};
    topic.rows.push_back(
        {design_name(answer, design), cost_text(own.cost_usd), weighted_time_text(answer, design),
         percent_text(time_lag(own.time_s, answer.standings[*verdict.fastest].time_s)),
         all_train(answer.runs.at(design)) ? token_price_text(own.usd_per_million_tokens) : "",
         joined(marks, ", ")});
  }
  return topic;
}

DesignTopic neighbours_topic(const DesignAnswer& answer, std::size_t choice) {
  const auto sentence = [&](const char* which, std::size_t design) {
    return fmt::format("The next {} design is {}: it costs {}{}.", which,
                       design_name(answer, design), against_text(answer, design, choice),
                       answer.standings[design].fragile ? ", but fails a stress test" : "");
  };
  const auto cheaper = answer.verdict.next_cheaper;
  const auto dearer = answer.verdict.next_dearer;
  return {"neighbours",
          "Cheaper and dearer",
          {cheaper ? sentence("cheaper", *cheaper) : "No cheaper design comes close.",
           dearer ? sentence("dearer", *dearer)
                  : fmt::format("No dearer design is faster by over {:g}%.",
                                100 * answer.space.tolerance)}};
}

DesignTopic stress_topic(const DesignAnswer& answer) {
  DesignTopic topic{"stress", "Under stress"};
  if (answer.stress_tests.empty()) return topic;
  topic.headings = {"condition", "choice"};
  for (const std::size_t design : std::span(answer.finalists).subspan(1)) {
    const char* const role = design != answer.verdict.pace ? "richest" : "fastest";
    topic.headings.emplace_back(role);
    topic.sentences.push_back(
        fmt::format("The {}{} design is {}, at {}.", role,
                    design == answer.verdict.pace && answer.goal.budget_usd ? " affordable" : "",
                    design_name(answer, design), cost_text(answer.standings[design].cost_usd)));
  }
  topic.headings.emplace_back("the choice is");
  for (const StressTest& test : answer.stress_tests) {
    std::vector<std::string> row{stress_name(test)};
    if (!test.skipped.empty()) {
      topic.sentences.push_back(
          fmt::format("Not tried with {}: {}.", row[0], printable(test.skipped)));
      continue;
    }
    if (test.stress == Stress::links_down &&
        answer.space.designs[answer.finalists[0]].fabric.diameter == 1)
      topic.sentences.emplace_back("The choice has no links between switches, so it loses none.");
    for (const std::optional<double>& time_s : test.times_s) {
      const char* const over = std::ranges::count(test.bounded, row.size() - 1) > 0 ? "over " : "";
      row.push_back(std::isinf(time_s.value_or(0)) ? "cut off"
                                                   : over + to_text(Duration(time_s.value_or(0))));
    }
    if (!test.holds(answer.stress_margin)) {
      row.push_back(lag_text(test.slowdown) +
                    (test.bounded.empty() ? ": fails" : " by these: fails"));
    } else {
      row.push_back(test.bounded.empty() ? lag_text(test.slowdown) : "not known");
    }
    topic.rows.push_back(std::move(row));
  }
  return topic;
}

DesignTopic search_topic(const DesignAnswer& answer) {
  const DesignSpace& space = answer.space;
  DesignTopic topic{"search", "The search"};
  topic.sentences.push_back(fmt::format("It simulated {} of {} {}.", grouped(answer.simulated),
                                        space.built_in ? "the built-in space's" : "the scenario's",
                                        counted(space.candidates(), "design")));
  if (!space.fixed_keys.empty()) {
    topic.sentences.push_back("The scenario fixes the fabric's " + listed(space.fixed_keys) + ".");
  }
  std::vector<Remark> excluded = space.excluded;
  if (answer.ruled_out.points > 0) excluded.push_back(answer.ruled_out);
  for (const Remark& remark : excluded) {
    topic.sentences.push_back(fmt::format("{} left out as {}; the first: {}.",
                                          counted(remark.points, "design"), remark.code,
                                          printable(remark.message)));
  }
  const Warnings heuristics = design_heuristics(answer);
  for (const Warning& each : heuristics)
    topic.sentences.push_back("Heuristic: " + each.message + ".");
  if (heuristics.empty() && !answer.stopped && !answer.is_shard && answer.unfinished.points == 0 &&
      answer.simulated < space.designs.size()) {
    topic.sentences.emplace_back("Prices and proved bounds on time rule out the rest.");
  }
  return topic;
}

}  // namespace

std::string design_name(const DesignAnswer& answer, std::size_t design) {
  const Inspection& fabric = answer.space.designs[design].fabric;
  const Params params =
      answer.space.built_in ? without_key(fabric.params, "node.nics.bandwidth") : fabric.params;
  const std::string name =
      joined(std::array{fabric.variant, joined(params, ", ", design_param_text)}, ", ");
  return name.empty() ? std::string(fabric.inventory.type) : printable(name);
}

std::string lag_text(double slowdown) {
  if (std::isinf(slowdown)) return "cut off";
  if (slowdown >= 1) return fmt::format("{:.2f} times as slow", 1 + slowdown);
  if (std::abs(slowdown) < 1e-9) return "as fast";
  const std::string share = percent_text(std::abs(slowdown));
  return (share == "0%" ? "under 0.1%" : share) + (slowdown > 0 ? " slower" : " faster");
}

std::string against_text(const DesignAnswer& answer, std::size_t design, std::size_t other) {
  const DesignStanding& own = answer.standings[design];
  const DesignStanding& theirs = answer.standings[other];
  const double extra = own.cost_usd - theirs.cost_usd;
  const std::string share =
      theirs.cost_usd > 0 ? " (" + percent_text(std::abs(extra) / theirs.cost_usd) + ")" : "";
  const std::string cost =
      extra == 0 ? "the same"
                 : cost_text(std::abs(extra)) + share + (extra > 0 ? " more" : " less");
  return cost + " and is " + lag_text(time_lag(own.time_s, theirs.time_s));
}

std::string stress_name(const StressTest& test) {
  if (test.stress == Stress::seeds) return fmt::format("the seed plus {}", test.seed_step);
  if (test.stress == Stress::scattered) return "scattered placement";
  return test.stress == Stress::links_down ? "1% of links down" : "the packet engine";
}

std::string design_headline(const DesignAnswer& answer) {
  const DesignVerdict& verdict = answer.verdict;
  if (!verdict.choice) return "The search found no " + goal_text(answer) + ".";
  const std::size_t choice = *verdict.choice;
  const DesignStanding& own = answer.standings[choice];
  const std::vector<DesignRun>& runs = answer.runs.at(choice);
  std::string text = fmt::format("{} {} is {}. {} costs {}, and {} takes {}",
                                 answer.stopped    ? "So far, the"
                                 : answer.is_shard ? "In this shard, the"
                                                   : "The",
                                 goal_text(answer), design_name(answer, choice),
                                 answer.goal.whole_bill ? "The whole cluster" : "Its network",
                                 cost_text(own.cost_usd),
                                 runs.size() > 1   ? "the weighted work"
                                 : all_train(runs) ? "a step"
                                                   : "the work",
                                 weighted_time_text(answer, choice));
  if (all_train(runs)) {
    text += fmt::format(" at {} a million tokens", token_price_text(own.usd_per_million_tokens));
  }
  // A far dearer design may be the fastest by a hair.
  const double tie_s =
      answer.standings[verdict.fastest.value_or(choice)].time_s * (1 + answer.space.tolerance);
  const auto fast = std::ranges::find_if(
      verdict.front, [&](std::size_t design) { return answer.standings[design].time_s <= tie_s; });
  if (own.time_s > tie_s && fast != verdict.front.end()) {
    text += fmt::format(
        "; the {} costs {}",
        *fast == verdict.fastest ? "fastest design" : "cheapest that ties with the fastest",
        against_text(answer, *fast, choice));
  }
  return text + ".";
}

std::vector<DesignTopic> design_topics(const DesignAnswer& answer) {
  std::vector<DesignTopic> topics{front_topic(answer)};
  const auto choice = answer.verdict.choice;
  if (choice) topics.insert(topics.begin(), workloads_topic(answer, *choice));
  if (choice && !answer.stopped && !answer.is_shard) {
    topics.push_back(neighbours_topic(answer, *choice));
    topics.push_back(stress_topic(answer));
    topics.push_back({"assumptions", "What the answer turns on", design_assumptions(answer)});
  }
  topics.push_back(search_topic(answer));
  std::erase_if(topics,
                [](const auto& each) { return each.sentences.empty() && each.rows.empty(); });
  return topics;
}

}  // namespace fabricsim
