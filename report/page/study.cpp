#include <cstdlib>
#include <map>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/version.hpp"
#include "report/data/outputs.hpp"
#include "report/page/data.hpp"
#include "report/page/findings.hpp"
#include "report/text/token_bargains.hpp"
#include "study/analysis/study_sketches.hpp"

namespace fabricsim {
namespace {

constexpr std::size_t most_missing_listed = 1'000;
constexpr std::size_t most_timelines = 500;  // Each takes up to 10 kB
constexpr std::size_t most_ops_listed = 100;

void round_numbers(Json& json) {
  if (json.is_number_float()) json = page_number(json.get<double>());
  if (json.is_structured()) std::ranges::for_each(json, round_numbers);
}

Json level_json(const Param& level) {
  return {
      {"text", level.text}, {"label", level_label(level)}, {"number", level.number.value_or(0)}};
}

Json factor_json(const Factor& factor) {
  return {{"key", factor.key},
          {"levels", mapped(factor.levels, level_json)},
          {"numeric", factor.numeric},
          {"setsProblem", factor.sets_problem()},
          {"contested", factor.contested},
          {"seed", factor.is_seed()}};
}

Json race_json(const Grid& grid, const Race& race) {
  Json json = {{"given", race.given},
               {"decided", race.decided},
               {"mixedCosts", race.mixed_costs},
               {"inDoubt", race.in_doubt()},
               {"winners", labels_of(grid, race.winners())},
               {"entrants", Json::array()},
               {"unfinished", Json::array()}};
  for (const Entrant& entrant : race.finished) {
    json["entrants"].push_back({{"name", label_of(grid, entrant.rival)},
                                {"time", page_number(entrant.time.seconds())},
                                {"row", entrant.row.value_or(0)}});
  }
  for (const Entrant& entrant : race.unfinished) {
    Json entry = {{"name", label_of(grid, entrant.rival)},
                  {"ruledOut", entrant.standing == Standing::ruled_out}};
    if (entrant.row) entry["row"] = *entrant.row;
    json["unfinished"].push_back(std::move(entry));
  }
  return json;
}

/// Leaves out those that no run has reached, of which one shard of a study may have very many.
Json races_json(const Grid& grid, const std::vector<Race>& races) {
  Json json = Json::array();
  for (const Race& race : races) {
    const auto has_run = [](const Entrant& entrant) { return entrant.row.has_value(); };
    if (!race.finished.empty() || std::ranges::any_of(race.unfinished, has_run)) {
      json.push_back(race_json(grid, race));
    }
  }
  return json;
}

Json costs_json(const Grid& grid, const FabricChoice& choice) {
  Json json = {{"within", choice.within}, {"problems", Json::array()}};
  if (choice.chosen) json["choice"] = label_of(grid, choice.chosen->fabric);
  for (const CostFront& costs : cost_fronts(grid, choice)) {
    Json problem = race_json(grid, costs.race);
    problem["front"] = costs.front;
    if (costs.chosen) problem["chosen"] = *costs.chosen;
    json["problems"].push_back(std::move(problem));
  }
  return json;
}

Json source_json(const StoredStudy& stored) {
  const Study& study = stored.study;
  Json missing = Json::array();
  for (const std::size_t index : stored.missing) {
    if (missing.size() == most_missing_listed) break;
    missing.push_back(point_label(study.variant(index), study.params(index)));
  }
  return {{"name", study.name()},
          {"text", study.text()},
          {"settings", study.settings()},
          {"baseline", study.baseline()},
          {"programVersion", stored.program_version},
          {"engine", stored.engine.name},
          {"missingCount", stored.missing.size()},
          {"missing", std::move(missing)}};
}

/// Values that many runs share, stored once. Runs hold indices into them.
class SharedValues {
 public:
  void replace_by_index(Json& value) {
    const auto [entry, fresh] = index_of_.emplace(json_text(value, -1), values_.size());
    if (fresh) values_.push_back(value);
    value = entry->second;
  }

  [[nodiscard]] const Json& values() const { return values_; }

