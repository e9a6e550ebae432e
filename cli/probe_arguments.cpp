#include "cli/probe_arguments.hpp"

#include <algorithm>
#include <filesystem>
#include <iostream>

#include <fmt/core.h>
#include <unistd.h>

#include "cli/signals.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/names.hpp"
#include "core/parse.hpp"

namespace fabricsim {

Duration bounded_time(std::string_view flag, const std::string& text, Duration longest) {
  const Duration time = flag_value(flag, text, parse_duration);
  if (time > Duration() && time <= longest) return time;
  throw InputError(fmt::format("{}: found {}; expected a time above zero, up to {}", flag,
                               in_quotes(text), to_text(longest)));
}

void ProbeOutput::declare(Command& command) {
  command.choice("--format", format, {"table", "json"}, "What to print");
  command.option("--out", file, "Also save the JSON in this file");
}

void ProbeOutput::check() const {
  if (file.empty()) return;
  const auto folder = std::filesystem::absolute(file).parent_path();
  std::error_code ignored;
  const bool exists = std::filesystem::exists(file, ignored);
  if (std::filesystem::is_directory(file, ignored) ||
      access(exists ? file.c_str() : folder.c_str(), W_OK) != 0) {
    throw InputError(fmt::format("--out: cannot write a file at {}", file));
  }
}

void ProbeOutput::emit(const std::string& table, const std::string& json) const {
  std::cout << (format == "json" ? json : table) << std::flush;
  if (!file.empty()) write_file(file, json);
}

ExitStatus run_measurement(
    const std::function<void(const ProbeReport&)>& measure, const ProbeReport& keep,
    const std::function<ExitStatus(const std::optional<std::string>& error)>& finish) {
  StopSignals signals;
  const std::optional<Error> error =
      run_probe_process(measure, keep, [&] { return signals.poll(); });
  const ExitStatus status =
      finish(error ? std::optional<std::string>(error->what()) : std::nullopt);
  if (caught_stop_signal()) end_by_stop_signal();
  if (error) error->raise();
  return status;
}

void SamplingFlags::declare(Command& command) {
  command.option("--sizes", sizes,
                 "A list, or SMALLEST:LARGEST[:FACTOR] (default " + default_sizes + ")");
  command.option("--repeats", repeats, fewest_repeats, most_repeats,
                 "Timings of each size (default and least 5)");
  command.option("--budget", budget, "Time to spend on each size (default 50ms)");
}

std::vector<Bytes> SamplingFlags::size_list() const {
  return flag_value("--sizes", sizes.empty() ? default_sizes : sizes, parse_sizes);
}

Effort SamplingFlags::effort() const {
  Effort effort{std::max(repeats, fewest_repeats)};
  if (!budget.empty()) effort.budget = bounded_time("--budget", budget, longest_budget);
  return effort;
}

std::string labelled_lines(std::string_view label, const std::vector<std::string>& sentences) {
  constexpr std::size_t page_width = 100;
  std::string text;
  for (const std::string& sentence : sentences) {
    text += wrapped(fmt::format("{}: {}", label, printable(sentence)), page_width, "  ");
  }
  return text;
}

void add_rate_cells(std::vector<std::string>& cells, Bytes moved, const ProbeTiming& time) {
  for (const Duration each : {time.median, time.max, time.min})
    cells.push_back(to_text(moved / each));
}

std::vector<Column> with_number_columns(std::vector<Column> columns,
                                        std::initializer_list<const char*> titles) {
  for (const char* title : titles) columns.push_back({title, Align::right});
  return columns;
}

std::string stop_line(const std::optional<std::string>& error) {
  return error ? labelled_lines("INCOMPLETE", {"the probe stopped early: " + *error + "."}) : "";
}

}  // namespace fabricsim
