// rocm-bandwidth-test and TransferBench.

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "validate/readers/peak_rate.hpp"
#include "validate/readers/readers.hpp"

namespace fabricsim {
namespace {

/// rocm-bandwidth-test numbers the CPUs first, and copies between no two of them. The first row
/// tells which they are, since the list of devices is often cut from a log.
std::size_t count_rocm_cpus(const PairMatrix& matrix) {
  if (matrix.rows.empty()) return 0;
  const std::vector<double>& row = matrix.rows.front();
  return std::ranges::find_if(row, [](double rate) { return rate > 0; }) - row.begin();
}

/// One pair of devices, over a range of sizes.
struct RocmSweep {
  std::size_t line = 0;
  double directions = 1;
  std::set<std::string> gpus;
  std::vector<Sample> samples;

  void read(const LogLine& row) {
    if (row.has("Device Id:") && row.find("Gpu")) gpus.emplace(row.after("Id:"));
    if (row.words.size() != 6) return;
    const std::string_view unit = row.words[1];
    if (unit != "MB" && unit != "KB" && !unit.starts_with('B')) return;
    const Bytes size = row.number_at(0).value_or(0) * (unit == "MB"   ? 1_MiB
                                                       : unit == "KB" ? 1_KiB
                                                                      : 1_B);
    const double rate = row.number_at(3).value_or(0);
    if (rate > 0) samples.push_back({size, size / (rate / directions * 1_GBps)});
  }
};

/// The corner of a matrix of the p2p preset. "EXE" stands by the end that runs the copy.
bool has_transferbench_corner(std::string_view text) {
  return contains(text, "\\DST") || contains(text, "\\EXE+DST");
}

}  // namespace

void read_rocm_matrix(Log& log) {
  const auto is_title = [](const LogLine& line) {
    return line.has("copy peak bandwidth") && !line.has("Executor");
  };
  for (const PairMatrix& matrix : read_numbered_matrices(log, is_title)) {
    add_peak_rate(log, matrix, contains(matrix.title, "Bidirectional") ? 2 : 1, usual_copy,
                  count_rocm_cpus(matrix));
  }
}

void read_rocm_sweep(Log& log) {
  const LogLine& line = log.line();
  std::vector<RocmSweep> sweeps;
  while (log.next()) {
    if (line.has("directional Benchmark Result")) {
      sweeps.push_back({line.number, line.has("Bidirectional") ? 2.0 : 1.0});
    } else if (!sweeps.empty()) {
      sweeps.back().read(line);
    }
  }
  for (RocmSweep& sweep : sweeps) {
    if (sweep.gpus.size() == 2) {
      log.add_pair(Timed::message, false, std::move(sweep.samples));
    } else {
      log.leave_out(sweep.line,
                    "table left out: it copies to or from a CPU, or within one GPU, and a "
                    "profile describes the links between GPUs");
    }
  }
}

void read_transferbench(Log& log) {
  Bytes size = usual_copy;
  std::size_t gpus = 0;
  PairMatrix matrix;
  const auto finish_matrix = [&] {
    if (matrix.line > 0) add_peak_rate(log, matrix, 1, size);
  };
  while (log.next()) {
    const LogLine& line = log.line();
    const Words words = split_words(line.text, " \t,");  // OUTPUT_TO_CSV adds commas
    const auto arrow = std::ranges::find(words, "->");
    if (line.has("Bytes Per Direction")) {
      finish_matrix();
      matrix.line = 0;
      size = Bytes(to_number(words.back()).value_or(usual_copy.count()));
    } else if (has_transferbench_corner(line.text)) {
      finish_matrix();
      matrix = {line.number};
      gpus = static_cast<std::size_t>(std::ranges::count(words, "GPU"));
    } else if (arrow - words.begin() >= 2 && arrow[-2] == "GPU" &&
               to_whole_number(arrow[-1]) == matrix.rows.size() &&
               words.end() - arrow > static_cast<std::ptrdiff_t>(gpus)) {
      // The GPUs' columns come last. Rows marked "<-" and "<->" repeat what these say.
      std::vector<double>& row = matrix.rows.emplace_back();
      for (const std::string_view cell : WordSpan(words).last(gpus)) {
        row.push_back(to_number(cell).value_or(0));
      }
    }
  }
  finish_matrix();
  if (!has_transferbench_corner(log.text())) {
    log.leave_out(0, "left out: only the matrices of TransferBench's p2p preset are read");
  }
}

}  // namespace fabricsim
