#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "core/lists.hpp"
#include "input/input_files.hpp"
#include "sim/engine.hpp"
#include "study/study.hpp"

namespace fabricsim {

/// SCENARIO and --set, as every command that reads a scenario takes them.
struct ScenarioArguments {
  std::string scenario;
  std::vector<std::string> settings;

  void declare(Command& command) {
    command.required("SCENARIO", scenario,
                     "A scenario file, the name of a built-in example, or - for standard input");
    declare_settings(command);
  }

  /// For a command whose scenario is optional.
  void declare_settings(Command& command) {
    command.option("--set", settings,
                   "dotted.key=YAML_VALUE: override a key and drop it from the sweep; repeatable");
  }

  [[nodiscard]] Study load() const { return Study::load(scenario, settings); }
};

inline void declare_engine(Command& command, std::string& engine, const std::string& help) {
  const auto name_of = [](const Engine& each) { return std::string(each.name); };
  command.choice("--engine", engine, mapped(engines(), name_of), help);
}

/// The study's own file, and those that its points have read so far.
[[nodiscard]] inline std::vector<std::string> inputs_of(const Study& study) {
  auto paths = mapped(study.files().all(), [](const auto& file) { return file.first; });
  paths.push_back(study.file_name());
  return paths;
}

}  // namespace fabricsim
