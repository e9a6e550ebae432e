#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include "core/names.hpp"
#include "validate/calibration.hpp"

namespace fabricsim {
namespace {

std::string yaml_string(std::string_view text) {
  std::string quoted = "'";
  for (const char letter : printable(text)) quoted.append(letter == '\'' ? 2 : 1, letter);
  return quoted + "'";
}

/// Writes dotted keys as nested maps. Keys that share a start must come together.
class NestedMaps {
 public:
  void add(const std::string& key, const std::string& value) {
    std::size_t start = 0;
    std::size_t depth = 0;
    for (std::size_t dot = 0; (dot = key.find('.', start)) != key.npos; start = dot + 1, ++depth) {
      if (last_key_.starts_with(key.substr(0, dot + 1))) continue;
      text_ += fmt::format("{}{:{}}{}:\n", depth == 0 ? "\n" : "", "", 2 * depth,
                           key.substr(start, dot - start));
    }
    text_ += fmt::format("{:{}}{}: {}\n", "", 2 * depth, key.substr(start), value);
    last_key_ = key;
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::string last_key_;
};

std::string library_text(const Library& library) {
  return fmt::format(
      "\n# The settings under which NCCL's own choices of algorithm best explain the logs.\n"
      "library:\n  tuning: {}\n  before_2_23: {}\n  amd_cpu: {}\n  ll128_on_network: {}\n  nvls: "
      "{}\n"
      "  tree_rating: {}\n  plugin_latency: {:g}us\n",
      tuning_names[static_cast<std::size_t>(library.tuning)], library.before_2_23, library.amd_cpu,
      library.ll128_on_network, library.nvls, library.tree_rating, library.plugin_latency / 1_us);
}

std::string errors_text(const ErrorSummary& errors) {
  return fmt::format("points: {}, median_error: {:.1f}%, worst_error: {:.1f}%", errors.points,
                     100 * errors.median, 100 * errors.worst);
}

std::string source_text(const Case& fitted) {
  const Measurement& table = fitted.table.value();
  const auto [smallest, largest] = std::ranges::minmax(table.samples, {}, &Sample::size);
  return fmt::format(
      "  - {{file: {}, tool: {}, measures: {}, nodes: {}, gpus_per_node: {},\n"
      "     smallest: {:.0f}, largest: {:.0f},\n     {}, fingerprint: '{}'}}\n",
      yaml_string(std::filesystem::path(table.file).filename().string()), table.tool,
      table.subject(), table.hosts, table.gpus_per_host, smallest.size.count(),
      largest.size.count(), errors_text(fitted.errors()), fingerprint(table));
}

/// The caveats that bear on predictions, which runs repeat. Files go by name, as in `sources`.
std::string warnings_text(const Calibration& calibration, std::span<const Case> cases) {
  Warnings warnings;
  for (const Case& fitted : cases) {
    const std::size_t folder = fitted.source.rfind('/') + 1;
    for (Warning warning : fitted.warnings) {
      if (warning.message.starts_with(fitted.source)) warning.message.erase(0, folder);
      add_warnings(warnings, {warning});
    }
  }
  add_warnings(warnings, calibration.warnings);
  std::string text;
  for (const auto& [code, message] : warnings) {
    if (code == "left-out" || code == "ignored-flag" || code == "unfitted") continue;
    text += fmt::format("  - {{code: {}, message: {}}}\n", code, yaml_string(message));
  }
  return text.empty() ? text : "warnings:\n" + text;
}

}  // namespace

std::string profile_text(Calibration calibration, std::span<const Case> cases) {
  NestedMaps fitted;
  std::string undetermined;
  for (const Parameter& parameter : parameters_of(calibration.profile.costs)) {
    if (calibration.fitted.contains(parameter.key)) {
      fitted.add(parameter.key, parameter.text());
    } else {
      undetermined += fmt::format("  {}: {}\n", parameter.key, parameter.text());
    }
  }
  std::string text = fmt::format(
      "# Written by fabricsim calibrate. A scenario uses it with `profile: FILE`.\nversion: {}\n{}",
      profile_version, fitted.text());
  if (calibration.library_fitted) text += library_text(calibration.profile.library);

  text += fmt::format("\nmeasured_tiers: [{}]\n{}",
                      fmt::join(calibration.profile.measured_tiers.value(), ", "),
                      warnings_text(calibration, cases));
  text +=
      "\n# The rest is for reading. The data could not determine these parameters, so they keep\n"
      "# their defaults, or the scenario's values.\nundetermined:\n" +
      undetermined;
  text += "\nresiduals: {" + errors_text(pooled_errors(cases)) + "}\nsources:\n";
  for (const Case& source : cases) text += source_text(source);
  return text;
}

}  // namespace fabricsim
