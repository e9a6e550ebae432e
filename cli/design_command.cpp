#include <filesystem>
#include <iostream>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include "cli/commands.hpp"
#include "cli/run_extras.hpp"
#include "cli/scenario_arguments.hpp"
#include "cli/signals.hpp"
#include "cli/terminal.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/parse.hpp"
#include "input/input_files.hpp"
#include "report/data/design_json.hpp"
#include "report/page/page.hpp"
#include "report/text/design_findings.hpp"
#include "report/text/design_output.hpp"
#include "report/text/figures.hpp"

namespace fabricsim {
namespace {

struct DesignArguments {
  ScenarioArguments scenario;
  std::string within;
  std::string budget;
  bool cheapest_tokens = false;
  bool whole_bill = false;
  std::string stress;
  bool robust = false;
  bool exhaustive = false;
  std::string format = "table";
  std::string save;
  std::string report;
  int jobs = 0;
  std::string out;
  std::string shard = "0/1";
  bool progress = false;
};

/// A bare number above 1 is more likely a percentage than a share.
double parse_margin(const std::string& text) {
  const double share = parse_share(text);
  if (share < 1 || text.find('%') != std::string::npos) return share;
  throw InputError("found " + in_quotes(text), "write a share as 3% or 0.03");
}

double parse_dollars(const std::string& given) {
  std::string_view text = given;
  if (text.starts_with('$')) text.remove_prefix(1);
  double scale = 1;
  for (const auto& [suffix, times] : {std::pair('k', 1e3), {'K', 1e3}, {'M', 1e6}, {'B', 1e9}}) {
    if (text.ends_with(suffix)) scale = times;
  }
  if (scale > 1) text.remove_suffix(1);
  try {
    if (const double usd = parse_real(text) * scale; usd > 0 && usd < 1e30) return usd;
  } catch (const InputError&) {
    // One message serves for all faults.
  }
  throw InputError("found " + in_quotes(given), "give dollars above zero, as 2500000 or 2.5M");
}

std::vector<Stress> parse_stresses(const std::string& text) {
  if (same_name(text, "none")) return {};
  std::vector<std::string> names;
  boost::split(names, text, boost::is_any_of(","));
  return mapped(
      names, [](const auto& name) { return static_cast<Stress>(choose_name(name, stress_names)); });
}

DesignOptions design_options(const DesignArguments& arguments) {
  DesignOptions options{
      .goal = {.cheapest_tokens = arguments.cheapest_tokens, .whole_bill = arguments.whole_bill},
      .robust = arguments.robust,
      .exhaustive = arguments.exhaustive,
      .running = {.jobs = static_cast<unsigned>(arguments.jobs),
                  .folder = arguments.out,
                  .shard = Shard::parse(arguments.shard)}};
  if (!arguments.budget.empty()) {
    options.goal.budget_usd = flag_value("--budget", arguments.budget, parse_dollars);
    options.goal.within = 0;
  }
  if (!arguments.within.empty()) {
    if (arguments.cheapest_tokens) throw InputError("--within and --cheapest-tokens are two goals");
    options.goal.within = flag_value("--within", arguments.within, parse_margin);
  }
  if (!arguments.stress.empty()) {
    options.stresses = flag_value("--stress", arguments.stress, parse_stresses);
    if (options.robust && options.stresses->empty()) {
      throw InputError("--robust has nothing to test under --stress none");
    }
  }
  if (options.running.shard.count > 1 && (arguments.out.empty() || !arguments.save.empty())) {
    throw InputError("--shard only does work for a later search",
                     "give it --out, and leave --save to the command without --shard");
  }
  return options;
}

void check_design_outputs(const DesignArguments& arguments, const Study& study) {
  const std::vector<std::string> inputs = inputs_of(study);
  for (const auto& [flag, path] :
       {std::pair("--save", arguments.save), {"--report", arguments.report}}) {
    check_output_path(flag, path, study, arguments.out);
    refuse_to_overwrite(flag, path, inputs);
  }
  if (!arguments.save.empty() && !arguments.report.empty() &&
      std::filesystem::weakly_canonical(std::filesystem::absolute(arguments.save)) ==
          std::filesystem::weakly_canonical(std::filesystem::absolute(arguments.report))) {
    throw InputError("--save and --report name the same file");
  }
}

DesignAnswer search_with_progress(DesignSpace space, DesignOptions options, bool asked) {
  ProgressBar bar;
  if (asked || ProgressBar::wanted()) {
    options.progress = [&bar](const DesignProgress& now) { bar.show(design_progress_line(now)); };
  }
  StopSignals signals;
  options.running.stop = [&signals] { return signals.poll(); };
  return search_designs(std::move(space), options);
}

ExitStatus design_scenario(const DesignArguments& arguments) {
  const DesignOptions options = design_options(arguments);
  const Study study = arguments.scenario.load();
  DesignSpace space = design_space(study);
  check_design_outputs(arguments, study);
  const DesignAnswer answer = search_with_progress(std::move(space), options, arguments.progress);
  if (answer.runs_done.reused > 0) {
    spdlog::info("reused {} of {} from {}", grouped(answer.runs_done.reused),
                 counted(answer.runs_done.finished, "run"), arguments.out);
  }
  std::cout << (arguments.format == "json" ? json_text(design_json(answer)) + "\n"
                                           : design_answer_text(answer, output_width()))
            << std::flush;
  if (caught_stop_signal()) {
    spdlog::warn("stopped, and wrote no files; {}", arguments.out.empty()
                                                        ? "with --out DIR a search can resume"
                                                        : "the same command resumes");
    end_by_stop_signal();
  }
  if (!answer.store_error.empty()) {
    throw Unfinished(answer.store_error, "the search stopped, and the same command resumes");
  }
  if (!arguments.report.empty()) write_file(arguments.report, design_page(answer, study));
  if (!answer.verdict.choice && !answer.is_shard) throw Unfinished("no design meets the goal");
  if (!arguments.save.empty()) write_file(arguments.save, saved_scenario(answer, arguments.save));
  return ExitStatus::success;
}

}  // namespace

void add_design_command(Command& program) {
  Command design = program.subcommand("design", "Find the cheapest fabric that keeps up");
  DesignArguments& arguments = design.runs(design_scenario);
  arguments.scenario.declare(design);
  design.option("--within", arguments.within,
                "Choose the cheapest design this close to the fastest; by default 3%");
  design.option("--budget", arguments.budget,
                "Choose the fastest design that costs at most this many dollars, as 25M");
  design.flag("--cheapest-tokens", arguments.cheapest_tokens,
              "Choose the design whose tokens cost least, by the whole bill");
  design.flag("--whole-bill", arguments.whole_bill,
              "Count GPUs, NICs and energy in a design's cost, and not only its network");
  design.option("--stress", arguments.stress,
                "Try the finalists under these: seeds,scattered,links-down,packets, or none");
  design.flag("--robust", arguments.robust, "The choice must keep its margin under those");
  design.flag("--exhaustive", arguments.exhaustive,
              "Search the layouts and routings of every design, however many there are");
  design.choice("--format", arguments.format, {"table", "json"}, "How to print the answer");
  design.option("--save", arguments.save, "Write the choice as an ordinary scenario");
  design.option("--report", arguments.report, "Also write the answer as one HTML page");
  design.option("--jobs,-j", arguments.jobs, 1, 4096,
                "Runs at once, as memory allows; by default one per core");
  design.option("--out", arguments.out,
                "Store each bound and run in this folder, and resume from it");
  design.option("--shard", arguments.shard, "I/N: search only part I, from 0, of N, into --out");
  design.flag("--progress", arguments.progress,
              "Report progress even to a file or a pipe, a line for each update");
}

}  // namespace fabricsim
