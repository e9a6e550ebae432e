// The JSON of nccl-tests (-J, from its src/util.cu) and of rccl-tests (-Z json, src/common.cu).

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "fabrics/spec.hpp"
#include "validate/readers/json_log.hpp"
#include "validate/readers/nccl_table.hpp"
#include "validate/readers/readers.hpp"

namespace fabricsim {
namespace {

/// A number as text, which also keeps how many digits it was given with.
std::string figure_of(const nlohmann::json& value) {
  if (value.is_string()) return value.get<std::string>();
  return value.is_number() ? value.dump() : "";
}

/// 0 if the key is absent, null or "N/A"; true counts as 1.
double amount_at(const nlohmann::json& object, const char* key) {
  const auto value = object.find(key);
  if (value == object.end()) return 0;
  if (value->is_boolean()) return value->get<bool>() ? 1 : 0;
  return to_number(figure_of(*value)).value_or(0);
}

/// At least 1, and at most one more than any job has.
std::uint64_t count_at(const nlohmann::json& object, const char* key) {
  return static_cast<std::uint64_t>(std::clamp<double>(amount_at(object, key), 1, most_gpus + 1));
}

void add_json_row(NcclTable& table, const nlohmann::json& row, const nlohmann::json& figures,
                  const std::array<const char*, 3>& keys, const Log& log) {
  const Bytes size(row.at("size").get<double>());
  const std::array<std::string, 3> texts = {figure_of(figures.at(keys[0])),
                                            figure_of(figures.at(keys[1])),
                                            figure_of(figures.at(keys[2]))};
  table.operation = row.value("redop", "");
  if (table.add_row(size, Words(texts.begin(), texts.end()))) return;
  table.warnings.push_back(log.warning(
      "left-out", table.line,
      "size " + figure_of(row.at("size")) + " left out: its time, size and algbw disagree"));
}

/// `devices` has only the first GPU of each process.
void read_nccl_config(const nlohmann::json& config, NcclTable& table) {
  table.gpus_per_process = count_at(config, "nthreads") * count_at(config, "ngpus");
  table.modes = {.aggregated = amount_at(config, "aggregated_iterations") > 1,
                 .blocking = amount_at(config, "blocking_collectives") > 0,
                 .graph = amount_at(config, "graph") > 0};
  if (!config.contains("devices")) return;
  for (const nlohmann::json& device : config.at("devices")) {
    if (amount_at(device, "group") > 0) table.fault = split_fault;
    const auto first = device.at("rank").get<std::uint64_t>();
    const std::uint64_t gpus = first % table.gpus_per_process == 0 ? table.gpus_per_process : 1;
    for (std::uint64_t gpu = 0; gpu < gpus && table.ranks.size() <= most_gpus; ++gpu) {
      table.ranks[first + gpu] = {device.at("hostname").get<std::string>(),
                                  device.value("device", std::uint64_t{0}) + gpu};
    }
  }
}

void read_nccl_result(const nlohmann::json& row, NcclTable& table, const Log& log) {
  bool taken = false;
  for (const char* placement : {"out_of_place", "in_place"}) {
    const auto figures = row.find(placement);
    if (figures == row.end() || figures->is_null()) continue;
    if (amount_at(*figures, "nwrong") > 0) table.fault = failed_check_fault;
    if (figures->contains("cpu_time")) {
      table.fault = cpu_time_fault;
    } else if (!std::exchange(taken, true)) {
      add_json_row(table, row, *figures, {"time", "alg_bw", "bus_bw"}, log);
    }
  }
}

/// The rows of one collective on one set of ranks, by placement.
struct RcclRun {
  NcclTable out_of_place;
  NcclTable in_place;
};

class RcclRows {
 public:
  explicit RcclRows(Log& log) : log_(log) {}

  void add(const nlohmann::json& row, std::size_t line) {
    // A build without MPI writes `gpus` in place of the other three counts.
    NcclTable head{.line = line,
                   .program = row.at("name").get<std::string>(),
                   .gpus_per_process = count_at(row, row.contains("gpus") ? "gpus" : "gpusPerRank"),
                   .processes = count_at(row, "ranks"),
                   .stated_nodes = count_at(row, "nodes")};
    const auto [entry, is_new] = indices_.try_emplace(
        std::tuple(head.program, head.gpus_per_process, head.processes, head.stated_nodes),
        runs_.size());
    if (is_new) runs_.push_back({head, head});
    RcclRun& run = runs_[entry->second];
    add_json_row(amount_at(row, "inPlace") > 0 ? run.in_place : run.out_of_place, row, row,
                 {"time", "algBw", "busBw"}, log_);
    if (amount_at(row, "wrong") > 0)
      run.in_place.fault = run.out_of_place.fault = failed_check_fault;
  }

  void finish() {
    for (RcclRun& run : runs_) {
      const bool in_place = run.out_of_place.samples.empty() && run.out_of_place.warnings.empty();
      add_nccl_table(std::move(in_place ? run.in_place : run.out_of_place), log_);
    }
    runs_.clear();
    indices_.clear();
  }

 private:
  Log& log_;
  std::vector<RcclRun> runs_;
  std::map<std::tuple<std::string, std::uint64_t, std::uint64_t, std::uint64_t>, std::size_t>
      indices_;
};

}  // namespace

void read_nccl_tests_json(Log& log) {
  for_each_json_document(log, "\"args\"", [&](const nlohmann::json& run, std::size_t line) {
    if (!run.contains("results") && !run.contains("nccl_version")) return;
    NcclTable table{.line = line};
    table.program = program_in_path(run.at("args").at(0).get<std::string>());
    if (run.contains("config")) read_nccl_config(run.at("config"), table);
    if (run.contains("results")) {
      for (const nlohmann::json& row : run.at("results")) read_nccl_result(row, table, log);
    }
    if (run.contains("out_of_bounds") && amount_at(run.at("out_of_bounds"), "count") > 0) {
      table.fault = failed_check_fault;
    }
    add_nccl_table(std::move(table), log);
  });
}

/// Some versions write one list of rows, and others a row to a line.
void read_rccl_tests_json(Log& log) {
  RcclRows rows(log);
  for_each_json_document(log, "\"name\"", [&](const nlohmann::json& document, std::size_t line) {
    if (document.contains("algBw")) return rows.add(document, line);
    if (!document.is_array()) return;
    for (const nlohmann::json& row : document) {
      if (row.contains("algBw")) rows.add(row, line);
    }
    rows.finish();
  });
  rows.finish();
}

}  // namespace fabricsim