 private:
  Json values_ = Json::array();
  std::map<std::string, std::size_t> index_of_;
};

Json measured_json(const MeasuredCurve& curve) {
  const auto sample = [](const auto& of) {
    return std::pair(of.first.count(), of.second.seconds());
  };
  return {{"file", curve.file}, {"rows", curve.rows}, {"samples", mapped(curve.samples, sample)}};
}

Json run_page_data(const Result& result, const AgainstBaseline& compared) {
  Json run = compared_json(result, compared);
  for (const char* unused : {"variant", "params", "bottleneck", "unfitted", "seed", "group_size",
                             "ranks_per_node", "lower_bound_s", "prices_assume"}) {
    run.erase(unused);
  }
  if (compared.other_work) run.erase("speedup");
  if (run.contains("ops") && run["ops"].size() > most_ops_listed) {
    run["opCount"] = run["ops"].size();
    run["ops"].erase(run["ops"].begin() + most_ops_listed, run["ops"].end());
  }
  if (run.contains("flows") && run["flows"].size() > most_ops_listed) run.erase("flows");
  round_numbers(run);
  return run;
}

}  // namespace

double page_number(double number) {
  return std::strtod(fmt::format("{:.6e}", number).c_str(), nullptr);
}

std::string study_page_data(const StoredStudy& stored) {
  const Grid grid(stored.results, &stored.study);
  const auto compared = against_baseline(stored.results, stored.study.baseline());
  const auto fabrics = sketch_fabrics(stored.study, grid);
  const auto schedules = sketch_steps(stored.study, grid);

  // Runs become text one by one, since the tree of a whole sweep could take gigabytes.
  SharedValues matrices;
  SharedValues warnings;
  std::string runs;
  for (std::size_t row = 0; row < stored.results.size(); ++row) {
    Json run = run_page_data(stored.results[row], compared[row]);
    run["at"] = grid.position(row);
    if (const auto& index = fabrics.index_of[row]) run["fabric"] = *index;
    if (const auto& index = schedules.index_of[row]) run["schedule"] = *index;
    if (run.contains("training")) {
      matrices.replace_by_index(run["training"]["traffic_matrix"]);
      if (stored.results.size() > most_timelines) run["training"].erase("timeline");
    }
    if (run.contains("trace") && stored.results.size() > most_timelines) {
      run["trace"]["predicted"].erase("timeline");
      if (run["trace"].contains("recorded")) run["trace"]["recorded"].erase("timeline");
    }
    if (run.contains("warnings")) {
      for (Json& warning : run["warnings"]) warnings.replace_by_index(warning);
    }
    runs += (row == 0 ? "" : ",\n") + json_text(run, -1);
  }

  const std::vector<Race> races = main_races(grid);
  const FabricChoice choice = choose_fabric(grid);
  Sentences caveats = describe_caveats(grid, races);
  if (stored.program_version != program_version()) {
    caveats.push_back("These runs are by fabricsim " + stored.program_version +
                      ", whose results and warnings may differ from this version's. Run the study "
                      "again to check them.");
  }
  for (const auto& [code, message] : stored.measured.warnings) {
    caveats.push_back(fmt::format("Warning {}: {}", code, message));
  }
  Json study = source_json(stored);
  study["logs"] = mapped(stored.measured.curves, measured_json);
  study["pricesAssume"] = price_assumptions(stored.results);
  study["sizeSlack"] = size_slack;
  study["findings"] = {{"speed", describe_speed(grid, races)},
                       {"cost", describe_costs(grid, choice, stored.study.baseline())},
                       {"jobs", describe_jobs(grid)},
                       {"bottleneck", describe_limits(grid, races)},
                       {"gaps", describe_gaps(stored)},
                       {"caveats", caveats}};
  study["factors"] = mapped(grid.factors(), factor_json);
  if (const auto axis = grid.axis()) study["axis"] = *axis;
  study["tieMargin"] = tie_margin;
  study["races"] = races_json(grid, races);
  study["costs"] = costs_json(grid, choice);
  study["fabrics"] = mapped(fabrics.sketches, fabric_page_data);
  study["schedules"] = mapped(schedules.sketches, steps_page_data);
  study["matrices"] = matrices.values();
  study["warnings"] = warnings.values();
  return fmt::format("{{\"study\":{},\n\"runs\":[\n{}]}}", json_text(study, -1), runs);
}

}  // namespace fabricsim
