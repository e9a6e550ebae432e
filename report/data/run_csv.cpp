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

constexpr std::array trace_fields = {
    "measured_s",         "collectives",         "bytes",
    "compute_s",          "predicted/compute_s", "predicted/exposed_s",
    "predicted/copies_s", "predicted/idle_s"};

struct CsvColumn {
  std::string title;
  Json::json_pointer field;
};

/// Scripts may count columns, so newer ones come last. Those that not every study has are given
/// only where some run has them.
std::vector<CsvColumn> columns_of(std::span<const Result> results) {
  std::vector<CsvColumn> columns;
  const auto add_as = [&](std::string title, const std::string& path) {
    std::ranges::replace(title, '/', '_');
    columns.push_back({std::move(title), Json::json_pointer("/" + path)});
  };
  const auto add_if = [&](bool wanted, const auto& paths, const std::string& within = "") {
    for (const char* const path : paths) {
      if (wanted) add_as(within + path, within + path);
    }
  };
  const auto any = [&](auto has) {
    return std::ranges::any_of(results, [&](const Result& result) {
      return result.timing && static_cast<bool>(std::invoke(has, *result.timing));
    });
  };
  const bool training = any(&RunTiming::training);
  const bool packets = any([](const RunTiming& of) { return !of.packets.empty(); });
  add_if(true, csv_fields);
  add_if(training, training_fields);
  add_if(any(&RunTiming::reliability), reliability_fields);
  add_if(packets, packet_fields);
  add_if(true, std::array{"warnings", "costs"});
  add_as("time_low_s", "time_range_s/0");
  add_as("time_high_s", "time_range_s/1");
  add_if(true, std::array{"inter_node", "engine"});
  add_if(packets, std::array{"packets/paused_s"});
  add_if(training, std::array{"training/mfu", "training/memory_bytes"});
  const auto has_bill = [](const Result& of) { return of.subject && of.subject->total_cost_usd; };
  add_if(std::ranges::any_of(results, has_bill), std::array{"total_cost_usd"});
  add_if(training, std::array{"usd_per_million_tokens"});
  add_if(any([](const RunTiming& of) { return of.reliability && of.reliability->checkpoint; }),
         std::array{"reliability/checkpoint/time_s"});
  const auto any_job = [&](auto has) {
    return any([&](const RunTiming& of) { return std::ranges::any_of(of.jobs, has); });
  };
  const bool tokens = any_job([](const JobTime& job) { return job.tokens_per_s.has_value(); });
  const bool reliability = any_job([](const JobTime& job) { return job.reliability.has_value(); });
  for (std::size_t job = 0; any([&](const RunTiming& of) { return job < of.jobs.size(); }); ++job) {
    const std::string within = "jobs/" + std::to_string(job) + "/";
    add_if(true, std::array{"name", "time_s", "alone_s", "slowdown"}, within);
    add_if(tokens, std::array{"tokens_per_s", "usd_per_million_tokens"}, within);
    add_if(reliability, std::array{"reliability/goodput"}, within);
  }
  add_if(any(&RunTiming::trace), trace_fields, "trace/");
  return columns;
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
  const std::vector<CsvColumn> columns = columns_of(output.results);
  for (const CsvColumn& column : columns) out << ',' << column.title;
  out << '\n';

  const auto compared = against_baseline(output.results, output.baseline);
  for (std::size_t row = 0; row < output.results.size(); ++row) {
    Json run = compared_json(output.results[row], compared[row]);
    run["warnings"] = warning_codes(warnings_of(output.results[row], compared[row]), " ");
    run["engine"] = output.engine;
    out << csv_text(output.name) << ',' << csv_cell(run["variant"]);
    for (const auto& value : run["params"]) out << ',' << csv_cell(value);
    for (const auto& [title, field] : columns) {
      out << ',' << (run.contains(field) ? csv_cell(run.at(field)) : "");
    }
    out << '\n';
  }
}

}  // namespace fabricsim
