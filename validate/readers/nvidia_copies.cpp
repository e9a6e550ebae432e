// nvbandwidth, and p2pBandwidthLatencyTest of the CUDA samples.

#include <string>

#include "validate/readers/json_log.hpp"
#include "validate/readers/peak_rate.hpp"
#include "validate/readers/readers.hpp"
#include "validate/statistics.hpp"

namespace fabricsim {
namespace {

constexpr std::string_view no_pair_test = "left out: no rates from a device_to_device test";

/// How many directions each rate under this title sums; 0 if it is not one of a pair of GPUs.
int nvbandwidth_directions(std::string_view title) {
  if (!contains(title, "(GB/s)")) return 0;
  if (contains(title, "GPU(row) <-> GPU(column) Total")) return 2;
  return contains(title, "GPU(row) -> GPU(column)") || contains(title, "GPU(row) <- GPU(column)");
}

/// A test between two GPUs, and not one of many to one, whose title reads the same.
bool is_pair_test(std::string_view name) {
  return contains(name, "device_to_device") && !contains(name, "_all");
}

/// nvbandwidth appends all the matrices of a test to one list, and keeps the last one's title.
PairMatrix last_matrix_of(const nlohmann::json& test, std::size_t line) {
  PairMatrix matrix{line, test.at("bandwidth_description").get<std::string>()};
  for (const nlohmann::json& cells : test.at("bandwidth_matrix")) {
    if (!matrix.rows.empty() && matrix.rows.size() == matrix.rows.front().size())
      matrix.rows.clear();
    std::vector<double>& row = matrix.rows.emplace_back();
    for (const nlohmann::json& cell : cells) {
      row.push_back(cell.is_number() ? cell.get<double>()
                                     : to_number(cell.get<std::string>()).value_or(0));
    }
  }
  return matrix;
}

}  // namespace

void read_nvbandwidth(Log& log) {
  bool in_pair_test = true;
  const std::vector<PairMatrix> matrices = read_numbered_matrices(log, [&](const LogLine& line) {
    // "Running device_to_device_memcpy_write_ce."
    const std::string_view test = line.after("Running");
    if (test.ends_with("_ce.") || test.ends_with("_sm.")) in_pair_test = is_pair_test(test);
    return in_pair_test && !line.has("bandwidth_description") &&
           nvbandwidth_directions(line.text) > 0;
  });
  for (const PairMatrix& matrix : matrices) {
    add_peak_rate(log, matrix, nvbandwidth_directions(matrix.title));
  }
  if (matrices.empty() && !is_nvbandwidth_json(log.text())) {
    log.leave_out(0, std::string(no_pair_test));
  }
}

bool is_nvbandwidth_json(std::string_view text) {
  return contains(text, "\"nvbandwidth\"") &&
         (contains(text, "\"testcases\"") || contains(text, "\"git_version\""));
}

/// The keys are those of nvbandwidth's json_output.cpp.
void read_nvbandwidth_json(Log& log) {
  bool found = false;
  for_each_json_document(log, "\"nvbandwidth\"", [&](const nlohmann::json& root, std::size_t line) {
    if (!root.contains("nvbandwidth") || !root.at("nvbandwidth").contains("testcases")) return;
    for (const nlohmann::json& test : root.at("nvbandwidth").at("testcases")) {
      if (!is_pair_test(test.at("name").get<std::string>()) || !test.contains("bandwidth_matrix")) {
        continue;
      }
      const PairMatrix matrix = last_matrix_of(test, line);
      if (const int directions = nvbandwidth_directions(matrix.title); directions > 0) {
        add_peak_rate(log, matrix, directions);
        found = true;
      }
    }
  });
  if (!found) log.leave_out(0, std::string(no_pair_test));
}

void read_cuda_p2p_test(Log& log) {
  constexpr Bytes latency_copy = 16_B;
  const std::vector<PairMatrix> matrices = read_numbered_matrices(
      log, [](const LogLine& line) { return line.has("P2P=Enabled") && line.has("Matrix"); });
  for (const PairMatrix& matrix : matrices) {
    if (!contains(matrix.title, "Latency")) {
      add_peak_rate(log, matrix, contains(matrix.title, "Bidirectional") ? 2 : 1);
    } else if (const std::vector<double> times = matrix.between_gpus(); !times.empty()) {
      log.add_pair(Timed::message, false, {{latency_copy, median_of(times) * 1_us}},
                   matrix.warnings);
    }
  }
  if (matrices.empty()) log.leave_out(0, "left out: no matrix with P2P=Enabled");
}

}  // namespace fabricsim
