#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/errors.hpp"

namespace CLI {
class App;
}

namespace fabricsim {

/// Declares a command's arguments, so that one file alone compiles CLI11. A name without dashes is
/// positional. Targets must outlive the parse; one that starts non-empty shows as the default.
class Command {
 public:
  Command(CLI::App& app, ExitStatus& status) : app_(&app), status_(&status) {}

  [[nodiscard]] Command subcommand(const std::string& name, const std::string& description);

  void required(const std::string& name, std::string& target, const std::string& help);
  void required(const std::string& name, std::vector<std::string>& target, const std::string& help);
  void option(const std::string& name, std::string& target, const std::string& help);
  void option(const std::string& name, int& target, int least, int most, const std::string& help);
  /// As `values`: all up to the next option.
  static constexpr int all_values = 0;
  /// Repeatable; each use takes `values` values. A positional one takes all that are left.
  void option(const std::string& name, std::vector<std::string>& target, const std::string& help,
              int values = 1);
  void choice(const std::string& name, std::string& target, const std::vector<std::string>& choices,
              const std::string& help);
  void flag(const std::string& name, bool& target, const std::string& help);

  /// What to do once the command line is parsed. The errors of core/errors.hpp may escape.
  void action(std::function<ExitStatus()> body);
  /// The same, and gives the arguments that `body` will get, to declare as targets.
  template <class Arguments>
  [[nodiscard]] Arguments& runs(ExitStatus (*body)(const Arguments&)) {
    const auto arguments = std::make_shared<Arguments>();
    action([arguments, body] { return body(*arguments); });
    return *arguments;
  }

 private:
  CLI::App* app_;
  ExitStatus* status_;
};

/// Calls `parse`, and blames `flag` for its errors.
template <class Parse>
auto flag_value(std::string_view flag, const std::string& text, Parse parse) {
  try {
    return parse(text);
  } catch (const InputError& error) {
    throw InputError(std::string(flag) + ": " + error.what());
  }
}

/// Throws InputError if `path`, which `flag` names for output, is one of the files to be read.
void refuse_to_overwrite(const std::string& flag, const std::string& path,
                         const std::vector<std::string>& inputs);

/// Parses the command line with the commands that `declare` adds, runs one, and reports its errors.
int run_command_line(const std::string& name, const std::string& description, int argc, char** argv,
                     const std::function<void(Command&)>& declare);

}  // namespace fabricsim
