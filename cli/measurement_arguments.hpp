#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "validate/comparison.hpp"
#include "validate/measured_runs.hpp"
#include "validate/testbed.hpp"

namespace fabricsim {

/// The measurement files of a command, and the flags for logs that do not say.
struct MeasurementArguments {
  std::vector<std::string> files;
  // Each is one value for all the files, or a list with one for each.
  std::string nodes;
  std::string gpus_per_node;
  std::string collective;
  std::string format = "table";

  void declare_hints(Command& command);
  /// With --format.
  void declare_options(Command& command);
  /// As --measured, for a page to draw over its curves.
  void declare_for_page(Command& command);

  [[nodiscard]] bool has_hints() const {
    return !nodes.empty() || !gpus_per_node.empty() || !collective.empty();
  }

  /// `node_gpus` is the scenario's node.gpus.
  [[nodiscard]] Measurements read(std::uint32_t node_gpus) const;
  /// Reads the files, and checks that the testbed can have run them.
  [[nodiscard]] Measurements load(Testbed& testbed) const;

  /// Reads --measured for the study. There are no tables if it was not given.
  [[nodiscard]] Measurements read_for_page(const Study& study) const;

  /// Repeats the warnings on standard error, unless the user is reading them in the table.
  void log_warnings(std::span<const Case> cases, const Warnings& general) const;
};

/// Checks that the testbed can have run the tables, and warns of those that are too fast for it.
void check_tables(Testbed& testbed, std::vector<Measurement>& tables);

/// Draws the tables over the studies' curves, and logs their warnings.
void show_measurements(const Measurements& found, std::span<StoredStudy> studies);

}  // namespace fabricsim
