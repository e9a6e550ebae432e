#include <algorithm>
#include <iostream>
#include <optional>

#include <spdlog/spdlog.h>

#include "cli/commands.hpp"
#include "cli/measurement_arguments.hpp"
#include "cli/scenario_arguments.hpp"
#include "cli/terminal.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "report/page/page.hpp"
#include "validate/case_output.hpp"
#include "validate/ranking.hpp"

namespace fabricsim {
namespace {

struct ValidateArguments {
  ScenarioArguments scenario;
  MeasurementArguments measurements;
  std::string report;
};

/// Whether the table is among the sources of the scenario's profile.
bool was_fitted(const Measurement& table, const Section& root) {
  if (!root["profile"]) return false;
  return std::ranges::any_of(
      root["profile"].document()["sources"].items(),
      [&](const Section& source) { return source["fingerprint"].text("") == fingerprint(table); });
}

/// A profile of the library shows that the cluster's logs come from its own choice of algorithm.
bool uses_named_algorithm(const Testbed& testbed, Warnings& warnings) {
  const Section& root = testbed.root();
  if (!testbed.named_algorithm()) return false;
  if (root["workload"]["algorithm"].layer() == Layer::command_line) return true;
  if (!root["profile"] || !root["profile"].document()["library"]) return true;
  add_warnings(warnings,
               {{"algorithm-ignored",
                 "the profile describes NCCL's own choices, so the logs are compared with auto; to "
                 "compare them with another, pass --set workload.algorithm=" +
                     *testbed.named_algorithm()}});
  return false;
}

std::vector<Case> compare_tables(Testbed& testbed, std::vector<Measurement> tables,
                                 Warnings& general) {
  check_tables(testbed, tables);
  const bool named = uses_named_algorithm(testbed, general);
  if (testbed.root()["workload"]["protocol"]) {
    add_warnings(general,
                 {{"ignored-setting",
                   "workload.protocol: the logs are compared with the library's own choice"}});
  }
  std::vector<Case> cases;
  for (const Measurement& table : tables) {
    cases.push_back(compare(testbed, table, testbed.profile(), named));
    cases.back().used_in_fit = was_fitted(table, testbed.root());
  }
  return cases;
}

/// All that `validate` shows.
struct Validation {
  std::vector<Case> cases;
  Warnings general;
  std::optional<Ranking> ranking;  ///< The cases are then the best hypothesis's
};

Ranking rank_clusters(const Study& study, const std::vector<DistinctPoint>& clusters,
                      const std::vector<Measurement>& tables, Warnings& general) {
  constexpr std::size_t most_clusters = 1'000;
  if (clusters.size() > most_clusters) {
    throw InputError(study.file_name() + ": validate ranks at most " + grouped(most_clusters) +
                         " variants and swept values",
                     "sweep fewer");
  }
  std::vector<Hypothesis> hypotheses;
  for (const auto& [index, params] : clusters) {
    Hypothesis& each = hypotheses.emplace_back(Hypothesis{study.variant(index), params});
    if (ProgressBar::wanted()) spdlog::info("predicting the logs for {}", each.label());
    try {
      Testbed testbed(study.point(index).root());
      each.cases = compare_tables(testbed, tables, general);
    } catch (const Unreachable& error) {
      each.cut_off = error.what();
    }
  }
  return rank_hypotheses(std::move(hypotheses));
}

Validation compare_files(const ValidateArguments& arguments) {
  if (arguments.measurements.files.empty()) {
    throw InputError(
        "give measurement files after the scenario, or no arguments at all for the built-in cases");
  }
  const Study study = arguments.scenario.load();
  const std::vector<DistinctPoint> clusters = distinct_points(study, describes_cluster);
  if (clusters.size() == 1) {
    Testbed testbed(study);
    auto [tables, general] = arguments.measurements.read(testbed.gpus_per_node());
    return {compare_tables(testbed, tables, general), general};
  }
  auto [tables, general] = arguments.measurements.read(gpus_of_node(study));
  const Ranking ranking = rank_clusters(study, clusters, tables, general);
  return {ranking.hypotheses[0].cases, general, ranking};
}

ExitStatus run_validation(const ValidateArguments& arguments) {
  refuse_to_overwrite("--report", arguments.report, arguments.measurements.files);
  refuse_to_overwrite("--report", arguments.report, {arguments.scenario.scenario});
  const bool builtin = arguments.scenario.scenario.empty();
  if (builtin && (arguments.measurements.has_hints() || !arguments.scenario.settings.empty())) {
    throw InputError("--set, --nodes, --gpus-per-node and --collective need a scenario and files");
  }
  const auto [cases, general, ranking] =
      builtin ? Validation{run_builtin_cases()} : compare_files(arguments);
  Warnings with_verdict = general;
  if (ranking) add_warnings(with_verdict, ranking->warnings);
  if (!builtin) arguments.measurements.log_warnings(cases, with_verdict);
  const std::string json = cases_json(cases, with_verdict, ranking ? &*ranking : nullptr);
  if (arguments.measurements.format == "json") {
    std::cout << json;
  } else {
    if (ranking) {
      std::cout << "Predicted for the best hypothesis, "
                << printable(ranking->hypotheses[0].label()) << "\n\n";
    }
    std::cout << points_text(cases) << summary_text(cases) << warning_lines(general);
    if (ranking) std::cout << '\n' << ranking_text(*ranking);
  }
  if (!arguments.report.empty()) {
    write_file(arguments.report, report_page({.validations = {{"validate", json}}}));
  }
  return std::ranges::all_of(cases, &Case::within_bounds) ? ExitStatus::success : ExitStatus::fault;
}

}  // namespace

void add_validate_command(Command& program) {
  Command command = program.subcommand(
      "validate", "Compare predictions with measurements; with no arguments, the built-in cases");
  ValidateArguments& arguments = command.runs(run_validation);
  command.option(
      "SCENARIO", arguments.scenario.scenario,
      "The hardware, with any variants to rank; each log gives its nodes and collective");
  command.option("FILE", arguments.measurements.files, "Measurements, as calibrate reads them");
  arguments.scenario.declare_settings(command);
  arguments.measurements.declare_options(command);
  command.option("--report", arguments.report, "Also write the comparison as an HTML page");
}

}  // namespace fabricsim
