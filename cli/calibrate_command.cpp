#include <iostream>

#include "cli/commands.hpp"
#include "cli/measurement_arguments.hpp"
#include "cli/scenario_arguments.hpp"
#include "core/files.hpp"
#include "validate/calibration.hpp"
#include "validate/case_output.hpp"
#include "validate/plausibility.hpp"

namespace fabricsim {
namespace {

struct CalibrateArguments {
  ScenarioArguments scenario;
  MeasurementArguments measurements;
  std::string out;
};

ExitStatus run_calibration(const CalibrateArguments& arguments) {
  refuse_to_overwrite("--out", arguments.out, arguments.measurements.files);
  refuse_to_overwrite("--out", arguments.out, {arguments.scenario.scenario});
  // The scenario may already name the profile that is about to be written.
  ScenarioArguments scenario = arguments.scenario;
  scenario.settings.emplace_back("profile=null");
  Testbed testbed(scenario.load());
  const Measurements found = arguments.measurements.load(testbed);
  Calibration calibration = calibrate(testbed, found.tables);
  add_warnings(calibration.warnings, found.warnings);

  std::vector<Case> cases;
  for (const Measurement& table : found.tables) {
    cases.push_back(compare(testbed, table, calibration.profile, !calibration.library_fitted));
    cases.back().used_in_fit = true;
    add_warnings(cases.back().warnings, unexplained_by_fit(cases.back()));
  }
  arguments.measurements.log_warnings(cases, calibration.warnings);
  write_file(arguments.out, profile_text(calibration, cases));
  if (arguments.measurements.format == "json") {
    std::cout << cases_json(cases, calibration.warnings);
  } else {
    std::cout << summary_text(cases) << warning_lines(all_warnings(cases, calibration.warnings))
              << "\nWrote " << printable(arguments.out) << " with " << calibration.fitted.size()
              << " fitted parameters. It lists those that the data could not determine.\n";
  }
  return ExitStatus::success;
}

}  // namespace

void add_calibrate_command(Command& program) {
  Command command = program.subcommand("calibrate", "Fit link parameters to measurements");
  CalibrateArguments& arguments = command.runs(run_calibration);
  arguments.scenario.declare(command);
  command.required("FILE", arguments.measurements.files,
                   "Output of fabricsim probe, nccl-tests, OSU, perftest or a GPU copy benchmark");
  command.required("--out", arguments.out, "The profile to write");
  arguments.measurements.declare_options(command);
}

}  // namespace fabricsim
