#include <iostream>

#include "cli/commands.hpp"
#include "report/text/outputs.hpp"

namespace fabricsim {
namespace {

struct PresetsArguments {
  std::string name;
  std::string format = "table";
};

ExitStatus show_presets(const PresetsArguments& arguments) {
  const bool as_json = arguments.format == "json";
  std::cout << (arguments.name.empty() ? preset_list(as_json)
                                       : preset_text(arguments.name, as_json));
  return ExitStatus::success;
}

}  // namespace

void add_presets_command(Command& program) {
  Command presets =
      program.subcommand("presets", "List the presets and example scenarios, or print one as YAML");
  PresetsArguments& arguments = presets.runs(show_presets);
  presets.option("NAME", arguments.name, "The one to print");
  presets.choice("--format", arguments.format, {"table", "json"}, "How to print the list");
}

}  // namespace fabricsim
