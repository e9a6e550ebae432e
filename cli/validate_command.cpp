#include <algorithm>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/measurement_arguments.hpp"
#include "cli/scenario_arguments.hpp"
#include "core/files.hpp"
#include "report/page/page.hpp"
#include "validate/case_output.hpp"
#include "validate/comparison.hpp"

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
  warnings.push_back(
      {"algorithm-ignored",
       "the profile describes NCCL's own choices, so the logs are compared with auto; to "
       "compare them with another, pass --set workload.algorithm=" +
           *testbed.named_algorithm()});
  return false;
}

std::vector<Case> compare_files(const ValidateArguments& arguments, Warnings& general) {
  if (arguments.measurements.files.empty()) {
    throw InputError(
        "give measurement files after the scenario, or no arguments at all for the "
        "built-in cases");
  }
  Testbed testbed(arguments.scenario.load());
  const Measurements found = arguments.measurements.load(testbed);
  general = found.warnings;
  const bool named = uses_named_algorithm(testbed, general);
  std::vector<Case> cases;
  for (const Measurement& table : found.tables) {
    cases.push_back(compare(testbed, table, testbed.profile(), named));
    cases.back().used_in_fit = was_fitted(table, testbed.root());
  }
  return cases;
}

ExitStatus run_validation(const ValidateArguments& arguments) {
  refuse_to_overwrite("--report", arguments.report, arguments.measurements.files);
  refuse_to_overwrite("--report", arguments.report, {arguments.scenario.scenario});
  const bool builtin = arguments.scenario.scenario.empty();
  if (builtin && (arguments.measurements.has_hints() || !arguments.scenario.settings.empty())) {
    throw InputError("--set, --nodes, --gpus-per-node and --collective need a scenario and files");
  }
  Warnings general;
  const std::vector<Case> cases = builtin ? run_builtin_cases() : compare_files(arguments, general);
  if (!builtin) arguments.measurements.log_warnings(cases, general);
  if (arguments.measurements.format == "json") {
    std::cout << cases_json(cases, general);
  } else {
    std::cout << points_text(cases) << summary_text(cases) << warning_lines(general);
  }
  if (!arguments.report.empty()) {
    write_file(arguments.report,
               report_page({.validations = {{"validate", cases_json(cases, general)}}}));
  }
  return std::ranges::all_of(cases, &Case::within_bounds) ? ExitStatus::success : ExitStatus::fault;
}

}  // namespace

void add_validate_command(Command& program) {
  Command command = program.subcommand(
      "validate", "Compare predictions with measurements; with no arguments, the built-in cases");
  ValidateArguments& arguments = command.runs(run_validation);
  command.option("SCENARIO", arguments.scenario.scenario,
                 "The hardware; each log gives its own nodes, GPUs and collective");
  command.option("FILE", arguments.measurements.files, "Measurements, as calibrate reads them");
  arguments.scenario.declare_settings(command);
  arguments.measurements.declare_options(command);
  command.option("--report", arguments.report, "Also write the comparison as an HTML page");
}

}  // namespace fabricsim
