#include <iomanip>
#include <sstream>

#include <nlohmann/json.hpp>

#include "report/data/outputs.hpp"

namespace fabricsim {
namespace {

/// Fields of a run's JSON. A column is named by its path, with '_' for '/'.
constexpr std::array csv_fields = {"status",
                                   "method",
                                   "gpus",
                                   "ranks",
                                   "collective",
                                   "algorithm",
                                   "protocol",
                                   "size_bytes",
                                   "step_count",
                                   "seed",
                                   "time_s",
                                   "algbw_bytes_per_s",
                                   "busbw_bytes_per_s",
                                   "lower_bound_s",
                                   "limited_by",
                                   "bottleneck/tier",
                                   "bottleneck/link",
                                   "bottleneck/utilization",
                                   "imbalance/sent",
                                   "imbalance/received",
                                   "cost_usd",
                                   "power_w",
                                   "speedup",
                                   "cost_saving",
                                   "power_saving",
                                   "unfitted",
                                   "message"};

constexpr std::array training_fields = {"training/tokens_per_s", "training/compute_s",
                                        "training/bubble_s",     "training/exposed_s/tp",
                                        "training/exposed_s/cp", "training/exposed_s/ep",
                                        "training/exposed_s/pp", "training/exposed_s/dp"};
constexpr std::array reliability_fields = {"reliability/expected_interruptions",
                                           "reliability/chance_of_none", "reliability/goodput"};

constexpr std::array packet_fields = {"packets/sent",  "packets/pauses", "packets/marks",
                                      "packets/trims", "packets/drops",  "packets/max_queue_bytes"};

/// Those of training, reliability and packets follow the rest, and only in a study that has them.
std::vector<std::string> fields_of(std::span<const Result> results) {
  std::vector<std::string> fields(csv_fields.begin(), csv_fields.end());
  const auto add_if_any = [&](auto part, const auto& more) {
    const auto has = [&](const Result& result) { return result.timing && *result.timing.*part; };
    if (std::ranges::any_of(results, has)) fields.insert(fields.end(), more.begin(), more.end());
  };
  add_if_any(&RunTiming::training, training_fields);
  add_if_any(&RunTiming::reliability, reliability_fields);
  if (std::ranges::any_of(results, [](const Result& result) {
        return result.timing && !result.timing->packets.empty();
      })) {
    fields.insert(fields.end(), packet_fields.begin(), packet_fields.end());
  }
  return fields;
}

/// A spreadsheet runs text that starts like a formula, quoted or not, unless an apostrophe leads.
std::string csv_text(std::string text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  const bool formula = first != std::string::npos &&
                       (first > 0 || std::string_view("=+-@").find(text[0]) != std::string::npos);
  if (formula) text.insert(0, "'");
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
  std::ostringstream cell;
  cell << std::quoted(text, '"', '"');
  return cell.str();
}

std::string csv_cell(const Json& value) {
  if (value.empty()) return "";
  if (value.is_string()) return csv_text(value);
  return value.is_number() ? json_text(value) : csv_text(json_text(value, -1));
}

}  // namespace

void write_run_csv(const RunOutput& output, std::ostream& out) {
  out << "scenario,variant";
  for (const Param& param : output.results.empty() ? Params() : output.results[0].params) {
    out << ',' << csv_text(param.key);
  }
  using Pointer = Json::json_pointer;
  std::vector<Pointer> fields;
  for (std::string field : fields_of(output.results)) {
    fields.emplace_back("/" + field);
    std::ranges::replace(field, '/', '_');
    out << ',' << field;
  }
  out << ",warnings,costs,time_low_s,time_high_s,inter_node,engine";
  // Scripts may count columns, so newer ones come last.
  std::vector<Pointer> last_fields;
  for (std::string field : {"packets/paused_s", "training/mfu", "training/memory_bytes"}) {
    const Pointer at("/" + field);
    if (std::ranges::count(fields, at.parent_pointer(), &Pointer::parent_pointer) == 0) continue;
    last_fields.push_back(at);
    std::ranges::replace(field, '/', '_');
    out << ',' << field;
  }
  out << '\n';

  const auto compared = against_baseline(output.results, output.baseline);
  for (std::size_t row = 0; row < output.results.size(); ++row) {
    const Json run = compared_json(output.results[row], compared[row]);
    out << csv_text(output.name) << ',' << csv_cell(run["variant"]);
    for (const auto& value : run["params"]) out << ',' << csv_cell(value);
    const auto cell = [&](const Pointer& at) { return run.contains(at) ? csv_cell(run[at]) : ""; };
    for (const Pointer& field : fields) out << ',' << cell(field);
    out << ',' << csv_text(warning_codes(warnings_of(output.results[row], compared[row]), " "));
    for (const char* field : {"/costs", "/time_range_s/0", "/time_range_s/1", "/inter_node"}) {
      out << ',' << cell(Pointer(field));
    }
    out << ',' << output.engine;
    for (const Pointer& field : last_fields) out << ',' << cell(field);
    out << '\n';
  }
}

}  // namespace fabricsim
