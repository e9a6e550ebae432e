#include "cli/command.hpp"

#include <cstdio>
#include <filesystem>
#include <iostream>

#include <CLI/CLI.hpp>
#include <fmt/core.h>
#include <poll.h>
#include <spdlog/cfg/env.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "cli/signals.hpp"
#include "core/version.hpp"

namespace fabricsim {
namespace {

/// Whether all that was printed reached standard output. Logs a failure, unless the reader of a
/// pipe has left, as `head` does.
bool flush_output() {
  if (std::cout.flush() && std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return true;
  pollfd reader_left{STDOUT_FILENO, 0, 0};
  if (poll(&reader_left, 1, 0) == 0) spdlog::error("cannot write the results to standard output");
  return false;
}

}  // namespace

Command Command::subcommand(const std::string& name, const std::string& description) {
  app_->require_subcommand(1);
  return {*app_->add_subcommand(name, description), *status_};
}

void Command::required(const std::string& name, std::string& target, const std::string& help) {
  app_->add_option(name, target, help)->required();
}

void Command::required(const std::string& name, std::vector<std::string>& target,
                       const std::string& help) {
  app_->add_option(name, target, help)->required();
}

void Command::option(const std::string& name, std::string& target, const std::string& help) {
  app_->add_option(name, target, help)->capture_default_str();
}

void Command::option(const std::string& name, int& target, int least, int most,
                     const std::string& help) {
  app_->add_option(name, target, help)->check(CLI::Range(least, most).description(""));
}

void Command::option(const std::string& name, std::vector<std::string>& target,
                     const std::string& help, int values) {
  if (!name.starts_with('-') || values == all_values) {
    app_->add_option(name, target, help);
    return;
  }
  const auto append = [&target](const CLI::results_t& given) {
    target.insert(target.end(), given.begin(), given.end());
    return true;
  };
  app_->add_option(name, append, help)
      ->type_name("TEXT")
      ->type_size(values)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void Command::choice(const std::string& name, std::string& target,
                     const std::vector<std::string>& choices, const std::string& help) {
  app_->add_option(name, target, help)
      ->transform(CLI::IsMember(choices, CLI::ignore_case))
      ->capture_default_str();
}

void Command::flag(const std::string& name, bool& target, const std::string& help) {
  app_->add_flag(name, target, help);
}

void Command::action(std::function<ExitStatus()> body) {
  app_->callback([status = status_, body = std::move(body)] { *status = body(); });
}

void refuse_to_overwrite(const std::string& flag, const std::string& path,
                         const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    std::error_code absent;
    if (!std::filesystem::equivalent(input, path, absent)) continue;
    throw InputError(fmt::format("{}: {} is one of the inputs", flag, path), "choose another name");
  }
}

int run_command_line(const std::string& name, const std::string& description, int argc, char** argv,
                     const std::function<void(Command&)>& declare) {
  survive_failed_writes();
  spdlog::set_default_logger(spdlog::stderr_color_st("fabricsim"));
  spdlog::set_pattern("%^%l%$: %v");
  spdlog::cfg::load_env_levels();

  CLI::App app(description, name);
  ExitStatus status = ExitStatus::success;
  try {
    app.set_version_flag("--version", name + " " + std::string(program_version()));
    Command program(app, status);
    declare(program);
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    status = app.exit(error) == 0 ? ExitStatus::success : ExitStatus::bad_input;
  } catch (const std::exception&) {
    const Error error = current_error();
    spdlog::error("{}", error.what());
    status = exit_status_of(error.code());
  }
  return static_cast<int>(flush_output() ? status : ExitStatus::unfinished);
}

}  // namespace fabricsim
