#include <filesystem>

#include <spdlog/spdlog.h>

#include "cli/commands.hpp"
#include "cli/measurement_arguments.hpp"
#include "core/files.hpp"
#include "report/page/findings.hpp"
#include "report/page/page.hpp"

namespace fabricsim {
namespace {

struct ReportArguments {
  std::vector<std::string> sources;
  std::string out;
  MeasurementArguments logs;
};

ExitStatus write_report(const ReportArguments& arguments) {
  refuse_to_overwrite("--out", arguments.out, arguments.sources);
  refuse_to_overwrite("--out", arguments.out, arguments.logs.files);
  PageContent content;
  std::vector<std::string> folders;
  for (const std::string& source : arguments.sources) {
    std::error_code absent;
    if (std::filesystem::is_directory(source, absent)) {
      folders.push_back(source);
    } else {
      content.validations.push_back({source, read_file(source, 64_MiB)});
    }
  }
  content.studies = load_stored(folders);
  if (!folders.empty()) {
    show_measurements(arguments.logs.read_for_page(content.studies[0].study), content.studies);
  } else if (!arguments.logs.files.empty() || arguments.logs.has_hints()) {
    throw InputError("--measured draws logs over a study", "add a folder that `run --out` wrote");
  }
  write_file(arguments.out, report_page(content));
  for (const StoredStudy& stored : content.studies) {
    if (stored.missing.empty()) continue;
    spdlog::warn("{}: {}", printable(stored.study.name()), missing_points_text(stored));
  }
  return ExitStatus::success;
}

}  // namespace

void add_report_command(Command& program) {
  Command report = program.subcommand("report", "Turn stored results into one HTML page");
  ReportArguments& arguments = report.runs(write_report);
  report.required("DIR", arguments.sources,
                  "Folders that `run --out` wrote, and files of `validate --format json`");
  report.required("--out", arguments.out, "The page to write, FILE.html");
  arguments.logs.declare_for_page(report);
}

}  // namespace fabricsim
