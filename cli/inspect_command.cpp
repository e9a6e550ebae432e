#include <iostream>

#include "cli/commands.hpp"
#include "cli/scenario_arguments.hpp"
#include "report/data/outputs.hpp"
#include "report/text/outputs.hpp"
#include "study/analysis/inspection.hpp"

namespace fabricsim {
namespace {

struct InspectArguments {
  ScenarioArguments scenario;
  std::string format = "table";
  InspectRequest request;
};

ExitStatus run_inspect(const InspectArguments& arguments) {
  if (!arguments.request.path.empty() && arguments.request.path.size() != 2) {
    throw InputError("--path: give one source rank and one destination rank");
  }
  const Study study = arguments.scenario.load();
  const InspectRequest& request = arguments.request;
  // A first look finds the files that the study names.
  if (request.writes_files()) std::ignore = inspect_study(study, {.variant = request.variant});
  for (const auto& [flag, path] : {std::pair("--dot", request.dot),
                                   {"--graphml", request.graphml},
                                   {"--simgrid", request.simgrid},
                                   {"--hostfile", request.hostfile}}) {
    refuse_to_overwrite(flag, path, inputs_of(study));
  }
  const std::vector<Inspection> inspections = inspect_study(study, request);
  std::cout << (arguments.format == "json" ? inspections_json(inspections)
                                           : inspections_table(inspections));
  return ExitStatus::success;
}

}  // namespace

void add_inspect_command(Command& program) {
  Command command = program.subcommand("inspect", "Size, price and draw the fabric");
  InspectArguments& arguments = command.runs(run_inspect);
  arguments.scenario.declare(command);
  command.choice("--format", arguments.format, {"table", "json"}, "How to print the results");
  command.option("--variant", arguments.request.variant, "Inspect only this variant");
  command.option("--path", arguments.request.path, "SRC DST: trace a message between two ranks", 2);
  command.option("--dot", arguments.request.dot,
                 "Write every device and link to this Graphviz file");
  command.option("--graphml", arguments.request.graphml, "The same as GraphML");
  command.option("--simgrid", arguments.request.simgrid,
                 "Write a SimGrid platform, for smpirun, to this file");
  command.option("--hostfile", arguments.request.hostfile,
                 "Write the platform's hosts of the workload's ranks to this file");
}

}  // namespace fabricsim
