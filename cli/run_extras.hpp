#pragma once

#include <string>

#include "cli/command.hpp"
#include "cli/measurement_arguments.hpp"
#include "study/run/runner.hpp"

namespace fabricsim {

/// The files that `run` can write beside its results: --report and --trace.
class RunExtras {
 public:
  void declare(Command& command);

  /// Before the study runs. Throws InputError for what could only fail afterwards.
  void prepare(const Study& study, StudyOptions& options) const;
  /// Those of --measured, likewise.
  [[nodiscard]] Measurements read_logs(const Study& study) const;
  /// After it has run.
  void write(const Study& study, Engine engine, const StudyRun& run,
             const Measurements& measured) const;

 private:
  std::string report_;
  std::string trace_;
  MeasurementArguments logs_;
};

}  // namespace fabricsim
