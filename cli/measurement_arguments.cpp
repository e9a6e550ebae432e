#include "cli/measurement_arguments.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "core/format.hpp"
#include "core/parse.hpp"

namespace fabricsim {
namespace {

/// Also takes the name of the nccl-tests program, such as "all_reduce_perf".
std::optional<Collective> parse_collective_flag(std::string_view text) {
  if (text.ends_with("_perf")) text.remove_suffix(5);
  return static_cast<Collective>(choose_name(text, benchmarked_collectives));
}

std::uint32_t parse_count_flag(std::string_view text) {
  const std::uint64_t count = parse_count(text);
  if (count < 1 || count > most_gpus) {
    throw InputError(in_quotes(text) + " is out of range", "use 1 to " + grouped(most_gpus));
  }
  return static_cast<std::uint32_t>(count);
}

/// One value for each file, from a flag that has one for each or one for all.
template <class Value>
std::vector<Value> value_for_each_file(const std::string& flag, std::string_view text,
                                       std::size_t files, Value (*parse)(std::string_view)) {
  if (text.empty()) return std::vector<Value>(files);
  std::vector<Value> values;
  for (std::size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
    end = std::min(text.find(',', start), text.size());
    values.push_back(flag_value(flag, std::string(text.substr(start, end - start)), parse));
  }
  if (values.size() == 1) return std::vector<Value>(files, values.front());
  if (values.size() == files) return values;
  throw InputError(fmt::format("{}: found {} values for {} {}", flag, values.size(), files,
                               files == 1 ? "file" : "files"),
                   "give one for each file, in order, or one for all");
}

}  // namespace

void MeasurementArguments::declare_hints(Command& command) {
  command.option(
      "--nodes", nodes,
      "The nodes of a log that does not list its ranks; 1,2,8 gives a count for each file");
  command.option(
      "--gpus-per-node", gpus_per_node,
      "The GPUs that such a log used in each, likewise; by default the most that its busbw allows");
  command.option("--collective", collective,
                 "The collective of a log that does not name it, likewise");
}

void MeasurementArguments::declare_options(Command& command) {
  declare_hints(command);
  command.choice("--format", format, {"table", "json"}, "How to print the errors");
}

void MeasurementArguments::declare_for_page(Command& command) {
  command.option("--measured", files, "Logs of nccl-tests to draw over the page's curves",
                 Command::all_values);
  declare_hints(command);
}

Measurements MeasurementArguments::read(std::uint32_t node_gpus) const {
  const auto hosts = value_for_each_file("--nodes", nodes, files.size(), parse_count_flag);
  const auto gpus =
      value_for_each_file("--gpus-per-node", gpus_per_node, files.size(), parse_count_flag);
  const auto collectives =
      value_for_each_file("--collective", collective, files.size(), parse_collective_flag);
  std::vector<LogFile> logs;
  for (std::size_t at = 0; at < files.size(); ++at) {
    logs.push_back({files[at], {hosts[at], gpus[at], collectives[at], node_gpus}});
  }
  return load_measurements(logs);
}

Measurements MeasurementArguments::load(Testbed& testbed) const {
  Measurements found = read(testbed.gpus_per_node());
  check_tables(testbed, found.tables);
  return found;
}

Measurements MeasurementArguments::read_for_page(const Study& study) const {
  if (!files.empty()) return read(gpus_of_node(study));
  if (has_hints()) throw InputError("--nodes, --gpus-per-node and --collective need --measured");
  return {};
}

void MeasurementArguments::log_warnings(std::span<const Case> cases,
                                        const Warnings& general) const {
  if (format == "table" && isatty(STDOUT_FILENO) != 0) return;
  for (const Warning& warning : all_warnings(cases, general)) {
    spdlog::warn("{}", printable(warning.message));
  }
}

void check_tables(Testbed& testbed, std::vector<Measurement>& tables) {
  for (Measurement& table : tables) {
    testbed.check(table);
    add_warnings(table.warnings, find_impossible(testbed, table));
  }
}

void show_measurements(const Measurements& found, std::span<StoredStudy> studies) {
  for (const Warning& warning : attach_measurements(found, studies)) {
    spdlog::warn("{}", printable(warning.message));
  }
}

}  // namespace fabricsim
