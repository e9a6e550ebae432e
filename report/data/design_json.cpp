#include "report/data/design_json.hpp"

#include <nlohmann/json.hpp>

#include "core/version.hpp"
#include "input/value.hpp"
#include "report/data/outputs.hpp"
#include "report/text/design_findings.hpp"
#include "study/results/result_json.hpp"

namespace fabricsim {
namespace {

Json design_run_json(const DesignRun& run) {
  Json json = compared_json(run.result, {});
  for (const auto& [key, value] : run.layout) {
    json["layout_settings"][key] = Json::parse(make_param(key, *setting_value(value)).json);
  }
  return json;
}

/// A run; or with several workloads, the fields that they share and a run for each.
Json timed_design_json(const DesignAnswer& answer, std::optional<std::size_t> design) {
  if (!design) return nullptr;
  const std::vector<DesignRun>& runs = answer.runs.at(*design);
  Json first = design_run_json(runs.front());
  if (runs.size() == 1) return first;
  Json json;
  for (const char* key :
       {"variant", "params", "status", "gpus", "cost_usd", "power_w", "total_cost_usd"}) {
    if (first.contains(key)) json[key] = first[key];
  }
  const DesignStanding& standing = answer.standings[*design];
  json["time_s"] = standing.time_s;
  if (standing.usd_per_million_tokens > 0) {
    json["usd_per_million_tokens"] = standing.usd_per_million_tokens;
  }
  Warnings warnings;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const auto& [name, weight] = answer.space.workloads[index];
    Json own{{"name", name}, {"weight", weight}};
    own.update(design_run_json(runs[index]));
    json["workloads"].push_back(std::move(own));
    add_warnings(warnings, warnings_of(runs[index].result));
  }
  add_warnings_json(warnings, json);
  return json;
}

/// What is infinite, for a design that is cut off, is written as null.
Json stress_test_json(const DesignAnswer& answer, const StressTest& test) {
  Json json{{"stress", stress_names.at(static_cast<std::size_t>(test.stress))}};
  if (test.stress == Stress::seeds) json["seed_step"] = test.seed_step;
  if (!test.skipped.empty()) {
    json["skipped"] = test.skipped;
    return json;
  }
  json["times_s"] = mapped(test.times_s, [](const auto& time_s) { return time_s.value_or(0); });
  json["slowdown"] = test.slowdown;
  json["holds"] = test.holds(answer.stress_margin);
  if (test.bounded.empty()) return json;
  json["bounded"] = test.bounded;
  if (test.holds(answer.stress_margin)) json["holds"] = nullptr;
  return json;
}

Json design_goal_json(const DesignAnswer& answer) {
  const DesignGoal& goal = answer.goal;
  Json json{{"cheapest_tokens", goal.cheapest_tokens},
            {"whole_bill", goal.whole_bill},
            {"robust", answer.robust}};
  if (!goal.cheapest_tokens) json["within"] = goal.within;
  if (goal.budget_usd) json["budget_usd"] = *goal.budget_usd;
  return json;
}

}  // namespace

Json chosen_fabric_json(const DesignAnswer& answer) {
  if (!answer.verdict.choice) return nullptr;
  const Inspection& fabric = answer.space.designs[*answer.verdict.choice].fabric;
  return Json::parse(inspections_json({&fabric, 1}))["fabrics"][0];
}

Json design_json(const DesignAnswer& answer) {
  const DesignVerdict& verdict = answer.verdict;
  const auto timed = [&](auto design) { return timed_design_json(answer, design); };
  const auto finalist = [&](std::size_t design) {
    const Inspection& fabric = answer.space.designs[design].fabric;
    return Json{{"variant", fabric.variant}, {"params", params_json(fabric.params)}};
  };
  const auto coded = [](const auto& each) {
    return Json{{"code", each.code}, {"message", each.message}};
  };
  const auto counted_cause = [&](const Remark& remark) {
    Json json = coded(remark);
    json["designs"] = remark.points;
    return json;
  };
  const auto tested = [&](const StressTest& test) { return stress_test_json(answer, test); };
  Json json{{"version", 1},
            {"program_version", program_version()},
            {"name", answer.space.name},
            {"goal", design_goal_json(answer)},
            {"recommendation", design_headline(answer)},
            {"candidates", answer.space.candidates()},
            {"simulated", answer.simulated},
            {"heuristics", mapped(design_heuristics(answer), coded)},
            {"excluded", mapped(answer.space.excluded, counted_cause)},
            {"assumptions", design_assumptions(answer)},
            {"finalists", mapped(answer.finalists, finalist)},
            {"stress_tests", mapped(answer.stress_tests, tested)},
            {"fabric", chosen_fabric_json(answer)},
            {"choice", timed(verdict.choice)},
            {"fastest", timed(verdict.fastest)},
            {"next_cheaper", timed(verdict.next_cheaper)},
            {"next_dearer", timed(verdict.next_dearer)},
            {"front", mapped(verdict.front, timed)}};
  if (answer.ruled_out.points > 0) json["excluded"].push_back(counted_cause(answer.ruled_out));
  add_warnings_json(design_warnings(answer), json);
  return json;
}

}  // namespace fabricsim
