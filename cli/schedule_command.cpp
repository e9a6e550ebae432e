#include <algorithm>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/scenario_arguments.hpp"
#include "report/text/outputs.hpp"
#include "study/analysis/schedule_summary.hpp"

namespace fabricsim {
namespace {

struct ScheduleArguments {
  ScenarioArguments scenario;
  std::string format = "table";
  int rank = -1;
  bool no_verify = false;
};

ExitStatus show_schedules(const ScheduleArguments& arguments) {
  ScheduleOptions options{.verify = !arguments.no_verify};
  if (arguments.rank >= 0) options.watched = arguments.rank;
  const bool as_json = arguments.format == "json";
  const Study study = arguments.scenario.load();
  std::vector<ScheduleSummary> schedules;
  for (std::size_t index = 0; index < study.size() && std::cout; ++index) {
    const Section root = study.point(index).root();
    const auto summarize = [&] { return summarize_schedules(read_scenario(root), options); };
    for (ScheduleSummary& schedule : root.locating(summarize)) {
      schedule.variant = study.variant(index);
      schedule.params = study.params(index);
      // A large schedule takes seconds to verify, so tables appear one by one.
      if (!as_json)
        std::cout << (schedules.empty() ? "" : "\n") << schedule_text(schedule) << std::flush;
      schedules.push_back(std::move(schedule));
    }
  }
  if (as_json) std::cout << schedules_json(schedules);
  const auto failed = [](const ScheduleSummary& schedule) { return schedule.verified == false; };
  return std::ranges::any_of(schedules, failed) ? ExitStatus::fault : ExitStatus::success;
}

}  // namespace

void add_schedule_command(Command& program) {
  Command command =
      program.subcommand("schedule", "Show a schedule step by step and verify its result");
  ScheduleArguments& arguments = command.runs(show_schedules);
  arguments.scenario.declare(command);
  command.choice("--format", arguments.format, {"table", "json"}, "How to print the steps");
  command.option("--rank", arguments.rank, 0, 1 << 22,
                 "Whose partners to list; by default the collective's first member");
  command.flag("--no-verify", arguments.no_verify, "Only list the steps, as for a very large job");
}

}  // namespace fabricsim
