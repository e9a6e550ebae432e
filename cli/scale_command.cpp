#include <algorithm>
#include <iostream>

#include <spdlog/spdlog.h>

#include "cli/commands.hpp"
#include "cli/scenario_arguments.hpp"
#include "cli/terminal.hpp"
#include "core/format.hpp"
#include "core/parse.hpp"
#include "report/data/outputs.hpp"
#include "report/text/outputs.hpp"
#include "study/analysis/scale_curve.hpp"

namespace fabricsim {
namespace {

struct ScaleArguments {
  ScenarioArguments scenario;
  std::string target = "70%";
  std::string format = "table";
};

double target_efficiency(const std::string& text) {
  try {
    const double target = parse_share(text);
    if (target > 0 && target <= 1) return target;
  } catch (const InputError&) {
    // One message serves for all faults.
  }
  throw InputError("--target: found " + in_quotes(text) +
                   "; give an efficiency above 0% and at most 100%, such as 80% or 0.8");
}

ExitStatus scale_scenario(const ScaleArguments& arguments) {
  const double target = target_efficiency(arguments.target);
  const auto announce = [](std::uint32_t gpus) {
    if (ProgressBar::wanted()) spdlog::info("simulating a step on {} GPUs", grouped(gpus));
  };
  const std::vector<ScaleCurve> curves = scale_study(arguments.scenario.load(), target, announce);
  std::cout << (arguments.format == "json" ? scale_json(curves)
                                           : scale_text(curves, output_width()));
  const auto stopped = std::ranges::find_if(
      curves, [](const ScaleCurve& curve) { return curve.status != Status::ok; });
  if (stopped == curves.end()) return ExitStatus::success;
  spdlog::error("{}", printable(stopped->message));
  const bool all_refused = std::ranges::all_of(curves, [](const ScaleCurve& curve) {
    return curve.status == Status::refused && curve.points.empty();
  });
  return all_refused ? ExitStatus::bad_input : ExitStatus::unfinished;
}

}  // namespace

void add_scale_command(Command& program) {
  Command scale =
      program.subcommand("scale", "Find where more GPUs stop paying for a training job, and why");
  ScaleArguments& arguments = scale.runs(scale_scenario);
  arguments.scenario.declare(scale);
  scale.option("--target", arguments.target, "The least parallel efficiency that still pays");
  scale.choice("--format", arguments.format, {"table", "json"}, "How to print the results");
}

}  // namespace fabricsim
