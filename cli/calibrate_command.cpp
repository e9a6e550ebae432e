#include <iostream>
#include <optional>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/measurement_arguments.hpp"
#include "cli/scenario_arguments.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/parse.hpp"
#include "study/results/result_json.hpp"
#include "validate/calibration.hpp"
#include "validate/case_output.hpp"
#include "validate/plausibility.hpp"
#include "validate/step_fit.hpp"

namespace fabricsim {
namespace {

struct CalibrateArguments {
  ScenarioArguments scenario;
  MeasurementArguments measurements;
  std::string out;
  std::string step;
};

/// Fits --step under `fitted`, or else under the scenario's own profile, and writes both.
StepFit calibrate_step(const CalibrateArguments& arguments, const Study& study,
                       const Profile* fitted, std::string text) {
  const Duration measured = parse_duration(arguments.step);
  if (measured <= Duration()) throw InputError("--step must be above zero");
  if (study.size() > 1) {
    throw InputError("--step is of one job, and the scenario has several", "choose one with --set");
  }
  const Section root = study.point(0).root();
  Scenario scenario = read_scenario(root);
  if (fitted != nullptr) {
    scenario.profile = *fitted;
    apply_link_costs(*fitted, scenario.fabric);
  } else if (root["profile"]) {
    text = root["profile"].file()->text;
  }
  StepFit fit = root.locating([&] { return fit_step(scenario, measured); });
  write_file(arguments.out, with_step_fit(text, fit));
  return fit;
}

std::string step_text(const StepFit& fit) {
  return fmt::format(
      "The step took {}, and the GPU's kernels alone predict {}: gpu_efficiency is {:.3f}.\n",
      to_text(fit.measured), to_text(fit.unfitted), fit.gpu_efficiency);
}

std::string with_step_json(Json json, const StepFit& fit) {
  json["step"] = {{"measured_s", fit.measured.seconds()},
                  {"unfitted_s", fit.unfitted.seconds()},
                  {"gpu_efficiency", fit.gpu_efficiency}};
  return json_text(json) + "\n";
}

ExitStatus run_step_alone(const CalibrateArguments& arguments) {
  if (arguments.step.empty()) throw InputError("give measurement files, --step, or both");
  const StepFit fit = calibrate_step(arguments, arguments.scenario.load(), nullptr, "");
  arguments.measurements.log_warnings({}, fit.warnings);
  if (arguments.measurements.format == "json") {
    Json json = {{"version", 1}, {"cases", Json::array()}};
    add_warnings_json(fit.warnings, json);
    std::cout << with_step_json(json, fit);
  } else {
    std::cout << step_text(fit) << warning_lines(fit.warnings) << "\nWrote "
              << printable(arguments.out) << ".\n";
  }
  return ExitStatus::success;
}

ExitStatus run_calibration(const CalibrateArguments& arguments) {
  refuse_to_overwrite("--out", arguments.out, arguments.measurements.files);
  refuse_to_overwrite("--out", arguments.out, {arguments.scenario.scenario});
  if (arguments.measurements.files.empty()) return run_step_alone(arguments);
  // The scenario may already name the profile that is about to be written.
  ScenarioArguments scenario = arguments.scenario;
  scenario.settings.emplace_back("profile=null");
  const Study study = scenario.load();
  Testbed testbed(study);
  refuse_to_overwrite("--out", arguments.out, inputs_of(study));
  const Measurements found = arguments.measurements.load(testbed);
  Calibration calibration = calibrate(testbed, found.tables);
  add_warnings(calibration.warnings, found.warnings);

  std::vector<Case> cases;
  for (const Measurement& table : found.tables) {
    cases.push_back(compare(testbed, table, calibration.profile, !calibration.library_fitted));
    cases.back().used_in_fit = true;
    add_warnings(cases.back().warnings, unexplained_by_fit(cases.back()));
  }
  const std::string text = profile_text(calibration, cases);
  std::optional<StepFit> step;
  if (arguments.step.empty()) {
    write_file(arguments.out, text);
  } else {
    step = calibrate_step(arguments, study, &calibration.profile, text);
    add_warnings(calibration.warnings, step->warnings);
  }
  arguments.measurements.log_warnings(cases, calibration.warnings);
  if (arguments.measurements.format == "json") {
    const std::string json = cases_json(cases, calibration.warnings);
    std::cout << (step ? with_step_json(Json::parse(json), *step) : json);
  } else {
    std::cout << summary_text(cases) << (step ? step_text(*step) : "")
              << warning_lines(all_warnings(cases, calibration.warnings)) << "\nWrote "
              << printable(arguments.out) << " with " << calibration.fitted.size()
              << " fitted parameters. It lists those that the data could not determine.\n";
  }
  return ExitStatus::success;
}

}  // namespace

void add_calibrate_command(Command& program) {
  Command command = program.subcommand("calibrate", "Fit link parameters to measurements");
  CalibrateArguments& arguments = command.runs(run_calibration);
  arguments.scenario.declare(command);
  command.option("FILE", arguments.measurements.files,
                 "Output of fabricsim probe, nccl-tests, OSU, perftest or a GPU copy benchmark");
  command.required("--out", arguments.out, "The profile to write");
  command.option(
      "--step", arguments.step,
      "The measured time of the scenario's training step, to fit the GPU's efficiency to");
  arguments.measurements.declare_options(command);
}

}  // namespace fabricsim
