#include <cmath>

#include <fmt/core.h>

#include "core/format.hpp"
#include "core/lists.hpp"
#include "report/text/figures.hpp"
#include "report/text/outputs.hpp"
#include "study/analysis/baseline.hpp"
#include "study/analysis/comparison.hpp"

namespace fabricsim {
namespace {

struct NcclProgram {
  std::string_view name;
  std::string_view operation;
  int root;
  bool counts_per_rank;  ///< Its `count` is of one rank's share of the buffer
};

/// In the order of Collective.
constexpr std::array<NcclProgram, 7> nccl_programs = {{
    {"all_reduce_perf", "sum", -1, false},
    {"reduce_scatter_perf", "sum", -1, true},
    {"all_gather_perf", "none", -1, true},
    {"alltoall_perf", "none", -1, true},
    {"broadcast_perf", "none", 0, false},
    {"reduce_perf", "sum", 0, false},
    {"sendrecv_perf", "sum", -1, false},
}};

const NcclProgram* nccl_program_of(const Result& result) {
  if (!result.subject) return nullptr;
  const std::optional<std::size_t> index = find_name(result.subject->collective, collective_names);
  return index && *index < nccl_programs.size() ? &nccl_programs[*index] : nullptr;
}

std::string label_without_size(const Result& result) {
  return point_label(result.variant, without_key(result.params, "workload.size"));
}

std::string nccl_rank_list(const Subject& subject) {
  std::string text = "#\n# Using devices\n";
  const std::uint32_t per_node = std::max(subject.ranks_per_node, 1U);
  for (Rank rank = 0; rank < subject.ranks; ++rank) {
    text += fmt::format("#  Rank {:2} Group {:2} Pid {:6} on {:>10} device {:2} [0x00] simulated\n",
                        rank, rank / std::max(subject.group_size, 1U), 0,
                        fmt::format("node{}", rank / per_node), rank % per_node);
  }
  return text;
}

std::string nccl_headings() {
  const std::string times =
      fmt::format("  {:>11}  {:>7}  {:>7}  {:>6}", "time", "algbw", "busbw", "#wrong");
  const std::string units =
      fmt::format("  {:>11}  {:>7}  {:>7}  {:>6}", "(us)", "(GB/s)", "(GB/s)", "");
  return fmt::format(
      "#\n#{:51}{:^39}{:^39}\n"
      "#       size         count      type   redop    root{}{}\n"
      "#        (B)    (elements)                          {}{}\n",
      "", "out-of-place", "in-place", times, times, units, units);
}

std::string nccl_row(const Result& result, const NcclProgram& program) {
  const Subject& subject = result.subject.value();
  if (!result.timing) {
    return fmt::format("# {:.0f} B: {}: {}\n", subject.size.count(), name_of(result.status),
                       printable(result.message));
  }
  const double shares = program.counts_per_rank ? std::max(subject.group_size, 1U) : 1;
  const std::string times =
      fmt::format("  {:11.3f}  {:7.2f}  {:7.2f}  {:>6}", result.timing->time / 1_us,
                  result.timing->algbw / 1_GBps, result.timing->busbw / 1_GBps, "N/A");
  return fmt::format("{:12.0f}  {:12.0f}  {:>8}  {:>6}  {:6}{}{}\n", subject.size.count(),
                     std::floor(subject.size / 4_B / shares), "float", program.operation,
                     program.root, times, times);
}

/// Each distinct warning once, with its sizes unless it holds for all.
std::string nccl_warnings(const std::vector<const Result*>& rows) {
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> sizes_of;
  for (const Result* row : rows) {
    for (const Warning& warning : warnings_of(*row)) {
      sizes_of[{warning.code, warning.message}].push_back(
          to_text(row->subject.value_or(Subject()).size));
    }
  }
  std::string text;
  for (const auto& [warning, sizes] : sizes_of) {
    text += fmt::format("# Warning {}{}: {}\n", printable(warning.first),
                        sizes.size() < rows.size() ? " at " + listed(sizes) : "",
                        printable(warning.second));
  }
  return text;
}

std::string nccl_table(const std::vector<const Result*>& rows) {
  const std::string label = label_without_size(*rows[0]);
  std::string text =
      fmt::format("# Predicted by fabricsim{}{}\n", label.empty() ? "" : ": ", label) +
      nccl_warnings(rows);
  const auto first = std::ranges::find_if(rows, [](auto* row) { return nccl_program_of(*row); });
  if (first == rows.end()) {
    const Result& row = *rows.front();
    return text +
           (row.subject ? "# nccl-tests has no test of " + row.subject->collective
                        : "# " + printable(row.message)) +
           "\n\n";
  }
  const NcclProgram& program = *nccl_program_of(**first);
  text += fmt::format("# Collective test starting: {}\n", program.name);
  text += nccl_rank_list((*first)->subject.value()) + nccl_headings();
  Bandwidth total;
  double finished = 0;
  for (const Result* row : rows) {
    text += row->subject ? nccl_row(*row, program) : "# " + printable(row->message) + "\n";
    if (!row->timing) continue;
    total += row->timing->busbw;
    ++finished;
  }
  return text + fmt::format(
                    "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : {:g}\n#\n"
                    "# Collective test concluded: {}\n\n",
                    total / std::max(finished, 1.0) / 1_GBps, program.name);
}

}  // namespace

std::string nccl_tests_text(std::span<const Result> results) {
  return joined(rows_by(results, label_without_size), "", [&](const Rows& rows) {
    return nccl_table(mapped(rows, [&](std::size_t row) { return &results[row]; }));
  });
}

}  // namespace fabricsim
