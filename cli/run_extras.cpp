#include "cli/run_extras.hpp"

#include <filesystem>

#include <spdlog/spdlog.h>

#include "cli/scenario_arguments.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/lists.hpp"
#include "core/version.hpp"
#include "fabrics/build.hpp"
#include "input/input_files.hpp"
#include "report/data/trace.hpp"
#include "report/page/page.hpp"
#include "report/text/figures.hpp"
#include "study/check.hpp"

namespace fabricsim {

void check_output_path(const std::string& flag, const std::string& path, const Study& study,
                       const std::string& out_folder) {
  namespace fs = std::filesystem;
  if (path.empty()) return;
  const auto plain = [](const fs::path& folder) {
    return (fs::absolute(folder) / "").lexically_normal().string();
  };
  const fs::path folder = fs::absolute(path).parent_path();
  const bool made_by_run = !out_folder.empty() && plain(out_folder).starts_with(plain(folder));
  std::error_code absent;
  if (fs::is_directory(path, absent)) throw InputError(flag + ": " + path + " is a folder");
  if (!made_by_run && !fs::is_directory(folder, absent)) {
    throw InputError(flag + ": the folder of " + path + " does not exist");
  }
  refuse_to_overwrite(flag, path, {study.file_name()});
}

namespace {

std::string settings_for_one_point(const Study& study) {
  std::string settings;
  const auto add = [&](const std::string& key, const std::string& value) {
    settings += " --set '";
    for (const char letter : printable(fmt::format("{}={}", key, value))) {
      settings += letter == '\'' ? R"('\'')" : std::string(1, letter);
    }
    settings += "'";
  };
  for (const std::string& variant : study.variants()) {
    if (variant != study.variant(0)) add("variants." + variant, "null");
  }
  if (!study.baseline().empty()) add("baseline", "null");
  for (const Param& param : study.params(0)) add(param.key, param.text);
  return settings;
}

Result run_traced(const Scenario& scenario, RunOptions options, const std::string& path) {
  const std::unique_ptr<Fabric> fabric = build_fabric(scenario.fabric);
  TraceRecorder recorder(*fabric, options.observer);
  options.observer = &recorder;
  options.finished = [&](const Fabric& used, const Job& job, const Outcome& outcome) {
    write_file(path, trace_json(recorder, used, job, outcome));
    if (recorder.flows().size() == recorder.flows_seen()) return;
    spdlog::info("the trace shows {} of {}, those of the first ranks; its load counters cover all",
                 grouped(recorder.flows().size()),
                 counted(recorder.flows_seen(), "simulated message"));
  };
  return run_point(scenario, options);
}

std::vector<std::size_t> points_not_run(const Study& study, const std::vector<Result>& results) {
  std::vector<std::size_t> missing;
  for (std::size_t index = 0; index < study.size(); ++index) {
    if (!std::ranges::binary_search(results, index, {}, &Result::index)) missing.push_back(index);
  }
  return missing;
}

}  // namespace

void RunExtras::declare(Command& command) {
  command.option("--report", report_, "Also write the results as one self-contained HTML page");
  command.option("--trace", trace_, "Write the timeline of a single run, as JSON for Perfetto");
  logs_.declare_for_page(command);
}

void RunExtras::prepare(const Study& study, StudyOptions& options) const {
  check_output_path("--report", report_, study, options.folder);
  check_output_path("--trace", trace_, study, options.folder);
  if (trace_.empty() && report_.empty()) return;
  require_a_valid_point(study);  // Finds the files that it names, such as a profiler's trace
  const std::vector<std::string> inputs = inputs_of(study);
  refuse_to_overwrite("--report", report_, inputs);
  refuse_to_overwrite("--trace", trace_, inputs);
  if (trace_.empty()) return;
  if (trace_ == report_) throw InputError("--trace and --report name the same file");
  if (study.size() > 1) {
    throw InputError(
        fmt::format("--trace records one run, and this scenario has {}; choose one, "
                    "as with{}",
                    grouped(study.size()), settings_for_one_point(study)));
  }
  options.run = [path = trace_](const Scenario& scenario, const RunOptions& run_options) {
    return run_traced(scenario, run_options, path);
  };
}

Measurements RunExtras::read_logs(const Study& study) const {
  if (report_.empty() && !logs_.files.empty()) {
    throw InputError("--measured draws logs in a page", "add --report FILE.html");
  }
  refuse_to_overwrite("--report", report_, logs_.files);
  refuse_to_overwrite("--trace", trace_, logs_.files);
  return logs_.read_for_page(study);
}

void RunExtras::write(const Study& study, Engine engine, const StudyRun& run,
                      const Measurements& measured) const {
  if (!trace_.empty() && !run.results.empty()) {
    if (run.results[0].status != Status::ok) {
      spdlog::warn("no trace was written, since the run did not finish");
    } else if (run.progress.reused > 0) {
      // A stored result holds no timeline.
      const Point point = study.point(0);
      run_traced(read_scenario(point.root()), {.engine = engine}, trace_);
    }
  }
  if (report_.empty()) return;
  PageContent content{.studies = {{study, std::string(program_version()), engine, run.results,
                                   points_not_run(study, run.results)}}};
  show_measurements(measured, content.studies);
  write_file(report_, report_page(content));
}

}  // namespace fabricsim
