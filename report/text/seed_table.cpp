#include <fmt/core.h>

#include "core/format.hpp"
#include "report/text/figures.hpp"
#include "report/text/run_table_parts.hpp"

namespace fabricsim {
namespace {

std::vector<std::string> seed_row(const SeedSummary& summary, const std::string& mark,
                                  Footnotes& footnotes) {
  std::vector<std::string> cells = {summary.variant};
  for (const Param& param : summary.params) cells.push_back(param_cell(param, footnotes));
  const std::size_t seeds = summary.finished + summary.unfinished;
  cells.push_back(summary.unfinished == 0 ? std::to_string(seeds)
                                          : fmt::format("{} of {}", summary.finished, seeds));
  const auto cell = [&](Duration time) { return summary.finished == 0 ? "" : to_text(time); };
  cells.insert(cells.end(), {cell(summary.least), cell(summary.median) + mark, cell(summary.p95),
                             cell(summary.most)});
  return cells;
}

}  // namespace

std::string seed_table(std::span<const Result> results, Footnotes& footnotes) {
  const std::vector<SeedSummary> summaries = summarize_seeds(results);
  if (summaries.empty()) return "";
  std::vector<Column> columns = {{"variant"}};
  const Params& params = summaries[0].params;
  for (const Param& param : params) columns.push_back(param_column(param, params));
  const Contests contests = contests_of_medians(results, summaries);
  const std::string median = "median" + fastest_mark(contests);
  Table table = table_of(columns, {"seeds", "best", median.c_str(), "p95", "worst"});
  for (const Rows& group : contests.groups) {
    for (const std::size_t row : group) {
      table.add_row(seed_row(summaries[row], fastest_mark(contests, row), footnotes));
    }
  }
  return "\n" + table.text();
}

}  // namespace fabricsim
