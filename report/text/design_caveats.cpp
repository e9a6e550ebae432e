#include <fmt/core.h>

#include "core/format.hpp"
#include "report/text/design_findings.hpp"
#include "report/text/figures.hpp"
#include "study/analysis/baseline.hpp"
#include "study/analysis/comparison.hpp"

namespace fabricsim {
namespace {

double slowdown_against(const DesignAnswer& answer, std::size_t design, std::size_t other) {
  const double other_s = answer.standings[other].time_s;
  return other_s > 0 ? answer.standings[design].time_s / other_s - 1 : 0;
}

void add_stress_warnings(const DesignAnswer& answer, Warnings& warnings) {
  std::vector<std::string> failures;
  std::vector<std::string> too_long;
  for (const StressTest& test : answer.stress_tests) {
    if (!test.holds(answer.stress_margin)) {
      failures.push_back(lag_text(test.slowdown) + " with " + stress_name(test) +
                         (test.bounded.empty() ? "" : ", going by lower bounds"));
    } else if (!test.bounded.empty()) {
      too_long.push_back(stress_name(test));
    }
    if (answer.robust && !test.skipped.empty()) {
      warnings.push_back({"untested", "the choice was not tried with " + stress_name(test)});
    }
  }
  if (!too_long.empty()) {
    warnings.push_back({"untested", "the runs with " + listed(too_long) +
                                        " were too long, and their lower bounds show no failure; "
                                        "naming them in --stress runs them all the same"});
  }
  if (failures.empty()) return;
  warnings.push_back({"fragile", "against the best of the finalists, the choice is " +
                                     listed(failures) + "; --robust finds one that holds"});
}

/// The mean may keep a margin that one workload does not.
void add_uneven_warnings(const DesignAnswer& answer, std::size_t choice, Warnings& warnings) {
  if (answer.goal.cheapest_tokens || answer.goal.within == 0) return;
  const std::vector<DesignRun>& paced = answer.runs.at(answer.verdict.pace.value_or(choice));
  for (std::size_t index = 0; index < paced.size(); ++index) {
    const auto& own = answer.runs.at(choice)[index].result.timing;
    const auto& best = paced[index].result.timing;
    if (!own || !best || own->time <= best->time * (1 + answer.goal.within + 1e-9)) continue;
    warnings.push_back(
        {"uneven", fmt::format("{} alone is {} than on the fastest design",
                               answer.space.workloads[index].name,
                               percent_text(own->time / best->time - 1) + " slower")});
  }
}

void add_comparison_warnings(const DesignAnswer& answer, Warnings& warnings) {
  for (std::size_t index = 0; index < answer.space.workloads.size(); ++index) {
    const auto results =
        mapped(answer.runs, [&](const auto& of) { return of.second[index].result; });
    if (!has_mixed_costs(results)) continue;
    add_warnings(warnings, {{"other-costs",
                             "some designs pay the library's costs and others do not, which "
                             "favours those; set model.costs"}});
  }
  if (answer.goal.whole_bill || answer.goal.cheapest_tokens)
    add_warnings(warnings, answer.space.gpu_prices);
  const auto gpus = [](const Design& design) { return design.fabric.inventory.gpus; };
  const auto [least, most] = std::ranges::minmax(mapped(answer.space.designs, gpus));
  if (least != most && !answer.goal.whole_bill) {
    warnings.push_back({"network-cost",
                        "the designs differ in their GPUs, but costs are the network's alone; "
                        "--whole-bill counts all"});
  }
}

std::string margin_sentence(const DesignAnswer& answer, std::size_t choice) {
  const DesignVerdict& verdict = answer.verdict;
  const auto budget = answer.goal.budget_usd;
  const double cost = answer.standings[choice].cost_usd;
  if (budget && cost > 0) {
    return fmt::format("The budget: it holds until prices rise by {}.",
                       percent_text(*budget / cost - 1));
  }
  if (answer.goal.cheapest_tokens || answer.robust || !verdict.pace) return "";
  const auto needed = [&](std::size_t design) {
    return fmt::format("{:.2f}%", 100 * slowdown_against(answer, design, *verdict.pace));
  };
  return fmt::format(
      "The margin: the choice needs {}{}.", needed(choice),
      verdict.next_cheaper ? ", and the next cheaper design " + needed(*verdict.next_cheaper) : "");
}

std::string swing_sentence(const DesignAnswer& answer, const PriceSwing& swing) {
  const std::string start =
      fmt::format("Prices: with {} at {:.2g} times the price, ",
                  swing.kind == BillItem::Kind::gpus ? "GPUs" : "transceivers", swing.factor);
  if (!swing.choice) return start + "no design would do.";
  return fmt::format("{}the choice {} be {}.", start,
                     answer.runs.contains(*swing.choice) ? "would" : "might",
                     design_name(answer, *swing.choice));
}

std::string routing_sentence(const DesignAnswer& answer, std::size_t choice) {
  std::vector<std::string> lags;
  std::vector<std::string> unknown;
  for (const std::size_t other : answer.other_routings) {
    const std::string name(name_of(answer.space.designs[other].routing));
    const double slowdown = slowdown_against(answer, other, choice);
    const bool timed = answer.runs.contains(other);
    if (timed || slowdown > answer.space.tolerance) {
      lags.push_back(
          fmt::format("{}{} under {}", timed ? "" : "at least ", lag_text(slowdown), name));
    } else {
      unknown.push_back(name);
    }
  }
  if (answer.other_routings.empty()) return "";
  return fmt::format("Routing, which is not priced: the choice uses {}{}.{}",
                     name_of(answer.space.designs[choice].routing),
                     lags.empty() ? "" : ", and is " + listed(lags),
                     unknown.empty() ? ""
                                     : " Its runs under " + listed(unknown) +
                                           " were too long to finish, and it may be slower there.");
}

}  // namespace

Warnings design_warnings(const DesignAnswer& answer) {
  Warnings warnings;
  if (answer.stopped) {
    warnings.push_back({"stopped", "the search was stopped, so a better design may be left"});
  }
  if (answer.is_shard) {
    warnings.push_back({"shard",
                        "this is one shard's part of the designs; for the answer, run the command "
                        "without --shard on the same --out"});
  }
  if (const Remark& remark = answer.unfinished; remark.points > 0) {
    warnings.push_back(
        {"unfinished", fmt::format("{} that may be better did not finish; the first "
                                   "({}): {}",
                                   counted(remark.points, "design"),
                                   design_name(answer, remark.first), remark.message)});
  }
  if (!answer.too_long.empty() && !answer.stopped) {
    warnings.push_back(
        {"unfinished", fmt::format("{} that may be better took too long to simulate, the first "
                                   "being {}; --exhaustive runs all",
                                   counted(answer.too_long.size(), "design"),
                                   design_name(answer, answer.too_long[0]))});
  }
  const auto choice = answer.verdict.choice;
  if (!choice) return warnings;
  add_stress_warnings(answer, warnings);
  add_uneven_warnings(answer, *choice, warnings);
  add_comparison_warnings(answer, warnings);
  const std::vector<DesignRun>& runs = answer.runs.at(*choice);
  for (std::size_t index = 0; index < runs.size(); ++index) {
    for (Warning warning : warnings_of(runs[index].result)) {
      const auto has_it = [&](const DesignRun& run) {
        return std::ranges::count(warnings_of(run.result), warning) > 0;
      };
      if (!std::ranges::all_of(runs, has_it)) {
        warning.message = answer.space.workloads[index].name + ": " + warning.message;
      }
      add_warnings(warnings, {warning});
    }
  }
  return warnings;
}

std::vector<std::string> design_assumptions(const DesignAnswer& answer) {
  if (!answer.verdict.choice || answer.stopped || answer.is_shard) return {};
  const std::size_t choice = *answer.verdict.choice;
  std::vector<std::string> sentences{margin_sentence(answer, choice)};
  for (const PriceSwing& swing : answer.price_swings) {
    sentences.push_back(swing_sentence(answer, swing));
  }
  if (answer.price_swings.empty()) {
    sentences.emplace_back(
        "Prices: the choice stands with transceivers at a third or three times the price, and with "
        "GPUs at half or twice.");
  }
  sentences.push_back(routing_sentence(answer, choice));
  const bool ideal = std::ranges::any_of(answer.runs.at(choice), [](const DesignRun& run) {
    return run.result.subject && run.result.subject->costs == CostModel::ideal;
  });
  if (ideal) {
    sentences.emplace_back(
        "Software: collectives cost only their links' time. A profile adds the library's costs.");
  }
  sentences.emplace_back(
      answer.space.workloads.size() > 1
          ? "The work: the cluster runs only these workloads, one at a time. A design's time is "
            "their weighted geometric mean."
          : "The work: the cluster runs nothing else.");
  std::erase(sentences, "");
  return sentences;
}

Warnings design_heuristics(const DesignAnswer& answer) {
  Warnings heuristics;
  if (answer.layout_searches > 0) {
    heuristics.push_back({"borrowed-layouts",
                          fmt::format("layouts were searched on {}, and the others took the best "
                                      "of their winners; --exhaustive searches each",
                                      counted(answer.layout_searches, "design"))});
  }
  if (answer.untried_routings > 0) {
    heuristics.push_back(
        {"untried-routings",
         fmt::format("other wirings than the choice's had only the routing that spreads load "
                     "best, which leaves out {}; --exhaustive tries all",
                     counted(answer.untried_routings, "design"))});
  }
  const std::vector<std::size_t> not_run = contenders(
      answer.standings, DesignStanding::State::bounded, answer.goal, answer.space.tolerance);
  if (!answer.stopped && !not_run.empty()) {
    heuristics.push_back(
        {"short-front", fmt::format("the front may lack up to {} that were not run to the end; "
                                    "--exhaustive completes it",
                                    counted(not_run.size(), "design"))});
  }
  if (answer.robust) {
    heuristics.push_back({"stress-rivals",
                          "under stress the margin counts from the best of the finalists, and not "
                          "of all designs"});
  }
  return heuristics;
}

}  // namespace fabricsim
