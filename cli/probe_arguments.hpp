#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"
#include "core/table.hpp"
#include "hwprobe/probe_process.hpp"
#include "hwprobe/sampling.hpp"

namespace fabricsim {

inline constexpr Bytes largest_probe_input = 16_MiB;

/// The value of a flag that takes a time above zero.
[[nodiscard]] Duration bounded_time(std::string_view flag, const std::string& text,
                                    Duration longest);

/// --format and --out, as every probe takes them.
struct ProbeOutput {
  std::string format = "table";
  std::string file;

  void declare(Command& command);
  /// A measurement takes minutes, so a bad path is refused first.
  void check() const;
  void emit(const std::string& table, const std::string& json) const;
};

/// Runs a measurement, of which an error, a crash, SIGINT or SIGTERM loses nothing that `keep` was
/// given. `finish` prints that, with the reason if it stopped early, and gives the status of a
/// whole run.
[[nodiscard]] ExitStatus run_measurement(
    const std::function<void(const ProbeReport&)>& measure, const ProbeReport& keep,
    const std::function<ExitStatus(const std::optional<std::string>& error)>& finish);

/// --sizes, --repeats and --budget.
struct SamplingFlags {
  std::string default_sizes;
  std::string sizes;
  std::string budget;
  int repeats = 0;

  void declare(Command& command);
  [[nodiscard]] bool given() const { return !sizes.empty() || !budget.empty() || repeats != 0; }
  [[nodiscard]] std::vector<Bytes> size_list() const;
  [[nodiscard]] Effort effort() const;
};

/// A wrapped paragraph for each sentence, as "Note: ...".
[[nodiscard]] std::string labelled_lines(std::string_view label,
                                         const std::vector<std::string>& sentences);
/// Empty for a probe that finished.
[[nodiscard]] std::string stop_line(const std::optional<std::string>& error);
/// The median, lowest and highest rate of `moved` bytes.
void add_rate_cells(std::vector<std::string>& cells, Bytes moved, const ProbeTiming& time);
[[nodiscard]] std::vector<Column> with_number_columns(std::vector<Column> columns,
                                                      std::initializer_list<const char*> titles);

}  // namespace fabricsim
